"""Reading a study's examinations. Each one's decision is worked out as it is read."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tongue_core.domain.care.checklist import Checklist, History, View, known_habits
from tongue_core.domain.care.decisions import Conclusion, Decision, ExaminedPhoto, decide, numbered_title
from tongue_core.errors import TongueMapError
from tongue_core.study.care.checklists import parse_checklist
from tongue_core.study.care.findings import findings_by_photo
from tongue_core.study.classes import study_diagnoses
from tongue_core.study.patients.people import Patient
from tongue_core.study.storage.database import Database


class MissingExamination(TongueMapError):
    """It was discarded, or its patient has withdrawn."""


@dataclass(frozen=True)
class Overruling:
    decision: Decision
    reason: str
    clinician: str
    grounds: frozenset[str]
    """The examination's `grounds` when the clinician decided."""


@dataclass(frozen=True)
class Outcome:
    """What came of a referral."""

    attended: bool
    day: str
    confirmed: bool
    """The specialist found a lesion."""
    found: str
    closed: bool = False
    """The person will not attend, so the referral is followed no further. `found` says why."""


@dataclass(frozen=True)
class Examination:
    id: int
    patient: Patient
    day: str
    checklist: Checklist
    examiner: str | None
    history: History | None
    """None until the red flags have been asked."""
    photos: tuple[ExaminedPhoto, ...]
    """In the order in which they came, with the poor ones that were taken again."""
    skipped: dict[str, str]
    """A reason, by the name of a view."""
    finished: bool
    reviewed: bool
    """A clinician saw its findings and its decision."""
    model_decision: Decision | None
    """Without the clinician's verdicts, as it stood when the examination was finished."""
    model_version: str | None
    last_overruling: Overruling | None
    outcome: Outcome | None

    @cached_property
    def by_the_rule(self) -> Conclusion:
        """With the clinician's verdicts on findings, but not overruled."""
        return decide(self.history, self.photos, self.checklist.views, self.skipped)

    @property
    def by_the_model(self) -> Conclusion:
        photos = [photo.without_verdicts() for photo in self.photos]
        return decide(self.history, photos, self.checklist.views, self.skipped)

    @property
    def grounds(self) -> frozenset[str]:
        """A name for each red flag, finding and reading that refers."""
        flags = [f"flag {flag.name}" for flag in self.history.flags] if self.history else []
        findings = [f"finding {one.id}" for photo in self.photos for one in photo.findings if one.refers]
        readings = [f"reading {photo.photo_id}" for photo in self.photos if _refers_by_reading_alone(photo)]
        return frozenset([*flags, *findings, *readings])

    @property
    def overruling(self) -> Overruling | None:
        """It ends when a red flag or a finding comes that the clinician had not seen."""
        last = self.last_overruling
        return last if last and (last.decision is Decision.REFER or self.grounds <= last.grounds) else None

    @cached_property
    def conclusion(self) -> Conclusion:
        """The decision that counts."""
        rule, overruling = self.by_the_rule, self.overruling
        if not overruling or overruling.decision is rule.decision:
            return rule
        said = f"Decided by {overruling.clinician}: {overruling.reason.rstrip('.')}."
        return Conclusion(overruling.decision, (said, f"This overrules “{rule.decision}”.", *rule.reasons))

    @property
    def open_views(self) -> list[View]:
        """The sites that have no good photo and have not been skipped."""
        done = {photo.view for photo in self.photos if not photo.problem} | self.skipped.keys()
        return [view for view in self.checklist.views if view.name not in done]

    @property
    def next_view(self) -> View | None:
        return next(iter(self.open_views), None)


def get_examination(study: Database, examination_id: int) -> Examination:
    if found := _select(study, "examinations.id = ?", examination_id):
        return found[0]
    raise MissingExamination("The study no longer has this examination: open the patient again.")


def patient_examinations(study: Database, patient_id: int) -> list[Examination]:
    """Oldest first, here as in the other lists."""
    return _select(study, "examinations.patient_id = ?", patient_id)


def examinations_between(study: Database, first_day: str, last_day: str) -> list[Examination]:
    return _select(study, "examinations.day BETWEEN ? AND ?", first_day, last_day)


def examinations_with_ids(study: Database, ids: list[int]) -> list[Examination]:
    return _select(study, "examinations.id IN (SELECT value FROM json_each(?))", json.dumps(ids))


def unfinished_examinations(study: Database) -> list[Examination]:
    return _select(study, "finished_at IS NULL")


def examinations_with_photo(study: Database, photo_id: int) -> list[Examination]:
    return examinations_with_photos(study, [photo_id])


def examinations_with_photos(study: Database, photo_ids: Iterable[int]) -> list[Examination]:
    linked = (
        "SELECT examination_id FROM examination_photos WHERE photo_id IN (SELECT value FROM json_each(?))"
    )
    return _select(study, f"examinations.id IN ({linked})", json.dumps(list(photo_ids)))


