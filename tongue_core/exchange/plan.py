"""The quick half of an import's preview: what will happen, given the files and the user's choices."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from tongue_core.domain.examples import Diagnoses
from tongue_core.errors import TongueMapError
from tongue_core.exchange import folders
from tongue_core.exchange.folders import SIDE_WORDS, Folders
from tongue_core.exchange.import_choices import ImportChoices, PatientFrom, Questions, Rest
from tongue_core.exchange.meanings import Meanings
from tongue_core.exchange.survey import Found, Survey
from tongue_core.study.diagnoses import Basis, class_name, study_diagnoses
from tongue_core.study.people import NO_PATIENT
from tongue_core.study.splits import DEFAULT_SPLIT, Side
from tongue_core.study.store import Study

_BASIS_WORDS = {
    **dict.fromkeys(("histology", "histopathology", "biopsy"), Basis.HISTOLOGY),
    "clinical": Basis.CLINICAL,
    **dict.fromkeys(("photo only", "photo"), Basis.PHOTO_ONLY),
}
_CONSENT_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "1"), True),
    **dict.fromkeys(("no", "n", "false", "0"), False),
}


@dataclass
class Step:
    """What will be recorded for one photo."""

    found: Found
    patient: str
    side: Side | None
    visit: str
    diagnosis: str
    basis: Basis
    consent: bool | None
    labels: bool = False


@dataclass
class Plan:
    choices: ImportChoices
    meanings: Meanings
    refused: list[str]
    left_out: list[str]
    steps: list[Step] = field(default_factory=list)
    classes: Diagnoses | None = None
    """The study's classes, if this import changes them."""
    questions: Questions = field(default_factory=Questions)
    notes: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    """Once it is carried out: the near copies that fell across a split."""

    def summary(self) -> str:
        new = [step for step in self.steps if not step.found.known]
        patients = {step.patient.casefold() for step in new} - {NO_PATIENT}
        counts = {
            "New photos": f"{len(new)} (patients: {len(patients)})" if new else "0",
            "Already in the study": len(self.steps) - len(new),
            "With labels": sum(step.labels for step in self.steps),
            "With a diagnosis": sum(bool(step.diagnosis) for step in self.steps),
            "Refused": len(self.refused),
            "Left out": len(self.left_out),
        }
        return " ".join(f"{what}: {count}." for what, count in counts.items() if count)


def make_plan(study: Study, survey: Survey, choices: ImportChoices) -> Plan:
    """It changes nothing, and reads no file."""
    if choices.rest not in ("", *Rest) or choices.basis not in tuple(Basis) or not choices.reader.strip():
        raise TongueMapError("The import needs a reader's name, and a rest and a basis from their lists.")
    names = {name for found in survey.photos for name in found.label_names}
    meanings = Meanings.of(names, choices, complete=survey.labels_complete)
    plan = Plan(choices, meanings, list(survey.refused), list(survey.left_out))
    plan.notes += survey.table.notes if survey.table else []
    nobodys = _plan_photos(study, survey, plan)
    _plan_sides(study, plan)
    _leave_out_copies(plan)
    unknown_diagnoses = _plan_diagnoses(study, plan)
    _plan_labels(study, plan)
    _note_doubts(study, plan)
    plan.questions = Questions(nobodys, meanings.unknown, meanings.needs_rest, unknown_diagnoses)
    return plan


