"""`tonguemap import`."""

import csv
from pathlib import Path

import click
import numpy as np

from tongue_core.cli.terminal import PATH, study_argument
from tongue_core.formats.photos import decode_photo
from tongue_core.study import diagnoses, people, photos, readings, splits
from tongue_core.study.store import Study


@click.command("import")
@study_argument
@click.argument("source", metavar="PHOTOS", type=PATH)
@click.option("--table", type=PATH, required=True)
@click.option("--labels", type=PATH)
@click.option("--reader", default="Imported")
@click.option("--refer", multiple=True)
def import_(
    folder: Path, source: Path, table: Path, labels: Path | None, reader: str, refer: tuple[str, ...]
) -> None:
    """Bring photos, labels and diagnoses into STUDY."""
    study = Study.create(folder)
    reader_id = people.ensure_reader(study, reader).id
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    named = sorted({row["diagnosis"] for row in rows if row.get("diagnosis")})
    if not set(named) <= set(diagnoses.study_diagnoses(study).classes):
        diagnoses.set_classes(study, named, refer)
    for row in rows:
        name, code, side, diagnosis = (row.pop(key, "") for key in ("file", "patient", "split", "diagnosis"))
        data = (source / name).read_bytes()
        with study.transaction():
            patient_id = people.ensure_patient(study, code)
            if side:
                splits.place(study, patient_id, splits.Side(side))
            known = photos.find_photo(study, photos.content_hash(data))
            shape = decode_photo(data, name).shape[:2]
            photo_id = (
                known.id if known else photos.add_photo(study, data, name, patient_id, shape, columns=row)
            )
            if diagnosis:
                diagnoses.add_diagnosis(study, photo_id, reader_id, diagnosis, diagnoses.Basis.PHOTO_ONLY)
            if labels and (path := labels / f"{Path(name).stem}.png").exists():
                colours = decode_photo(path.read_bytes(), path.name) > 127
                mask = (colours[..., 1] + 2 * colours[..., 2]).astype(np.uint8)
                readings.save_mask(study, readings.Reading(photo_id, reader_id), mask, "import")
    splits.place_new_patients(study)


COMMANDS = [import_]
