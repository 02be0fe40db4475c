import shutil

import pytest
from hypothesis import settings

from tongue_core.demo.study import add_synthetic_photos, build_demo
from tongue_core.study.store import Study

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test touches the user's preferences or studies."""
    monkeypatch.setenv("TONGUEMAP_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def study(tmp_path):
    """An empty study."""
    return Study.create(tmp_path / "study")


@pytest.fixture(scope="session")
def labelled_original(tmp_path_factory):
    original = Study.create(tmp_path_factory.mktemp("labelled") / "study")
    add_synthetic_photos(original, 16, painted=12)
    return original


@pytest.fixture
def labelled_study(labelled_original, tmp_path):
    """16 diagnosed photos of 16 patients, the first 12 painted, and no model."""
    return Study.open(shutil.copytree(labelled_original.folder, tmp_path / "labelled"))


@pytest.fixture(scope="session")
def demo_original(tmp_path_factory):
    original = Study.create(tmp_path_factory.mktemp("demo") / "study")
    build_demo(original)
    return original


@pytest.fixture
def demo_study(demo_original, tmp_path):
    """The demo study, with the models `demo regions` and `demo screening`. Each test gets a copy."""
    folder = shutil.copytree(demo_original.folder, tmp_path / "demo")
    yield Study.open(folder)
    shutil.rmtree(folder / "cache", ignore_errors=True)
