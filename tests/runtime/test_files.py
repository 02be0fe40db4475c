from pathlib import Path

from tongue_core.runtime.files import write_atomically


def test_a_file_that_is_held_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def as_on_windows(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_atomically(tmp_path / "job.json", b"done")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"done"]
