"""Which photos go to a colleague, and which are still out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tongue_core.domain.subsets import DEFAULT_SPLIT
from tongue_core.errors import TongueMapError
from tongue_core.study import stored_answers
from tongue_core.study.models import Model
from tongue_core.study.patients.people import look_up_reader
from tongue_core.study.photos.conditions import INCLUDED, PAINTED, TRAINING_SUBSET, Condition
from tongue_core.study.photos.photo_records import Photo, get_photo, select_photo_ids
from tongue_core.study.sharing.imports import has_burned_in_text
from tongue_core.study.splits import subsets
from tongue_core.study.splits.training_sets import labelled
from tongue_core.study.storage.database import Database, now

_OUT = """photos.id IN (SELECT photo_id FROM package_photos JOIN packages ON uid = package_uid
                        WHERE NOT returned AND {})"""
OUT_FOR_READING = Condition(_OUT.format("model_id IS NULL"))


@dataclass(frozen=True)
class PackageOut:
    uid: str
    colleague: str
    sent_at: str
    photos: int
    waiting: int
    """The photos for which no work has come back."""


def choose_photos(
    study: Database, colleague: str, count: int, *, second_reading: bool, model: Model | None
) -> list[int]:
    """A seeded choice. For review, only training photos go, so that the test set stays unspent.

    A photo that is out is not sent to be painted again. For another opinion it goes only after all others.
    One whose file says that its pixels name the patient is not sent until it is cropped.
    """
    if not colleague.strip():
        raise TongueMapError("A package needs a colleague's name: type the name that they read under.")
    if model:
        out = Condition(_OUT.format("model_id = ?"), (model.id,))
        ready = TRAINING_SUBSET & labelled(model.kind) & stored_answers.held_out(model)
    else:
        out, reader = OUT_FOR_READING, look_up_reader(study, colleague)
        theirs = Condition(
            """photos.id IN (SELECT photo_id FROM readings JOIN revisions ON reading_id = readings.id
                             WHERE reader_id = ?)""",
            (reader and reader.id,),
        )
        with_them = Condition(_OUT.format("colleague = ? COLLATE NOCASE"), (colleague.strip(),))
        ready = PAINTED & ~theirs & ~with_them if second_reading else ~PAINTED & ~out
    found = select_photo_ids(study, INCLUDED & ready, split=model.split if model else DEFAULT_SPLIT)
    seed, elsewhere = study.seed, set(select_photo_ids(study, out))
    found.sort(key=lambda one: (one in elsewhere, subsets.seeded_rank(seed, one)))
    nameless = (one for one in found if not has_burned_in_text(study, get_photo(study, one)))
    if chosen := list(islice(nameless, count)):
        return chosen
    raise TongueMapError(
        "No photo is ready for that, or all are out with colleagues: add photos, or stop waiting."
    )


def record_package(
    study: Database, uid: str, colleague: str, photos: Sequence[Photo], model: Model | None
) -> None:
    with study.transaction() as db:
        db.execute("INSERT INTO packages VALUES (?, ?, ?, ?)", (uid, colleague, model and model.id, now()))
        db.executemany(
            "INSERT INTO package_photos VALUES (?, ?, ?, ?, ?, ?, 0)",
            [(uid, one.id, one.sha256, one.revision_id, one.diagnosis_id, one.patient_id) for one in photos],
        )
        if model:
            stored_answers.mark_shown(study, [photo.id for photo in photos])


def packages_out(study: Database) -> list[PackageOut]:
    """Oldest first."""
    rows = study.rows(
        """SELECT uid, colleague, created_at, count(*), sum(NOT returned) AS waiting
           FROM packages JOIN package_photos ON package_uid = uid
           GROUP BY uid HAVING waiting ORDER BY packages.rowid"""
    )
    return [PackageOut(*row) for row in rows]


def stop_waiting(study: Database, uid: str, photo_id: int | None = None) -> None:
    """Free a package's photos, or one of them, for others. Work that comes back later still merges."""
    study.write(
        "UPDATE package_photos SET returned = 1 WHERE package_uid = ? AND photo_id = coalesce(?, photo_id)",
        (uid, photo_id),
    )
