"""Carrying out an import. Each photo goes in whole or not at all, and doing it again changes nothing."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from tongue_core.domain.arrays import Mask, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.progress import Progress, part, silent
from tongue_core.errors import TongueMapError
from tongue_core.exchange import staging
from tongue_core.exchange.import_choices import ImportChoices, Rest
from tongue_core.exchange.plan import Plan, Step, make_plan
from tongue_core.exchange.survey import survey_files
from tongue_core.runtime.files import write_atomically
from tongue_core.study import near_copies, photos, reassigning, splits
from tongue_core.study.background import task
from tongue_core.study.diagnoses import add_diagnosis, set_classes
from tongue_core.study.patient_details import set_consent
from tongue_core.study.people import NO_PATIENT, WAITING, ensure_patient, ensure_reader
from tongue_core.study.readings import Reading, save_mask
from tongue_core.study.store import Study

SOURCE = "import"


def import_files(
    study: Study,
    source: Path | None,
    table: Path | None = None,
    labels: Path | None = None,
    choices: ImportChoices | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Plan:
    """Bring in all that is sound and unambiguous. The plan that comes back says what that was."""
    with ExitStack() as open_zips:
        survey = survey_files(study, open_zips, source, table, labels, part(progress, 0, 0.5))
        plan = make_plan(study, survey, choices or ImportChoices())
        if not dry_run:
            _carry_out(study, plan, part(progress, 0.5, 1))
    return plan


@task
def import_job(
    study: Study,
    paths: list[str | None],
    choices: dict[str, Any],
    staged: str,
    *,
    progress: Progress = silent,
) -> str:
    """`import_files` as a job. `staged` names the folder of uploads, which goes once they are in."""
    source, table, labels = (Path(path) if path else None for path in paths)
    plan = import_files(study, source, table, labels, ImportChoices(**choices), progress=progress)
    if staged:
        staging.discard(study, staged)
    return " ".join(["Imported.", plan.summary(), *near_copies.about_excluded(plan.excluded)])


def _carry_out(study: Study, plan: Plan, progress: Progress) -> None:
    if plan.classes:
        set_classes(study, plan.classes.classes, plan.classes.referable)
    excluded = []
    for done, step in enumerate(plan.steps):
        progress(done / len(plan.steps), f"Importing photo {done + 1} of {len(plan.steps)}")
        data = step.found.file.read() if step.found.file else b""
        if data and photos.content_hash(data) != step.found.sha256:
            raise TongueMapError(f"{step.found.name} changed during the import: import again to go on.")
        mask = plan.meanings.mask(step.found.read_labels(study), plan.choices.rest) if step.labels else None
        proposing = plan.choices.rest == Rest.TONGUE
        with study.transaction():
            photo_id = _keep_photo(study, step, data)
            _keep_diagnosis(study, photo_id, step, plan.choices.reader)
            if mask is not None and not proposing:
                save_mask(
                    study, Reading(photo_id, ensure_reader(study, plan.choices.reader).id), mask, SOURCE
                )
            excluded += near_copies.exclude_copies_across(study, photo_id)
        if mask is not None and proposing:
            reading = Reading(photo_id, ensure_reader(study, plan.choices.reader).id)
            save_mask(study, reading, _with_tongue(study, photo_id, mask), SOURCE, finished=False)
    excluded += near_copies.settle_sides(study)
    plan.excluded = [photos.get_photo(study, photo_id).name for photo_id in excluded]


def _keep_photo(study: Study, step: Step, data: bytes) -> int:
    found = step.found
    assert found.facts
    patient_id = ensure_patient(study, step.patient)
    if step.side:
        splits.place(study, patient_id, step.side)
    further = found.row.further if found.row else {}
    known = photos.find_photo(study, found.sha256)
    if known is None:
        photo_id = photos.add_photo(
            study,
            data,
            found.name,
            patient_id,
            found.facts.shape,
            visit=step.visit or None,
            captured_at=found.facts.captured_at,
            columns=further,
        )
        near_copies.save_fingerprint(study, photo_id, found.fingerprint, found.twins)
        set_consent(study, [photo_id], bool(step.consent))
        if step.patient == NO_PATIENT:
            photos.exclude(study, photo_id, WAITING)
        return photo_id
    path = photos.photo_path(study, known.sha256)
    if data and not (path.is_file() and path.read_bytes() == data):
        write_atomically(path, data)
    if known.patient == NO_PATIENT:
        reassigning.move_photo(study, known.id, patient_id)
    # An old table must not give back a consent that has since been taken away, or undo a mended visit.
    consented = known.consented and step.consent is not False
    study.write(
        "UPDATE photos SET visit = ?, columns = ?, consented = ? WHERE id = ?",
        (known.visit or step.visit or None, json.dumps({**known.columns, **further}), consented, known.id),
    )
    return known.id


def _keep_diagnosis(study: Study, photo_id: int, step: Step, reader: str) -> None:
    """One that this reader has given before is not given again, so that it undoes no later correction."""
    if step.diagnosis:
        given = (photo_id, ensure_reader(study, reader).id, step.diagnosis, step.basis)
        sql = "SELECT 1 FROM diagnoses WHERE photo_id = ? AND reader_id = ? AND diagnosis = ? AND basis = ?"
        if not study.rows(sql, given):
            add_diagnosis(study, *given)


def _with_tongue(study: Study, photo_id: int, mask: Mask) -> Mask:
    from tongue_core.jobs.suggesting import propose_outline  # loads a network

    tongue = resize_mask(propose_outline(study, photo_id).mask, *mask.shape)
    return np.where(mask == Label.UNPAINTED, tongue, mask)
