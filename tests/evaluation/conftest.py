import shutil

import pytest

from tests.evaluation.made_up import add_patients
from tongue_core.study.store import Study


@pytest.fixture(scope="session")
def clinic_original(tmp_path_factory):
    original = Study.create(tmp_path_factory.mktemp("clinic") / "study")
    add_patients(original, range(20))
    return original


@pytest.fixture
def clinic(clinic_original, tmp_path):
    """20 patients with two photos each. One patient of each diagnosis is for test."""
    return Study.open(shutil.copytree(clinic_original.folder, tmp_path / "clinic"))
