"""Saves a tiny synthetic study in today's schema: `python -m tests.study.saved_studies`.

Run it when a schema version is released. The files of earlier versions are never made again.
"""

import tempfile
from pathlib import Path

import numpy as np

from tests.clinic import labels, write_set
from tongue_core.domain.answers import Parameters
from tongue_core.domain.classes import Label
from tongue_core.domain.strokes import Action, Entry
from tongue_core.exchange.backups import back_up
from tongue_core.exchange.importing import import_files
from tongue_core.jobs.training import deal_folds, training_photos
from tongue_core.study import readings
from tongue_core.study.models import Kind, save_model
from tongue_core.study.people import ensure_reader
from tongue_core.study.store import SCHEMA_VERSION, Study


def saved_study(version):
    return Path(__file__).with_name(f"schema-{version}.zip")


def save_study():
    with tempfile.TemporaryDirectory() as scratch:
        study = Study.create(Path(scratch, "study"))
        study.set_setting("synthetic", True)
        import_files(study, *write_set(Path(scratch, "files"), 4))
        second = readings.Reading(1, ensure_reader(study, "Reader B").id)
        readings.save_mask(study, second, labels(9), "import")
        readings.append(study, second, [Entry(Action.BRUSH, Label.UNSURE, ((10, 10), (30, 10)), 5)])
        lessons = deal_folds(study, training_photos(study, Kind.REGIONS), Kind.REGIONS)
        save_model(
            study, "stand-in", Kind.REGIONS, "dense", "default", Parameters({"head": np.eye(2)}, {}), lessons
        )
        saved_study(SCHEMA_VERSION).unlink(missing_ok=True)
        back_up(study, saved_study(SCHEMA_VERSION))


if __name__ == "__main__":
    save_study()
