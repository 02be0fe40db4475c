"""A colleague's work on a package: sent back without the photos, and merged by photo and revision."""

import json
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Row
from typing import Any

from tongue_core.domain.encoding import encode_png
from tongue_core.domain.progress import Progress, silent
from tongue_core.domain.strokes import Action, mask_entry
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.exchange.destinations import new_zip
from tongue_core.exchange.packages import SENDER, SOURCE, opened, packed_mask
from tongue_core.study import readings, reviews
from tongue_core.study.background import task
from tongue_core.study.diagnoses import Basis, add_diagnosis
from tongue_core.study.models import Kind, list_models
from tongue_core.study.people import ensure_reader, list_readers
from tongue_core.study.photos import Photo, get_photo, photo_study_id, select_photos
from tongue_core.study.readings import Reading
from tongue_core.study.store import Study

MANIFEST = "work.json"


@task
def return_work(study: Study, destination: Path | str, *, progress: Progress = silent) -> str:
    """Everything finished so far. It can be sent again later: what was merged once is not merged twice."""
    package = study.setting("package")
    if not package:
        raise TongueMapError("This study did not come from a package, so there is nobody to return work to.")
    received = [photo for photo in select_photos(study) if str(photo.id) in package["photos"]]
    intact = [photo for photo in received if package["photos"][str(photo.id)] == photo.sha256]
    work = {}
    with new_zip(study, destination) as archive:
        for done, photo in enumerate(intact):
            progress(done / len(intact), f"Packing photo {done + 1} of {len(intact)}")
            pieces = [piece for piece in _pieces(study, archive, photo, package) if piece["reader"] != SENDER]
            if pieces or photo.excluded:
                work[photo.id] = {"pieces": pieces, "excluded": photo.excluded}
        archive.writestr(MANIFEST, json.dumps({"uid": package["uid"], "photos": work}))
    said = f"Packed the work on {len(work)} of {counted(len(received), 'photo')} in {destination}."
    if drafts := study.value("SELECT count(*) FROM readings WHERE draft"):
        said += f" Unfinished readings stay here ({drafts}): finish them and pack again."
    if cropped := len(received) - len(intact):
        said += f" Photos that were cropped here ({cropped}) no longer fit, and are left out."
    return said


def merge_work(study: Study, returned: Path, *, progress: Progress = silent) -> list[str]:
    """Add what is new, and say what was done. Nothing that is here is overwritten."""
    counts: Counter[str] = Counter()
    notes = []
    with opened(returned, MANIFEST, "a colleague's returned work") as (archive, manifest):
        package = study.rows("SELECT * FROM packages WHERE uid = ?", (manifest["uid"],))
        if not package:
            raise TongueMapError(f"{returned.name} answers a package from another study: merge it there.")
        for done, (key, work) in enumerate(manifest["photos"].items()):
            progress(done / len(manifest["photos"]), "Merging")
            name = photo_study_id(int(key))
            sent = study.rows(
                "SELECT * FROM package_photos WHERE package_uid = ? AND photo_id = ?",
                (manifest["uid"], int(key)),
            )
            if not sent:
                notes.append(f"{name} has been withdrawn, so its work is left out.")
                continue
            if work["excluded"]:
                notes.append(f"The colleague would exclude {name}: {work['excluded']}")
            for piece in work["pieces"]:
                try:
                    counts[_merge(study, archive, piece, sent[0], package[0]["model_id"])] += 1
                except TongueMapError as error:
                    notes.append(str(error))
    merged = ", ".join(f"{kind} {counts[kind]}" for kind in ("readings", "diagnoses", "verdicts"))
    return [f"Merged: {merged}. Here already: {counts['known']}.", *dict.fromkeys(notes)]


