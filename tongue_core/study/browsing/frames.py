"""A study's patients and lesions as DataFrames, for a notebook. No rule of blinding applies."""

import json
from collections import Counter

import pandas as pd

from tongue_core.study.care.plans import latest_plans
from tongue_core.study.lesions.biopsies import Biopsy, patient_biopsies
from tongue_core.study.lesions.lesion_records import LesionRecord, patient_lesions
from tongue_core.study.lesions.overview import followed_lesions
from tongue_core.study.patients.people import NO_PATIENT
from tongue_core.study.photos.conditions import DAY, IN_RECORD
from tongue_core.study.storage.database import Database

PATIENT_COLUMNS = ("patient", "photos", "first_visit", "last_visit", "lesions", "plan", "next_review")
LESION_COLUMNS = (
    *("patient", "lesion", "type", "site", "side", "state", "visits", "first_visit", "last_visit"),
    *("longest_mm", "area_mm2", "biopsy"),
)


def patients_frame(study: Database) -> pd.DataFrame:
    plans, lesions = latest_plans(study), Counter(one.patient_id for one in followed_lesions(study))
    rows = study.rows(
        f"""SELECT patients.id, code, details, count(photo_id), min(day), max(day) FROM patients
            LEFT JOIN (SELECT patient_id, id AS photo_id, {DAY} AS day FROM photos WHERE {IN_RECORD.sql}
                       UNION ALL SELECT patient_id, NULL, day FROM examinations) ON patient_id = patients.id
            WHERE code != ? GROUP BY patients.id""",
        (NO_PATIENT,),
    )
    facts = []
    for patient_id, code, _, *visits in rows:
        plan = plans.get(patient_id)
        facts.append((code, *visits, lesions[patient_id], plan and plan.plan, plan and plan.next_review))
    details = pd.DataFrame([json.loads(row["details"]) for row in rows])
    details = details.rename(columns={taken: f"{taken}_detail" for taken in PATIENT_COLUMNS})
    return pd.DataFrame(facts, columns=list(PATIENT_COLUMNS)).join(details)


def lesions_frame(study: Database) -> pd.DataFrame:
    rows = []
    for patient_id in dict.fromkeys(one.patient_id for one in followed_lesions(study)):
        biopsies = {biopsy.lesion_id: biopsy for biopsy in patient_biopsies(study, patient_id)}
        rows += [_lesion_row(one, biopsies.get(one.id)) for one in patient_lesions(study, patient_id)]
    return pd.DataFrame(rows, columns=list(LESION_COLUMNS))


def _lesion_row(record: LesionRecord, biopsy: Biopsy | None) -> tuple[object, ...]:
    """The size is that of the last outline, and is left out if that is a box or has no scale."""
    details, last = record.details, record.outlines[-1]
    at_last_visit = (one for one in reversed(record.outlines) if one.visit is last.visit)
    size = next((one.size for one in at_last_visit if one.size and not one.lesion.is_box), None)
    return (
        last.photo.patient,
        record.number,
        *(fact and str(fact) for fact in (details.type, details.site, details.side, record.last_seen.state)),
        len({id(one.visit) for one in record.outlines}),
        record.first_visit.day,
        last.visit.day,
        size and size.longest_mm,
        size and size.area_mm2,
        biopsy and biopsy.finding.words,
    )
