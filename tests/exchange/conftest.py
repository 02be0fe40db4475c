import pytest

from tests.clinic import write_set
from tongue_core.exchange.importing import import_files


@pytest.fixture
def clinic(study, tmp_path):
    """A study of six painted and diagnosed photos, with the marker in every name."""
    import_files(study, *write_set(tmp_path / "clinic"))
    return study
