"""Saying whose photos are after they are in the study, and putting mistakes right."""

from collections.abc import Sequence

from tongue_core.errors import TongueMapError
from tongue_core.study import near_copies
from tongue_core.study.diagnoses import Basis, overrule
from tongue_core.study.people import NO_PATIENT, WAITING, ensure_patient, find_patient
from tongue_core.study.photos import get_photo, include
from tongue_core.study.splits import Side
from tongue_core.study.store import Study


def assign(
    study: Study,
    photo_ids: Sequence[int],
    *,
    patient: str = "",
    visit: str = "",
    diagnosis: tuple[int, str, Basis] | None = None,
) -> list[str]:
    """Set what is given on all of these photos. `diagnosis` is the reader, the class and its basis.

    Gives a sentence for each consequence that the user would not expect.
    """
    notes = []
    with study.transaction() as db:
        if visit.strip():
            db.executemany(
                "UPDATE photos SET visit = ? WHERE id = ?", [(visit.strip(), one) for one in photo_ids]
            )
        if diagnosis:
            for photo_id in photo_ids:
                before = get_photo(study, photo_id)
                if (before.diagnosis, before.basis) != diagnosis[1:]:
                    overrule(study, photo_id, *diagnosis)
            if kept := sum(get_photo(study, one).diagnosis != diagnosis[1] for one in photo_ids):
                notes.append(f"{kept} of the photos keep their diagnosis, since histology outranks this one.")
        if patient.strip():
            notes += _reassign(study, photo_ids, patient)
    return notes


def merge_patients(study: Study, code: str, into: str) -> list[str]:
    """Two ids for one person. If they were on opposite sides of a split, the person goes to training."""
    with study.transaction():
        source, target = find_patient(study, code), find_patient(study, into)
        if source == target or NO_PATIENT in (code.strip(), into.strip()):
            raise TongueMapError("Merging needs two different patients: choose two.")
        photo_ids = [row[0] for row in study.rows("SELECT id FROM photos WHERE patient_id = ?", (source,))]
        return _reassign(study, photo_ids, into)


def move_photo(study: Study, photo_id: int, patient_id: int) -> bool:
    """Give a photo to a patient, and say whether that took the patient out of a test set."""
    with study.transaction() as db:
        photo = get_photo(study, photo_id)
        if photo.patient_id == patient_id:
            return False
        db.execute(
            "UPDATE photos SET patient_id = ?, excluded = nullif(excluded, ?) WHERE id = ?",
            (patient_id, WAITING, photo_id),
        )
        left_test = False
        if photo.patient != NO_PATIENT:
            for split, side in study.rows(
                "SELECT split, side FROM sides WHERE patient_id = ?", (photo.patient_id,)
            ):
                db.execute("INSERT OR IGNORE INTO sides VALUES (?, ?, ?)", (split, patient_id, side))
                if side != Side.TEST:
                    # Whatever was learned or chosen from this photo has now seen the patient.
                    left_test |= (
                        db.execute(
                            "UPDATE sides SET side = ? WHERE split = ? AND patient_id = ? AND side = ?",
                            (Side.TRAIN, split, patient_id, Side.TEST),
                        ).rowcount
                        > 0
                    )
        db.execute(
            "DELETE FROM patients WHERE id = :id AND NOT EXISTS (SELECT 1 FROM photos WHERE patient_id=:id)",
            {"id": photo.patient_id},
        )
        return left_test


def include_photos(study: Study, photo_ids: Sequence[int]) -> list[str]:
    """Take photos back into the study, except those that would spoil a split."""
    with study.transaction():
        waiting = [one for one in photo_ids if get_photo(study, one).patient == NO_PATIENT]
        for photo_id in set(photo_ids) - set(waiting):
            include(study, photo_id)
        notes = near_copies.about_excluded(near_copies.settle_sides(study))
    return notes + [f"{len(waiting)} of the photos stay excluded until they have a patient."] * bool(waiting)


def _reassign(study: Study, photo_ids: Sequence[int], code: str) -> list[str]:
    if code.strip().casefold() == NO_PATIENT:
        raise TongueMapError(f"{NO_PATIENT} is not a patient: type the patient's id.")
    if not photo_ids:
        return []
    patient_id = ensure_patient(study, code)
    left_test = [move_photo(study, photo_id, patient_id) for photo_id in photo_ids]
    notes = near_copies.about_excluded(near_copies.reconsider(study))
    if any(left_test):
        notes.append(
            f"{code.strip()} now has training photos, and so has left the test set. Scores are stale."
        )
    return notes
