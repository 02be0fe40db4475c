"""The examinations that need attention: referrals that nobody has seen, and retakes.

The queries only rule out what cannot be either, so that a large study is quick. The decision is the
examination's own.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tongue_core.domain.care.decisions import Decision
from tongue_core.domain.dates import today
from tongue_core.domain.lesion_kinds import alarm
from tongue_core.errors import TongueMapError
from tongue_core.study.care import recording
from tongue_core.study.care.checklists import checklist_id, study_checklist
from tongue_core.study.care.examinations import Examination, examinations_with_ids, examinations_with_photo
from tongue_core.study.care.findings import findings_by_photo
from tongue_core.study.patients.people import NO_PATIENT
from tongue_core.study.photos.conditions import DAY
from tongue_core.study.photos.photo_records import get_photo
from tongue_core.study.photos.visits import written_day
from tongue_core.study.storage.database import Database
from tongue_core.study.worklist.entries import Entry, Reason, had_happened

RED_FLAG_ALARM = 0.5
"""A red flag ranks below a photo that looks like cancer, and above one that looks harmless."""

_MAY_REFER = """SELECT id FROM examinations WHERE day <= :on
    AND id NOT IN (SELECT examination_id FROM outcomes WHERE (attended OR closed) AND day <= :on)
    AND (flags != '[]' OR id IN (SELECT examination_id FROM overrulings)
         OR id IN (SELECT examination_id FROM findings CROSS JOIN examination_photos USING (photo_id)
                   WHERE verdict IS 'confirmed' OR (verdict ISNULL AND NOT faint))
         OR id IN (SELECT examination_id FROM examination_photos JOIN photos ON photos.id = photo_id
                   WHERE revision_id NOTNULL OR diagnosis_id NOTNULL))"""
_LATEST = """SELECT id FROM (
    SELECT id, row_number() OVER (PARTITION BY patient_id ORDER BY day DESC, id DESC) AS place
    FROM examinations WHERE day <= :on) WHERE place = 1"""
_LATEST_THAT_MAY_LACK = f"""SELECT examinations.id FROM examinations
    JOIN checklists ON checklists.id = checklist_id
    LEFT JOIN examination_photos ON examination_id = examinations.id LEFT JOIN photo_checks USING (photo_id)
    WHERE examinations.id IN ({_LATEST}) GROUP BY examinations.id
    HAVING flags ISNULL OR count(problem) OR NOT count(photo_id)
        OR count(DISTINCT view) < json_array_length(checklist, '$.views')
        OR examinations.id IN (SELECT examination_id FROM overrulings)"""


def referral_entries(study: Database, on: str) -> Iterator[Entry]:
    """A referral stays until the person has attended or it is closed, whatever later examinations find."""
    for examination in _examinations(study, _MAY_REFER, on):
        if examination.conclusion.decision is Decision.REFER:
            yield _entry(examination, Reason.REFER, on)
    yield from _stray_findings(study, on)


def retake_entries(study: Database, on: str) -> Iterator[Entry]:
    """Only a patient's latest examination can ask for one."""
    for examination in _examinations(study, _LATEST_THAT_MAY_LACK, on):
        if examination.conclusion.decision is Decision.RETAKE:
            yield _entry(examination, Reason.RETAKE, on)


def examine_stray_photo(study: Database, photo_id: int) -> int:
    """Give a photo that is in no examination one of its own, so that it can be judged and have an outcome."""
    with study.transaction():
        if known := examinations_with_photo(study, photo_id):
            return known[-1].id
        photo = get_photo(study, photo_id)
        if photo.patient == NO_PATIENT:
            raise TongueMapError("This photo has no patient yet: say whose it is on the Photos page.")
        no_sites = checklist_id(study, replace(study_checklist(study), views=()))
        examination_id = study.write(
            "INSERT INTO examinations (patient_id, day, checklist_id) VALUES (?, ?, ?)",
            (photo.patient_id, photo.day or today(), no_sites),
        )
        recording.link_photo(study, examination_id, photo_id, None)
        return recording.finish_examination(study, examination_id).id


def _examinations(study: Database, sql: str, on: str) -> list[Examination]:
    return examinations_with_ids(study, [row[0] for row in study.rows(sql, {"on": on})])


def _entry(examination: Examination, reason: Reason, on: str) -> Entry:
    sentences = [] if examination.finished else ["The examination is not finished."]
    if (outcome := examination.outcome) and not outcome.attended and had_happened(outcome.day, on):
        sentences.append(f"Did not attend on {written_day(outcome.day)}.")
    return Entry(
        examination.patient.id,
        reason,
        examination.day,
        " ".join([*sentences, *examination.conclusion.reasons]),
        alarm=_alarm(examination) if reason is Reason.REFER else 0,
        examination_id=examination.id,
    )


def _alarm(examination: Examination) -> float:
    likenesses: list[Mapping[str, float]] = [
        photo.looks_like for photo in examination.photos if any(one.refers for one in photo.findings)
    ]
    flagged = examination.history and examination.history.flags
    # With no likeness, it is a clinician who has referred.
    return max([RED_FLAG_ALARM if flagged or not any(likenesses) else 0, *map(alarm, likenesses)])


def _stray_findings(study: Database, on: str) -> Iterator[Entry]:
    """A photo that is moved to another patient leaves its examination, and takes its findings along."""
    rows = study.rows(
        f"""SELECT photos.id, patient_id, {DAY}, name, looks_like
            FROM photos JOIN photo_checks ON photo_id = photos.id
            WHERE photos.id IN (SELECT photo_id FROM findings WHERE NOT EXISTS (
                SELECT 1 FROM examination_photos WHERE photo_id = findings.photo_id))"""
    )
    findings = findings_by_photo(study, [row[0] for row in rows])
    for photo_id, patient_id, day, name, looks_like in rows:
        if had_happened(day, on) and any(finding.refers for finding in findings[photo_id]):
            detail = f"A lesion was found in {name}, which was moved here out of an examination."
            likeness = alarm(json.loads(looks_like))
            yield Entry(patient_id, Reason.REFER, day, detail, alarm=likeness, stray_photo_id=photo_id)
