"""The note's part on examinations and the plan."""

from collections.abc import Sequence
from dataclasses import dataclass

from tongue_core.domain.care.decisions import Decision, ExaminedPhoto
from tongue_core.domain.encoding import svg_address
from tongue_core.domain.wording import counted
from tongue_core.reporting.care import examination_words
from tongue_core.reporting.care.finding_pictures import finding_picture
from tongue_core.study.care.examinations import Examination, stray_photos
from tongue_core.study.care.plans import patient_plans
from tongue_core.study.care.unconfirmed import waiting_for_patient
from tongue_core.study.photos.visits import written_day
from tongue_core.study.store import Study

PICTURE_SIDE = 640
LINE_WEIGHT = 2


@dataclass(frozen=True)
class ExaminationPart:
    heading: str
    reasons: tuple[str, ...]
    pictures: list[tuple[str, str]]
    """Each one's address and caption."""
    history: str
    outcome: str
    provenance: str


@dataclass(frozen=True)
class CarePart:
    examinations: list[ExaminationPart]
    """The latest first."""
    strays: list[tuple[str, str]]
    """The pictures of findings that refer, on photos that were moved here out of an examination."""
    photo_ids: set[int]
    """Of the photos that these speak for."""
    plan_heading: str
    plan: str
    unconfirmed: int
    """How many of a phone's examinations wait under this patient's id."""


def care_part(study: Study, patient_id: int, examinations: Sequence[Examination]) -> CarePart:
    """The latest examination, and each earlier referral that nobody has attended yet.

    So a later examination that found nothing cannot hide a referral.
    """
    shown = [*examinations[-1:], *filter(_awaits_specialist, reversed(examinations[:-1]))]
    plan = next(reversed(patient_plans(study, patient_id)), None)
    return CarePart(
        [_part(study, examination) for examination in shown],
        _pictures(study, stray_photos(study, patient_id)),
        {photo.photo_id for examination in shown for photo in examination.photos},
        f"Plan of {written_day(plan.day)}" if plan and plan.day else "Plan",
        examination_words.plan_in_words(plan) if plan else "",
        len(waiting_for_patient(study, patient_id)),
    )


def _awaits_specialist(examination: Examination) -> bool:
    attended = examination.outcome and examination.outcome.attended
    return examination.conclusion.decision is Decision.REFER and not attended


def _part(study: Study, examination: Examination) -> ExaminationPart:
    conclusion, outcome = examination.conclusion, examination.outcome
    unfinished = "" if examination.finished else " (not finished)"
    by = f" by {examination.examiner}" if examination.examiner else ""
    provenance = [
        f"Examined{by}, with {counted(len(examination.photos), 'photo')}.",
        examination_words.models_own_decision(examination),
    ]
    return ExaminationPart(
        f"Examination of {written_day(examination.day)}{unfinished}: {conclusion.decision}",
        conclusion.reasons,
        _pictures(study, examination.photos),
        examination_words.history_in_words(examination),
        examination_words.outcome_in_words(outcome) if outcome else "",
        " ".join(filter(None, provenance)),
    )


def _pictures(study: Study, photos: Sequence[ExaminedPhoto]) -> list[tuple[str, str]]:
    pictures = []
    for photo in photos:
        if photo.refers:
            drawn = finding_picture(study, photo.photo_id, photo.findings, PICTURE_SIDE, LINE_WEIGHT)
            pictures.append((svg_address(drawn), _caption(photo)))
    return pictures


def _caption(photo: ExaminedPhoto) -> str:
    states = [one.verdict or ("faint" if one.lesion.faint else "not yet confirmed") for one in photo.findings]
    said = [f"Finding {number} is {state}." for number, state in enumerate(states, 1)]
    return " ".join([f"{photo.title}.", *said])