def photos_that_do_not_refer(examinations: Iterable[Examination]) -> set[int]:
    """Nobody is asked to outline these for the patient's care."""
    return {photo.photo_id for one in examinations for photo in one.photos if not photo.refers}


def stray_photos(study: Database, patient_id: int) -> list[ExaminedPhoto]:
    """The patient's photos that were moved out of an examination. They keep their findings."""
    rows = study.rows(
        """SELECT photos.id, coalesce(site, 'No site'), problem
           FROM photos JOIN photo_checks ON photo_id = photos.id WHERE patient_id = ?
           AND NOT EXISTS (SELECT 1 FROM examination_photos WHERE photo_id = photos.id)""",
        (patient_id,),
    )
    findings = findings_by_photo(study, [row[0] for row in rows])
    return [
        ExaminedPhoto(site.capitalize(), problem, tuple(findings[photo_id]), photo_id=photo_id)
        for photo_id, site, problem in rows
    ]


def _refers_by_reading_alone(photo: ExaminedPhoto) -> bool:
    """Confirming a finding outlines it, and that is no new ground."""
    return bool(photo.reading) and not any(finding.refers for finding in photo.findings)


def _select(study: Database, condition: str, *values: object) -> list[Examination]:
    rows = study.rows(
        f"""SELECT examinations.*, code, checklist, examiner.name AS examiner,
                decision, reason, grounds, clinician.name AS clinician,
                attended, outcomes.day AS outcome_day, confirmed, found, closed
            FROM examinations JOIN patients ON patients.id = patient_id
            JOIN checklists ON checklists.id = checklist_id
            LEFT JOIN readers AS examiner ON examiner.id = examinations.reader_id
            LEFT JOIN overrulings ON overrulings.examination_id = examinations.id
            LEFT JOIN readers AS clinician ON clinician.id = overrulings.reader_id
            LEFT JOIN outcomes ON outcomes.examination_id = examinations.id
            WHERE {condition} ORDER BY examinations.day, examinations.id""",
        values,
    )
    photos = _photos_by_examination(study, [row["id"] for row in rows])
    return [_examination(row, tuple(photos[row["id"]])) for row in rows]


def _photos_by_examination(study: Database, examination_ids: list[int]) -> dict[int, list[ExaminedPhoto]]:
    rows = study.rows(
        """SELECT examination_id, photo_id, view, position, name, problem, looks_like,
               (SELECT diagnosis FROM diagnoses WHERE id = photos.diagnosis_id),
               EXISTS (SELECT 1 FROM outlines WHERE outlines.photo_id = photos.id AND standing)
           FROM examination_photos JOIN photo_checks USING (photo_id) JOIN photos ON photos.id = photo_id
           WHERE examination_id IN (SELECT value FROM json_each(?)) ORDER BY position""",
        (json.dumps(examination_ids),),
    )
    findings = findings_by_photo(study, [row["photo_id"] for row in rows])
    photos: dict[int, list[ExaminedPhoto]] = defaultdict(list)
    classes = study_diagnoses(study)
    for examination_id, photo_id, view, position, name, problem, looks_like, diagnosis, outlined in rows:
        found = tuple(findings.get(photo_id, ()))
        title = view or numbered_title(position, name)
        likeness = json.loads(looks_like) if found else {}
        # Neither the class nor the place is named, since a second reader may see these words.
        reading = None
        if outlined:
            reading = "a clinician has outlined a lesion."
        elif diagnosis and classes.refers(diagnosis):
            reading = "it has a diagnosis that means referral."
        photos[examination_id].append(
            ExaminedPhoto(title, problem, found, view, photo_id, likeness, reading=reading)
        )
    return photos


def _examination(row: sqlite3.Row, photos: tuple[ExaminedPhoto, ...]) -> Examination:
    checklist = parse_checklist(row["checklist"])
    history = overruling = outcome = None
    if row["flags"] is not None:
        flags = checklist.flags_named(json.loads(row["flags"]))
        history = History(flags, known_habits(json.loads(row["habits"])))
    if row["decision"]:
        grounds = frozenset(json.loads(row["grounds"]))
        overruling = Overruling(Decision(row["decision"]), row["reason"], row["clinician"], grounds)
    if row["outcome_day"]:
        attended, confirmed, closed = (bool(row[name]) for name in ("attended", "confirmed", "closed"))
        outcome = Outcome(attended, row["outcome_day"], confirmed, row["found"], closed)
    return Examination(
        id=row["id"],
        patient=Patient(row["patient_id"], row["code"]),
        day=row["day"],
        checklist=checklist,
        examiner=row["examiner"],
        history=history,
        photos=photos,
        skipped=json.loads(row["skipped"]),
        finished=row["finished_at"] is not None,
        reviewed=bool(row["reviewed"]),
        model_decision=row["model_decision"] and Decision(row["model_decision"]),
        model_version=row["model_version"],
        last_overruling=overruling,
        outcome=outcome,
    )