def _plan_photos(study: Study, survey: Survey, plan: Plan) -> bool:
    """Says whether there are photos of which nothing tells the patient."""
    choices = plan.choices
    rows = survey.table.rows if survey.table else []
    listed = any("patient" in row.fields for row in rows)
    by_folder = not any("diagnosis" in row.fields for row in rows)
    names = [found.name for found in survey.photos]
    if choices.patient_from == PatientFrom.FOLDER and not any("/" in name for name in names):
        names = [f"{survey.folder_name}/{name}" for name in names]
    if choices.patient_from not in ("", *PatientFrom):
        folders.patient_pattern(choices.patient_from)
    placed = folders.read_folders(
        names, study_diagnoses(study).classes, by_diagnosis=choices.diagnosis_folders
    )
    nobodys = False
    for found, place in zip(survey.photos, placed, strict=True):
        fields = found.row.fields if found.row else {}
        where = f"{survey.table.name}, line {found.row.line}," if survey.table and found.row else ""
        try:
            patient = fields.get("patient") or _patient(found, place, choices, dicom=not listed)
            step = Step(
                found,
                patient,
                _one_of(SIDE_WORDS, fields, "split", where),
                fields.get("visit", place.visit),
                class_name(fields.get("diagnosis", place.diagnosis if by_folder and found.file else "")),
                _one_of(_BASIS_WORDS, fields, "basis", where) or Basis(choices.basis),
                _one_of(_CONSENT_WORDS, fields, "consent", where),
            )
        except TongueMapError as error:
            plan.refused.append(str(error))
            continue
        if patient:
            plan.steps.append(step)
            if survey.table and not found.row:
                plan.notes += [f"{found.name} has no row in {survey.table.name}."] * bool(found.file)
        elif not listed:
            nobodys = True
        elif found.row:
            plan.refused.append(f"{where} gives no patient for {found.name}: fill it in.")
        else:
            plan.left_out.append(f"{found.name} has no row in the table, so nothing says whose it is.")
    return nobodys


def _patient(found: Found, place: Folders, choices: ImportChoices, *, dicom: bool) -> str:
    assert found.facts
    known = found.known.patient if found.known else ""
    if choices.patient.strip():
        return choices.patient.strip()
    match choices.patient_from:
        case "":
            return known or (dicom and found.facts.patient) or ""
        case PatientFrom.LATER:
            return known or NO_PATIENT
        case PatientFrom.PHOTO:
            return known if known not in ("", NO_PATIENT) else f"photo {found.sha256[:10]}"
        case PatientFrom.FOLDER:
            return folders.patient_from_folder(found.name, place)
        case PatientFrom.DICOM if found.facts.patient:
            return found.facts.patient
        case PatientFrom.DICOM:
            raise TongueMapError(f"{found.name} has no DICOM patient id: say whose it is another way.")
    return folders.patient_from_pattern(found.name, folders.patient_pattern(choices.patient_from))


def _one_of(words: dict, fields: dict[str, str], column: str, where: str) -> Any:
    if column not in fields:
        return None
    if (word := class_name(fields[column].replace("_", " ").replace("-", " "))) not in words:
        raise TongueMapError(f"{where} has the {column} {fields[column]!r}: write one of {', '.join(words)}.")
    return words[word]


def _plan_sides(study: Study, plan: Plan) -> None:
    """Each patient has one side, and it is the one that the study has already given them."""
    rows = study.rows(
        "SELECT code, side FROM sides JOIN patients ON id = patient_id WHERE split = ?", (DEFAULT_SPLIT,)
    )
    settled = {code.casefold(): Side(side) for code, side in rows}
    by_patient = defaultdict(list)
    for step in plan.steps:
        by_patient[step.patient.casefold()].append(step)
    torn = set()
    for key, steps in by_patient.items():
        stated = [step.side for step in steps if step.side and key != NO_PATIENT]
        sides = [*([settled[key]] if key in settled else []), *stated]
        if len({side is Side.TEST for side in sides}) > 1:
            torn.add(key)
            mend = (
                f"the study has them in {settled[key]}, so write that" if key in settled else "write one side"
            )
            plan.refused.append(
                f"Patient {steps[0].patient} ({steps[0].found.name}) would be in both train and test: "
                f"{mend} for all of their photos, or leave their split empty."
            )
        for step in steps:
            step.side = next(iter(stated), None)
    plan.steps = [step for step in plan.steps if step.patient.casefold() not in torn]


def _leave_out_copies(plan: Plan) -> None:
    """The same file is kept once. Its patient is changed only in the gallery, never by an import."""
    firsts: dict[str, Step] = {}
    for step in sorted(
        plan.steps, key=lambda step: not (step.found.known and step.found.known.name == step.found.name)
    ):
        found, known = step.found, step.found.known
        moved = known and known.patient != NO_PATIENT and known.patient.casefold() != step.patient.casefold()
        if first := firsts.get(found.sha256):
            plan.left_out.append(_copy_of(step, first.found.name, first.patient))
        elif known and moved and known.name != found.name:
            plan.left_out.append(_copy_of(step, f"{known.name} in the study", known.patient))
        else:
            firsts[found.sha256] = step
            if known and moved:
                plan.notes.append(f"{found.name} stays with patient {known.patient}, not {step.patient}.")
                step.patient, step.side = known.patient, None
    plan.steps = [step for step in plan.steps if firsts.get(step.found.sha256) is step]


