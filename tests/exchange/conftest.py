import pytest

from tests.clinic import write_files, write_set
from tongue_core.exchange.import_choices import ImportChoices
from tongue_core.exchange.importing import import_files


@pytest.fixture
def clinic(study, tmp_path):
    """A study of six painted and diagnosed photos, with the marker in every name."""
    import_files(study, *write_set(tmp_path / "clinic"))
    return study


@pytest.fixture
def bring(study, tmp_path_factory):
    """Write these files and import their folder, or the `root` in it, with any `table` and `labels` there."""

    def bring_in(files, root="", table=None, labels=None, dry_run=False, **choices):
        folder = write_files(tmp_path_factory.mktemp("in"), files)
        table, labels = (None if name is None else folder / name for name in (table, labels))
        return import_files(study, folder / root, table, labels, ImportChoices(**choices), dry_run=dry_run)

    return bring_in
