"""A photo's histology, which follows from the patient's biopsies and is never entered by itself.

It is kept among the photo's diagnoses, so that lists and scores read it as fast as a reader's.
"""

from collections import defaultdict

from tongue_core.domain.patients import patient_diagnosis
from tongue_core.study.classes import study_diagnoses
from tongue_core.study.lesions.biopsies import Biopsy, stored_biopsies
from tongue_core.study.lesions.outlines import SHOWN
from tongue_core.study.photos.conditions import Order, of_patient
from tongue_core.study.photos.photo_records import select_photos
from tongue_core.study.photos.visits import Visit, as_visits
from tongue_core.study.readings.diagnoses import Histology, keep_histology
from tongue_core.study.storage.database import Database


def derive_histology(study: Database, patient_id: int) -> None:
    """Of several findings for one photo, the most serious is its histology."""
    kept = {
        photo_id: Histology(diagnosis, date)
        for photo_id, diagnosis, date in study.rows(
            """SELECT photo_id, diagnosis, diagnoses.date FROM photos JOIN diagnoses ON photo_id = photos.id
               WHERE patient_id = ? AND standing AND basis = 'histology'""",
            (patient_id,),
        )
    }
    biopsies = [one for one in stored_biopsies(study, patient_id) if one.finding.diagnosis]
    if not (kept or biopsies):
        return
    classes, shown = study_diagnoses(study), lesions_by_photo(study, patient_id)
    visits = all_visits(study, patient_id)
    findings: dict[int, dict[str | None, Biopsy]] = defaultdict(dict)
    for biopsy in biopsies:
        for photo_id in sampled_photos(biopsy, visits, shown):
            # A harmless finding in one lesion does not clear a second lesion on the same photo.
            if (
                biopsy.photo_ids
                or len(shown[photo_id]) == 1
                or classes.refers(biopsy.finding.diagnosis or "")
            ):
                findings[photo_id][biopsy.finding.diagnosis] = biopsy
    for photo_id in sorted({*kept, *findings}):
        if not (worst := patient_diagnosis(findings[photo_id], classes)):
            keep_histology(study, photo_id, None)
            continue
        biopsy = findings[photo_id][worst]
        if (histology := Histology(worst, biopsy.finding.date)) != kept.get(photo_id):
            keep_histology(study, photo_id, histology, biopsy.reader_id)


def sampled_photos(biopsy: Biopsy, visits: list[Visit], shown: dict[int, set[int]]) -> list[int]:
    """Those that it was given for. Else its lesion's, at the last visit up to the biopsy.

    Years earlier, the lesion may have been something else.
    """
    if biopsy.photo_ids:
        return list(biopsy.photo_ids)
    seen = [visit for visit in visits if any(biopsy.lesion_id in shown[photo.id] for photo in visit.photos)]
    if date := biopsy.finding.date:
        seen = [one for one in seen if one.day and one.day <= date] or [one for one in seen if not one.day]
    return [photo.id for visit in seen[-1:] for photo in visit.photos if biopsy.lesion_id in shown[photo.id]]


def all_visits(study: Database, patient_id: int) -> list[Visit]:
    """With the excluded photos, so that leaving one out does not push its histology to an earlier visit."""
    return as_visits(select_photos(study, of_patient(patient_id), order=Order.CAPTURED))


def lesions_by_photo(study: Database, patient_id: int) -> dict[int, set[int]]:
    """The ids of the records that each of the patient's photos shows."""
    shown = defaultdict(set)
    for photo_id, record_id in study.rows(
        f"SELECT photo_id, record_id FROM {SHOWN} JOIN photos ON photos.id = photo_id WHERE patient_id = ?",
        (patient_id,),
    ):
        shown[photo_id].add(record_id)
    return shown