def _pieces(
    study: Study, archive: zipfile.ZipFile, photo: Photo, package: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    names = {reader.id: reader.name for reader in list_readers(study)}
    for revision in readings.list_revisions(study, photo.id):
        if (reader := names[revision.reading.reader_id]) != SENDER:
            archive.writestr(f"{revision.uid}.png", encode_png(readings.load_mask(study, revision.id)))
            yield {
                "what": "readings",
                "uid": revision.uid,
                "reader": reader,
                "help": [*revision.help, *(["review"] if package["reviewing"] else [])],
                "accepted_unedited": revision.accepted_unedited,
            }
    for row in study.rows("SELECT * FROM diagnoses WHERE photo_id = ? AND standing ORDER BY id", (photo.id,)):
        yield {
            "what": "diagnoses",
            "uid": f"{package['copy']}-{row['id']}",
            "reader": names[row["reader_id"]],
            "diagnosis": row["diagnosis"],
            "basis": row["basis"],
        }
    for review in reviews.list_reviews(study, photo.id):
        # A verdict on the colleague's own labels says nothing about the ground truth that was sent.
        if reviews.author_of(study, review.kind, review.truth_id).name == SENDER:
            facts = {
                name: getattr(review, name) for name in ("uid", "kind", "verdict", "comment", "created_at")
            }
            yield {"what": "verdicts", "reader": names[review.reviewer_id], **facts}


def _merge(
    study: Study, archive: zipfile.ZipFile, piece: dict[str, Any], sent: Row, model_id: int | None
) -> str:
    with study.transaction():
        photo = get_photo(study, sent["photo_id"])
        if study.rows("SELECT 1 FROM merged WHERE photo_id = ? AND uid = ?", (photo.id, piece["uid"])):
            return "known"
        reader_id = _reader_id(study, photo.id, piece)
        if piece["what"] == "readings":
            if photo.sha256 != sent["sha256"]:
                raise TongueMapError(
                    f"{photo.study_id} was cropped after it was sent: send it to be read again."
                )
            reading = Reading(photo.id, reader_id)
            mask = packed_mask(archive, f"{piece['uid']}.png", photo)
            readings.append(study, reading, [mask_entry(Action.REPLACE, mask, SOURCE)])
            helped, unedited = list(map(str, piece["help"])), bool(piece["accepted_unedited"])
            readings.finish(study, reading, help_had=helped, accepted_unedited=unedited, uid=piece["uid"])
        elif piece["what"] == "diagnoses":
            add_diagnosis(
                study,
                photo.id,
                reader_id,
                piece["diagnosis"],
                Basis(piece["basis"]),
            )
        else:
            kind = Kind(piece["kind"])
            reviews.add_review(
                study,
                photo.id,
                reader_id,
                kind,
                reviews.Verdict(piece["verdict"]),
                piece["comment"],
                model=next((model for model in list_models(study) if model.id == model_id), None),
                truth_id=sent[kind.truth_column],
                uid=piece["uid"],
                created_at=piece["created_at"],
            )
        study.write(
            "INSERT INTO merged VALUES (?, ?, ?, ?)", (photo.id, piece["uid"], reader_id, piece["what"])
        )
        return piece["what"]


def _reader_id(study: Study, photo_id: int, piece: dict[str, Any]) -> int:
    """Where someone of that name has also worked on the photo here, both are kept, as two readers."""
    name = piece["reader"]
    key = {"photo": photo_id, "reader": ensure_reader(study, name).id, "source": SOURCE}
    worked_here = study.value(
        """SELECT EXISTS (SELECT 1 FROM log JOIN readings ON readings.id = reading_id
                          WHERE photo_id = :photo AND reader_id = :reader
                          AND json_extract(entry, '$[4]') != :source
                          AND json_extract(entry, '$[0]') != 'diagnose')
               OR (SELECT count(*) FROM diagnoses WHERE photo_id = :photo AND reader_id = :reader)
                > (SELECT count(*) FROM merged
                   WHERE photo_id = :photo AND reader_id = :reader AND what = 'diagnoses')""",
        key,
    )
    return ensure_reader(
        study, f"{name.strip()} (returned)" if worked_here and piece["what"] != "verdicts" else name
    ).id
