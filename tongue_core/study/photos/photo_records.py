"""A study's photos: their records, and their original files named by content hash."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from tongue_core.domain.arrays import Rgb
from tongue_core.domain.dates import DateSource, camera_day, past_day
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.domain.examples import Picture
from tongue_core.domain.subsets import DEFAULT_SPLIT, Subset
from tongue_core.errors import TongueMapError
from tongue_core.formats.photos.decoding import decode_photo
from tongue_core.runtime.files import write_atomically
from tongue_core.study.patients.patient_details import COLUMNS, record_columns
from tongue_core.study.photos.conditions import EVERY_PHOTO, Condition, Order
from tongue_core.study.storage.database import Database, now
from tongue_core.study.storage.sweeping import ARRIVING_SUFFIX

_FROM = """FROM photos
    JOIN patients ON patients.id = photos.patient_id
    LEFT JOIN sides ON sides.patient_id = photos.patient_id AND sides.split = ?
    LEFT JOIN diagnoses ON diagnoses.id = photos.diagnosis_id"""


@dataclass(frozen=True)
class Photo:
    id: int
    patient_id: int
    patient: str
    """The clinic's own id. It never leaves the study by default, and neither does `name`."""
    subset: Subset | None
    sha256: str
    name: str
    height: int
    width: int
    visit: str | None
    captured_at: str | None
    columns: dict[str, str]
    """The further columns of its table, with its patient's details."""
    excluded: str | None
    consented: bool
    revision_id: int | None
    """The ground truth's revision, once a reading is finished."""
    diagnosis_id: int | None
    diagnosis: str | None
    basis: str | None
    imported_at: str
    date: str | None = None
    """Of the visit, as YYYY-MM-DD."""
    site: str | None = None
    """The part of the mouth that it shows."""
    mm_per_pixel: float | None = None
    date_source: DateSource | None = None
    """Where `day` came from."""
    may_show_name: bool = False
    """It was cropped from a picture with the patient's name in it, and nobody has said that this is gone."""

    @property
    def day(self) -> str | None:
        """The date that was given, or else the day that the camera recorded, unless that is wrong."""
        return (self.captured_at or "")[:10] if self.date_source is DateSource.CAMERA else self.date

    @property
    def study_id(self) -> str:
        return photo_study_id(self.id)


@dataclass(frozen=True)
class Uncropped:
    """A file that a photo was cropped from."""

    sha256: str
    shape: tuple[int, int] | None
    corner: tuple[int, int] | None
    """The top and left of today's photo in that file. Both are None where the crop was not recorded."""
    picture_hash: bytes = b""


def photo_study_id(photo_id: int) -> str:
    """What a photo is called in anything that leaves the study."""
    return f"photo-{photo_id:05d}"


def parse_photo_study_id(text: str) -> int:
    if not (found := re.fullmatch(r"photo-([0-9]{1,15})", text.strip(), re.IGNORECASE)):
        raise TongueMapError(f"{text!r} is not a photo's study id: write one like photo-00012.")
    return int(found[1])


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write_original(study: Database, data: bytes) -> None:
    """Call inside the transaction that records the file, so that a record never points at nothing."""
    path = study.photo_path(content_hash(data))
    mark = path.with_suffix(ARRIVING_SUFFIX)
    if not path.exists():
        write_atomically(mark, b"", durable=False)
    write_atomically(path, data)
    study.after_commit(mark.unlink)


