"""A study's photos: their records, and their original files named by content hash."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tongue_core.domain.arrays import Rgb
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.domain.examples import Picture
from tongue_core.errors import TongueMapError
from tongue_core.formats.photos import decode_photo
from tongue_core.runtime.files import write_atomically
from tongue_core.study.splits import DEFAULT_SPLIT, Side
from tongue_core.study.store import Study, Values, now

_FROM = """FROM photos
    JOIN patients ON patients.id = photos.patient_id
    LEFT JOIN sides ON sides.patient_id = photos.patient_id AND sides.split = :split
    LEFT JOIN diagnoses ON diagnoses.id = photos.diagnosis_id"""


@dataclass(frozen=True)
class Photo:
    id: int
    patient_id: int
    patient: str
    """The clinic's own id. It never leaves the study by default, and neither does `name`."""
    side: Side | None
    sha256: str
    name: str
    height: int
    width: int
    visit: str | None
    captured_at: str | None
    columns: dict[str, str]
    excluded: str | None
    consented: bool
    revision_id: int | None
    """The ground truth's revision, once a reading is finished."""
    diagnosis_id: int | None
    diagnosis: str | None
    basis: str | None
    imported_at: str

    @property
    def study_id(self) -> str:
        return photo_study_id(self.id)


def photo_study_id(photo_id: int) -> str:
    """What a photo is called in anything that leaves the study."""
    return f"photo-{photo_id:05d}"


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def photo_path(study: Study, sha256: str) -> Path:
    return study.folder / "photos" / sha256[:2] / sha256


def add_photo(
    study: Study,
    data: bytes,
    name: str,
    patient_id: int,
    shape: tuple[int, int],
    *,
    visit: str | None = None,
    captured_at: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> int:
    """Keep a photo that is known to decode to `shape`. Call `place_new_patients` after a batch."""
    sha256 = content_hash(data)
    # The file goes first, so that a record never points at nothing.
    write_atomically(photo_path(study, sha256), data)
    return study.write(
        """INSERT INTO photos
           (patient_id, sha256, name, height, width, visit, captured_at, columns, imported_at)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (patient_id, sha256, name, *shape, visit, captured_at, json.dumps(dict(columns or {})), now()),
    )


def select_photos(
    study: Study,
    where: str = "1",
    values: Mapping[str, object] | None = None,
    *,
    split: str = DEFAULT_SPLIT,
    order: str = "photos.id",
    limit: int = -1,
    offset: int = 0,
) -> list[Photo]:
    """`where` and `order` are SQL over photos, patients, sides and diagnoses, with :named `values`."""
    rows = study.rows(
        f"""SELECT photos.*, code AS patient, side, diagnosis, basis {_FROM}
            WHERE {where} ORDER BY {order} LIMIT {limit:d} OFFSET {offset:d}""",
        _with_split(values, split),
    )
    return [
        Photo(
            **{
                **row,
                "side": row["side"] and Side(row["side"]),
                "columns": json.loads(row["columns"]),
                "consented": bool(row["consented"]),
            }
        )
        for row in rows
    ]


def count_photos(
    study: Study, where: str = "1", values: Mapping[str, object] | None = None, *, split: str = DEFAULT_SPLIT
) -> int:
    return study.value(f"SELECT count(*) {_FROM} WHERE {where}", _with_split(values, split))


def matching(search: str) -> tuple[str, dict[str, object]]:
    """The `where` and `values` for a search of file names, patient ids and study ids."""
    text = "photos.name || ' ' || code || ' ' || printf('photo-%05d', photos.id)"
    return (
        (f"instr(lower({text}), lower(:search))", {"search": search.strip()}) if search.strip() else ("1", {})
    )


def get_photo(study: Study, photo_id: int, split: str = DEFAULT_SPLIT) -> Photo:
    found = select_photos(study, "photos.id = :id", {"id": photo_id}, split=split)
    if not found:
        raise TongueMapError(f"The study no longer has {photo_study_id(photo_id)}: choose another photo.")
    return found[0]


def find_photo(study: Study, sha256: str) -> Photo | None:
    return next(iter(select_photos(study, "sha256 = :sha256", {"sha256": sha256})), None)


def exclude(study: Study, photo_id: int, reason: str) -> None:
    """Leave a photo out of labelling, training and scores."""
    if not reason.strip():
        raise TongueMapError("Give a reason for excluding the photo.")
    study.write("UPDATE photos SET excluded = ? WHERE id = ?", (reason.strip(), photo_id))


def include(study: Study, photo_id: int) -> None:
    study.write("UPDATE photos SET excluded = NULL WHERE id = ?", (photo_id,))


def load_pixels(study: Study, photo: Photo, long_side: int | None = None) -> Rgb:
    try:
        data = photo_path(study, photo.sha256).read_bytes()
    except FileNotFoundError as error:
        raise TongueMapError(f"The file of {photo.study_id} is missing: restore it from a backup.") from error
    return decode_photo(data, photo.study_id, long_side)


def picture_of(study: Study, photo: Photo) -> Picture:
    return Picture(photo.sha256, photo.height, photo.width, partial(load_pixels, study, photo))


def preview_jpeg(study: Study, photo: Photo, long_side: int) -> bytes:
    """The photo for a screen: upright, sRGB and without metadata."""

    def encode() -> np.ndarray:
        return np.frombuffer(encode_jpeg(load_pixels(study, photo, long_side)), np.uint8)

    return study.cache.get(photo.sha256, f"preview-{long_side}", encode).tobytes()


def _with_split(values: Mapping[str, object] | None, split: str) -> Values:
    return {**(values or {}), "split": split}
