import numpy as np
import pytest

from tests.clinic import SHAPE, labels, truths
from tests.study.saved_studies import saved_study
from tongue_core.domain.classes import Label
from tongue_core.domain.strokes import paint
from tongue_core.exchange.backups import restore
from tongue_core.study import models, readings
from tongue_core.study.photos import select_photos
from tongue_core.study.store import SCHEMA_VERSION


def layout(study):
    tables = [name for (name,) in study.rows("SELECT name FROM sqlite_master")]
    return {table: {row["name"] for row in study.rows(f"PRAGMA table_info({table})")} for table in tables}


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION))
def test_a_study_saved_in_each_schema_version_opens(version, study, tmp_path):
    old, faults = restore(saved_study(version), tmp_path / "old")
    assert faults == []
    assert layout(old) == layout(study), "The schema changed: add a migration, and save a study in it."
    assert [(photo.side, photo.diagnosis) for photo in select_photos(old)][1:3] == [
        ("train", "normal"),
        ("test", "cancer"),
    ]
    assert np.array_equal(truths(old), [labels(n) for n in range(4)])
    assert paint(readings.load_log(old, readings.Reading(1, 2)), SHAPE)[10, 20] == Label.UNSURE
    assert len(models.lessons_of(old, models.get_model(old, "stand-in"))) == 3
