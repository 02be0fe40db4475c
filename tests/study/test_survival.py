"""Killed processes, a full disk, and many writers at once."""

import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.clinic import labels, truths, write_set
from tongue_core.domain.classes import Label
from tongue_core.domain.strokes import Action, Entry
from tongue_core.exchange.importing import import_files
from tongue_core.jobs.training import training_job
from tongue_core.runtime.processes import child_environment
from tongue_core.study import background, labelling, models, readings, stored_answers
from tongue_core.study.checking import check_study
from tongue_core.study.people import ensure_reader
from tongue_core.study.photos import select_photos
from tongue_core.study.store import Study

posix = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for a full disk needs POSIX.")


class Trial:
    """One kind of work, tried again and again on fresh copies of a study."""

    def __init__(self, work, folder):
        self.work, self.folder = work, folder
        self.paths = write_set(folder / "in")
        self.original = Study.create(folder / "original")
        if work != "import":
            import_files(self.original, *self.paths)

    def run(self, *names):
        """The exit code for each MOMENT-BYTES, and what was written to standard error."""
        copies = [shutil.copytree(self.original.folder, self.folder / name) for name in names]
        command = [sys.executable, Path(__file__).with_name("interrupted.py"), self.work, self.folder / "in"]
        ended = subprocess.run([*command, *copies], capture_output=True, text=True, env=child_environment())
        for copy in copies:
            self.check(Study.open(copy), copy.with_suffix(".out").read_text().split())
        return [int(code) for code in ended.stdout.split()], ended.stderr

    def check(self, study, shown_as_saved):
        assert check_study(study) == []
        assert set(shown_as_saved) <= {uid for (uid,) in study.rows("SELECT uid FROM log")}
        assert all(photo.revision_id and photo.diagnosis for photo in select_photos(study))
        for model in models.list_models(study):
            answered = stored_answers.answered_photo_ids(study, model, out_of_fold=True)
            assert len(models.lessons_of(study, model)) == len(answered) == 4
        if self.work == "import":
            import_files(study, *self.paths)
            assert np.array_equal(truths(study), [labels(n) for n in range(6)])
            assert study.value("SELECT count(*) FROM revisions") == 6


@posix
@pytest.mark.parametrize(("work", "kills"), [("import", 18), ("save", 18), ("train", 14)])
def test_a_study_survives_being_killed_at_any_moment(tmp_path, work, kills):
    trial = Trial(work, tmp_path)
    calls = int(trial.run("0-0")[1].split()[-1])
    codes, _ = trial.run(*(f"{moment}-0" for moment in random.Random(0).sample(range(1, calls - 10), kills)))
    assert codes == [-9] * kills


@posix
@pytest.mark.parametrize("work", ["import", "save", "train"])
def test_a_study_survives_a_full_disk(tmp_path, work):
    trial = Trial(work, tmp_path)
    ends, _ = trial.run("0-2000", "0-40000", "0-250000")
    assert ends[:2] == [3, 3] and ends[2] in (0, 3)


def test_four_readers_lose_nothing_during_a_training_job(labelled_study):
    job = background.start(labelled_study, "Training", "train", training_job, kind="regions", name="model")

    def read_until_it_ends(name):
        reading, saved = readings.Reading(1, ensure_reader(labelled_study, name).id), []
        while background.get_job(labelled_study, job.id).state is background.State.RUNNING:
            stroke = Entry(Action.BRUSH, Label.NORMAL, ((len(saved) % 500, 9),), 5)
            labelling.save_edits(labelled_study, reading, [labelling.Edit(stroke)])
            saved.append(stroke.uid)
            if len(saved) % 20 == 0:
                readings.finish(labelled_study, reading)
            time.sleep(0.2)
        return reading, saved

    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(read_until_it_ends, [f"Reader {letter}" for letter in "ABCD"]))
    assert background.get_job(labelled_study, job.id).state is background.State.DONE
    for reading, saved in done:
        assert saved and [entry.uid for entry in readings.load_log(labelled_study, reading)] == saved
    assert check_study(labelled_study) == []