def add_photo(
    study: Database,
    data: bytes,
    name: str,
    patient_id: int,
    shape: tuple[int, int],
    *,
    visit: str | None = None,
    captured_at: str | None = None,
    columns: Mapping[str, str] | None = None,
    date: str | None = None,
    date_source: DateSource = DateSource.ENTERED,
    site: str | None = None,
    mm_per_pixel: float | None = None,
) -> int:
    """Keep a photo that is known to decode to `shape`. Call `settle_subsets` after a batch."""
    sha256 = content_hash(data)
    by_camera = DateSource.CAMERA if camera_day(captured_at) else None
    with study.transaction():
        photo_id = study.write(
            """INSERT INTO photos (patient_id, sha256, name, height, width, visit, captured_at,
                                   date, date_source, site, mm_per_pixel, imported_at)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                patient_id,
                sha256,
                name,
                *shape,
                visit,
                captured_at,
                past_day(date) if date else None,
                date_source if date else by_camera,
                site,
                _scale(mm_per_pixel),
                now(),
            ),
        )
        record_columns(study, photo_id, columns or {}, new=True)
        write_original(study, data)
    return photo_id


def set_visit(study: Database, photo_id: int, visit: str | None) -> None:
    study.write("UPDATE photos SET visit = ? WHERE id = ?", ((visit or "").strip() or None, photo_id))


def set_date(
    study: Database, photo_id: int, date: str | None, source: DateSource = DateSource.ENTERED
) -> None:
    """`date` is YYYY-MM-DD, and not in the future. None leaves the photo undated, despite its camera."""
    study.write(
        "UPDATE photos SET date = ?, date_source = ? WHERE id = ?",
        (past_day(date) if date else None, source if date else None, photo_id),
    )


def correct_date(study: Database, photo: Photo, date: str | None) -> None:
    """For a form that showed `photo.day`. A date that is unchanged keeps its source, or is confirmed."""
    if date != photo.day or photo.date_source is DateSource.UNCONFIRMED:
        set_date(study, photo.id, date)


def set_site(study: Database, photo_id: int, site: str | None) -> None:
    study.write("UPDATE photos SET site = ? WHERE id = ?", (site or None, photo_id))


def set_scale(study: Database, photo_id: int, mm_per_pixel: float | None) -> None:
    study.write("UPDATE photos SET mm_per_pixel = ? WHERE id = ?", (_scale(mm_per_pixel), photo_id))


def select_photos(
    study: Database,
    where: Condition = EVERY_PHOTO,
    *,
    split: str = DEFAULT_SPLIT,
    order: Order = Order.IMPORTED,
    limit: int = -1,
    offset: int = 0,
) -> list[Photo]:
    rows = study.rows(
        f"""SELECT photos.*, code AS patient, side AS subset, diagnosis, basis, {COLUMNS} AS all_columns
            {_FROM} WHERE {where.sql} ORDER BY {order.value} LIMIT {limit:d} OFFSET {offset:d}""",
        (split, *where.values),
    )
    return [
        Photo(
            **{
                **{name: row[name] for name in Photo.__dataclass_fields__},
                "subset": row["subset"] and Subset(row["subset"]),
                "columns": json.loads(row["all_columns"]),
                "date_source": row["date_source"] and DateSource(row["date_source"]),
                "may_show_name": bool(row["may_show_name"]),
                "consented": bool(row["consented"]),
            }
        )
        for row in rows
    ]


def count_photos(
    study: Database,
    where: Condition = EVERY_PHOTO,
    *,
    split: str = DEFAULT_SPLIT,
) -> int:
    return study.value(f"SELECT count(*) {_FROM} WHERE {where.sql}", (split, *where.values))


def select_photo_ids(
    study: Database, where: Condition = EVERY_PHOTO, *, split: str = DEFAULT_SPLIT
) -> list[int]:
    sql = f"SELECT photos.id {_FROM} WHERE {where.sql} ORDER BY photos.id"
    return [photo_id for (photo_id,) in study.rows(sql, (split, *where.values))]


def patients_of(study: Database, where: Condition) -> list[str]:
    """The ids of the patients whose photos these are, in order."""
    sql = f"SELECT DISTINCT code {_FROM} WHERE {where.sql} ORDER BY code"
    return [code for (code,) in study.rows(sql, (DEFAULT_SPLIT, *where.values))]


def has_photos(study: Database) -> bool:
    return bool(study.rows("SELECT 1 FROM photos LIMIT 1"))


def get_photo(study: Database, photo_id: int, split: str = DEFAULT_SPLIT) -> Photo:
    found = select_photos(study, Condition("photos.id = ?", (photo_id,)), split=split)
    if not found:
        raise TongueMapError(f"The study no longer has {photo_study_id(photo_id)}: choose another photo.")
    return found[0]


def find_photo(study: Database, sha256: str) -> Photo | None:
    return next(iter(select_photos(study, Condition("sha256 = ?", (sha256,)))), None)


def uncropped_files(study: Database) -> dict[int, list[Uncropped]]:
    """For each photo that has been cropped, the files that it was before, the original first."""
    found: dict[int, list[Uncropped]] = {}
    rows = study.rows("SELECT * FROM uncropped ORDER BY rowid")
    for sha256, photo_id, height, width, top, left, picture_hash in rows:
        earlier = Uncropped(sha256, height and (height, width), height and (top, left), picture_hash or b"")
        found.setdefault(photo_id, []).append(earlier)
    return found


def was_cropped(study: Database, sha256: str) -> bool:
    """Whether this file is what one of the study's photos was before a crop."""
    return bool(study.rows("SELECT 1 FROM uncropped WHERE sha256 = ?", (sha256,)))


def exclude(study: Database, photo_id: int, reason: str) -> None:
    """Leave a photo out of labelling, training and scores."""
    if not reason.strip():
        raise TongueMapError("Give a reason for excluding the photo.")
    study.write("UPDATE photos SET excluded = ? WHERE id = ?", (reason.strip(), photo_id))


def include(study: Database, photo_id: int) -> None:
    study.write("UPDATE photos SET excluded = NULL WHERE id = ?", (photo_id,))


def load_pixels(study: Database, photo: Photo, long_side: int | None = None) -> Rgb:
    try:
        data = study.photo_path(photo.sha256).read_bytes()
    except FileNotFoundError as error:
        raise TongueMapError(f"The file of {photo.study_id} is missing: restore it from a backup.") from error
    return decode_photo(data, photo.study_id, long_side)


def picture_of(study: Database, photo: Photo) -> Picture:
    return Picture(photo.sha256, photo.height, photo.width, partial(load_pixels, study, photo))


def preview_jpeg(study: Database, photo: Photo, long_side: int) -> bytes:
    """The photo for a screen: upright, sRGB and without metadata."""

    def encode() -> np.ndarray:
        return np.frombuffer(encode_jpeg(load_pixels(study, photo, long_side)), np.uint8)

    return study.cache.get(photo.sha256, f"preview-{long_side}", encode).tobytes()


def _scale(mm_per_pixel: float | None) -> float | None:
    if mm_per_pixel is not None and not 0 < mm_per_pixel < math.inf:
        raise TongueMapError(f"{mm_per_pixel} mm a pixel is no scale: give a number above zero.")
    return None if mm_per_pixel is None else float(mm_per_pixel)
