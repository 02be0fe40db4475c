"""The quick half of an import's preview: what will happen, given the files and the user's choices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from tongue_core.domain.classes import Label
from tongue_core.domain.dates import camera_day, is_future
from tongue_core.domain.lesion_records.biopsies import RESULT_LETTERS, Finding, read_finding
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.exchange.import_choices import ImportChoices, Questions, Rest
from tongue_core.exchange.incoming.plan import (
    changes,
    diagnosis_classes,
    dicom_ids,
    folders,
    patients,
    withdrawals,
)
from tongue_core.exchange.incoming.plan.folders import Folders
from tongue_core.exchange.incoming.plan.label_classes import LabelClasses
from tongue_core.exchange.incoming.plan.steps import Plan, Step
from tongue_core.exchange.incoming.scan.found import Found, Scan
from tongue_core.exchange.incoming.scan.names import SUBSET_WORDS
from tongue_core.formats.labels.shapes import LINE_WIDTH
from tongue_core.study.classes import class_name, merged_classes, study_diagnoses
from tongue_core.study.readings.diagnoses import Basis
from tongue_core.study.sharing import imports
from tongue_core.study.store import Study

Word = TypeVar("Word")
_BASIS_WORDS = {
    **dict.fromkeys(("histology", "histopathology", "biopsy"), Basis.HISTOLOGY),
    "clinical": Basis.CLINICAL,
    **dict.fromkeys(("photo only", "photo"), Basis.PHOTO_ONLY),
}
_CONSENT_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "1"), True),
    **dict.fromkeys(("no", "n", "false", "0"), False),
}
_PHOTO_FIELDS = ("visit", "date", "site", "mm_per_pixel")


def make_plan(study: Study, scan: Scan, choices: ImportChoices) -> Plan:
    """It changes nothing."""
    if scan.fault:
        raise TongueMapError(scan.fault)
    classes = LabelClasses.of([found.labels for found in scan.photos if found.labels], choices)
    plan = Plan(choices, classes, list(scan.refused), list(scan.left_out), list(scan.notes))
    if choices.remembered:
        plan.notes.append(_about_earlier_answers(choices))
    nobodys = _plan_photos(study, scan, plan)
    withdrawals.leave_out_withdrawn(study, plan)
    patients.name_patients(study, plan)
    shared_id = dicom_ids.hold_back_shared_ids(study, plan)
    patients.plan_subsets(study, plan)
    patients.leave_out_copies(plan)
    unknown_diagnoses = diagnosis_classes.plan_diagnoses(study, plan)
    turned = _plan_labels(plan)
    plan.with_labels = sum(step.labels for step in plan.steps)
    plan.with_diagnosis = sum(
        bool(step.diagnosis or (step.biopsy and step.biopsy.diagnosis))
        or any(row.finding.diagnosis for row in step.biopsy_rows)
        for step in plan.steps
    )
    changes.keep_only_changes(study, plan)
    patients.note_doubts(study, plan)
    known_classes = (plan.classes or study_diagnoses(study)).classes
    plan.questions = Questions(
        nobodys,
        classes.unknown,
        classes.needs_rest,
        turned,
        unknown_diagnoses,
        known_classes,
        scan.doubtful_date,
        scan.annotators,
        shared_id,
    )
    return plan


def _about_earlier_answers(choices: ImportChoices) -> str:
    def shown(answer: object) -> str:
        if isinstance(answer, dict):
            return ", ".join(f"{name}={meaning}" for name, meaning in answer.items())
        return "yes" if answer is True else str(answer)

    answers = (f"{name.replace('_', ' ')} ({shown(getattr(choices, name))})" for name in choices.remembered)
    return f"These answers are kept from the last import of these photos: {'; '.join(answers)}."


def _plan_photos(study: Study, scan: Scan, plan: Plan) -> bool:
    """Says whether there are photos of which nothing tells the patient."""
    choices = plan.choices
    in_table = {meaning for found in scan.photos if found.row for meaning in found.row.fields}
    told = bool(choices.patient.strip() or choices.patient_from)
    listed = "patient" in in_table and (scan.table_names_patients or not told)
    if "patient" in in_table and not listed:
        plan.notes.append("The table's patient ids are not used, since the patients were given another way.")
    classes = (*study_diagnoses(study).classes, *merged_classes(study))
    placed = folders.read_folders(
        patients.paths_of(scan, choices), classes, by_diagnosis=choices.diagnosis_folders
    )
    known = imports.photos_by_hash(study, [found.sha256 for found in scan.photos])
    nobodys = False
    for found, place in zip(scan.photos, placed, strict=True):
        if not found.file and found.sha256 not in known:  # erased since the scan
            continue
        try:
            step = _from_row(found, place, plan, by_folder="diagnosis" not in in_table)
            step.known = known.get(found.sha256)
            step.patient = (listed and step.patient) or patients.whose(step, place, choices, dicom=not listed)
            step.patient_by_dicom = not (listed or choices.patient.strip())
        except TongueMapError as error:
            plan.refused.append(str(error))
            continue
        if step.patient:
            plan.steps.append(step)
            plan.notes += [f"{found.name} has no row in the table."] * bool(
                in_table and not found.row and found.file
            )
        elif not listed:
            nobodys = True
        elif found.row:
            plan.refused.append(f"{found.row.where} gives no patient for {found.name}: fill it in.")
        else:
            plan.left_out.append(f"{found.name} has no row in the table, so nothing says whose it is.")
    return nobodys


def _from_row(found: Found, place: Folders, plan: Plan, *, by_folder: bool) -> Step:
    """What the table says of a photo, or else its folders."""
    fields, where = (found.row.fields, found.row.where) if found.row else ({}, "")
    step = Step(found, None, fields.get("patient", ""), further=dict(found.row.further) if found.row else {})
    step.subset = None if plan.choices.no_sides else _one_of(SUBSET_WORDS, fields, "split", where)
    step.fields = {
        name: text for name in _PHOTO_FIELDS if (text := {"visit": place.visit, **fields}.get(name))
    }
    if "date" not in step.fields and place.date:
        step.fields["date"] = place.date
    assert found.facts
    if found.facts.mm_per_pixel and not found.known:
        step.fields.setdefault("mm_per_pixel", str(found.facts.mm_per_pixel))
    step.consent = _one_of(_CONSENT_WORDS, fields, "consent", where)
    basis = _one_of(_BASIS_WORDS, fields, "basis", where) or plan.choices.basis
    step.basis, step.basis_is_stated = Basis(basis or Basis.PHOTO_ONLY), bool(basis)
    step.diagnosis = class_name(fields.get("diagnosis", place.diagnosis if by_folder and found.file else ""))
    _with_biopsy(step, fields, where)
    # lesions.csv names each lesion of a photo, and a row can name only one.
    step.lesion = "" if found.lesion_rows else fields.get("lesion", "")
    step.next_review = fields.get("next review", "")
    _check_dates(step, where or f"The folder of {found.name}")
    return step


def _with_biopsy(step: Step, fields: Mapping[str, str], where: str) -> None:
    """The row's biopsy result. A diagnosis that rests on histology is its class, and nobody's opinion."""
    words, day = fields.get("histology", ""), fields.get("histology date")
    if len(words) > RESULT_LETTERS:
        raise TongueMapError(f"{where} has a biopsy result of over {RESULT_LETTERS} characters: shorten it.")
    step.biopsy, step.biopsy_rows = read_finding(words, day), list(step.found.biopsy_rows)
    if step.basis is Basis.HISTOLOGY and words and (not step.biopsy or step.biopsy.is_pending):
        step.basis, step.basis_is_stated = Basis.PHOTO_ONLY, False  # there is no result for it to rest on
    elif step.basis is Basis.HISTOLOGY and step.diagnosis:
        if step.diagnosis not in [row.finding.diagnosis for row in step.biopsy_rows]:
            step.biopsy = replace(step.biopsy or Finding(date=day), diagnosis=step.diagnosis)
        step.diagnosis = ""
    if day and not step.biopsy:
        step.further["histology date"] = day


def _check_dates(step: Step, where: str) -> None:
    assert step.found.facts
    stated, camera = step.fields.get("date", ""), (step.found.facts.captured_at or "")[:10]
    for what, day in (("visit", stated), ("biopsy", (step.biopsy and step.biopsy.date) or "")):
        if is_future(day):
            raise TongueMapError(f"{where} dates the {what} {day}, in the future: check the date.")
    if stated != camera == f"{stated[:4]}-{stated[8:]}-{stated[5:7]}":
        raise TongueMapError(
            f"{where} dates the visit {stated}, and the camera says {camera}: "
            "day and month seem to be swapped, so check the date and its order."
        )
    visit = stated or (step.found.known and step.found.known.day) or camera_day(camera) or ""
    if step.next_review and step.next_review <= visit:
        raise TongueMapError(
            f"{where} has the next review on {step.next_review}, not after the visit on {visit}: check both."
        )


def _one_of(words: Mapping[str, Word], fields: Mapping[str, str], column: str, where: str) -> Word | None:
    if column not in fields:
        return None
    if (word := class_name(fields[column].replace("_", " ").replace("-", " "))) not in words:
        raise TongueMapError(f"{where} has the {column} {fields[column]!r}: write one of {', '.join(words)}.")
    return words[word]


def _plan_labels(plan: Plan) -> list[str]:
    """Gives the photos whose labels wait for a word on which way up they were drawn."""
    classes, turned = plan.label_classes, []
    for step in plan.steps:
        if not (labels := step.found.labels) or not step.found.annotation:
            continue
        source = step.found.annotation.source
        if labels.skipped:
            skipped = counted(labels.skipped, "stray shape")
            plan.notes.append(
                f"The labels {source} have {skipped} with no area in the photo, which will be skipped."
            )
        if labels.open_shapes:
            plan.notes.append(
                f"The labels {source} have lines or points ({labels.open_shapes:,}), which enclose nothing: "
                f"each is painted {LINE_WIDTH} pixels wide, so check its size on the Label page."
            )
        if lifted := sorted(name for name in labels.buried if classes.labels.get(name) is Label.ABNORMAL):
            plan.notes.append(f"In {source}, a later, larger shape hides {lifted[0]!r}, which is put on top.")
        plan.notes += [
            f"In {source}, {over!r} lies on top of a part of {name!r}, which is cut there: check it."
            for name, over in sorted(labels.trimmed)
            if classes.labels.get(name) is Label.ABNORMAL is not classes.labels.get(over)
        ]
        if classes.marks_nothing(labels.names):
            plan.left_out.append(f"The labels {source} mark nothing, and are not a reading.")
        elif labels.maybe_stored and not plan.choices.labels_on:
            turned.append(step.found.name)
        else:
            step.labels = not classes.needs_rest and labels.names.isdisjoint(classes.unknown)
    names = {
        name for step in plan.steps if step.labels and step.found.labels for name in step.found.labels.names
    }
    if "green" in names and Label.ABNORMAL not in map(classes.labels.get, names):
        plan.notes.append("The labels mark no lesion: their green is taken for normal mucosa.")
    if plan.choices.rest == Rest.TONGUE and any(step.labels for step in plan.steps):
        reader = plan.choices.reader.strip()
        plan.notes.append(f"The labels are drafts until {reader} checks and finishes them on the Label page.")
    return turned
