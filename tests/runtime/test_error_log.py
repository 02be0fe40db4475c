import os

import pytest

from tongue_core.cli import main
from tongue_core.errors import TongueMapError
from tongue_core.runtime import error_log
from tongue_core.runtime.error_log import explain, log_path
from tongue_core.study.store import Study


def look_up(patient):
    try:
        return {}[patient]
    except KeyError as error:
        raise ValueError(f"No {patient}") from error


def failure():
    with pytest.raises(ValueError) as raised:
        look_up("MÜLLER-1")
    return raised.value


def test_an_unexpected_error_is_logged_with_its_place_and_without_its_message():
    sentence = explain(failure())
    logged = log_path().read_text(encoding="utf-8")
    assert str(log_path()) in sentence
    assert all(part in logged for part in ("ValueError", "KeyError", "test_error_log.py:", "in look_up"))
    assert "LLER" not in logged + sentence
    assert os.name == "nt" or log_path().stat().st_mode & 0o077 == 0


def test_expected_failures_are_told_and_not_logged():
    assert explain(TongueMapError("Name it.")) == "Name it."
    assert "No space" in explain(OSError(28, "No space left on device"))
    assert not log_path().exists()


def test_a_missing_cpp_runtime_is_named():
    assert "Visual C++" in explain(ImportError("DLL load failed while importing _pyopenvino"))


def test_the_log_is_capped(monkeypatch):
    monkeypatch.setattr(error_log, "CAP_BYTES", 1000)
    for _ in range(50):
        explain(failure())
    assert sum(path.stat().st_size for path in log_path().parent.iterdir()) < 3000


def test_a_log_that_cannot_be_written_hides_nothing():
    log_path().mkdir()
    assert "ValueError" in explain(failure())


def test_a_command_ends_with_the_sentence(monkeypatch, tmp_path):
    monkeypatch.setattr(Study, "create", look_up)
    with pytest.raises(SystemExit, match="unexpected error"):
        main(["app", str(tmp_path)])
    assert "in look_up" in log_path().read_text(encoding="utf-8")