def _copy_of(step: Step, name: str, patient: str) -> str:
    whose = (
        "" if patient.casefold() == step.patient.casefold() else f" (patient {patient}, not {step.patient})"
    )
    return f"{step.found.name} is an exact copy of {name}{whose}, which is kept once."


def _plan_diagnoses(study: Study, plan: Plan) -> list[str]:
    """Gives the diagnoses that nobody has explained."""
    before = study_diagnoses(study)
    explained = {class_name(written): class_name(meant) for written, meant in plan.choices.diagnoses.items()}
    added = [name for name, meant in explained.items() if name == meant and name not in before.classes]
    for step in plan.steps:
        step.diagnosis = explained.get(step.diagnosis, step.diagnosis)
    written = sorted({step.diagnosis for step in plan.steps} - {""})
    unknown = [name for name in written if name not in (*before.classes, *added)]
    classes, referable = [*before.classes, *added], list(before.referable)
    undecided = not study.setting("diagnoses") and not study.rows("SELECT 1 FROM diagnoses LIMIT 1")
    # Where most are the usual classes, the odd one is likelier a slip than a scheme of its own.
    if undecided and unknown and 2 * len(unknown) >= len(written) and not explained:
        classes, referable, unknown = written, [], []
    for step in plan.steps:
        step.diagnosis = "" if step.diagnosis in unknown else step.diagnosis
    refer = [class_name(name) for name in plan.choices.refer]
    if strangers := [name for name in refer if name not in (*classes, *unknown)]:
        raise TongueMapError(f"{strangers[0]!r} cannot mean referral: choose from {', '.join(classes)}.")
    referable = [name for name in classes if name in (*referable, *refer)]
    if (tuple(classes), tuple(referable)) != (before.classes, before.referable):
        plan.classes = Diagnoses(
            tuple(sorted(classes, key=lambda name: name not in referable)), tuple(referable)
        )
        referral = (
            f"Referral means: {', '.join(referable)}."
            if referable
            else "Until you say which of them mean referral, its models refer everyone."
        )
        plan.notes.append(f"The study takes the classes {', '.join(plan.classes.classes)}. {referral}")
    return unknown


def _plan_labels(study: Study, plan: Plan) -> None:
    meanings = plan.meanings
    for step in plan.steps:
        names = step.found.label_names
        if names and step.found.annotation and meanings.marks_nothing(names):
            plan.left_out.append(
                f"The labels {step.found.annotation.source} mark nothing, and are not a reading."
            )
        elif names:
            step.labels = not meanings.needs_rest and names.isdisjoint(meanings.unknown)
    reader = plan.choices.reader.strip()
    rows = study.rows(
        "SELECT photo_id FROM readings JOIN readers ON readers.id = reader_id WHERE name = ?", (reader,)
    )
    read_before = {photo_id for (photo_id,) in rows}
    labelled = [step.found for step in plan.steps if step.labels]
    if again := sum(bool(found.known and found.known.id in read_before) for found in labelled):
        plan.notes.append(
            f"{reader} has read {again} of these photos before. Labels that differ become a newer revision; "
            "for a second reading, give another reader's name."
        )
    if labelled and plan.choices.rest == Rest.TONGUE:
        plan.notes.append(f"The labels are drafts until {reader} checks and finishes them on the Label page.")


def _note_doubts(study: Study, plan: Plan) -> None:
    for step in plan.steps:
        if step.found.twins:
            plan.notes.append(f"{step.found.name} is a near copy of {next(iter(step.found.twins.values()))}.")
    incoming = {step.patient for step in plan.steps}
    by_number = defaultdict(set)
    for code in incoming.union(code for (code,) in study.rows("SELECT code FROM patients")):
        if code.isdecimal():
            by_number[code.lstrip("0")].add(code)
    plan.notes += [
        f"{' and '.join(sorted(codes))} are two patients: merge them if a spreadsheet dropped the zeros."
        for codes in by_number.values()
        if len(codes) > 1 and codes & incoming
    ]
