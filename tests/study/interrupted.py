"""Works on studies until killed or until the disk fills: `interrupted.py WORK FILES STUDY...`.

Each study is named MOMENT-BYTES and gets a process of its own, whose exit code is printed. A moment
counts the calls that reach the database or the disk. `STUDY.out` lists each stroke once it is saved.
"""

import multiprocessing
import resource
import sys
import threading
import types
from pathlib import Path

import numpy as np
import psutil

from tongue_core.domain.answers import Parameters, RegionAnswer, Trained
from tongue_core.domain.classes import Label
from tongue_core.domain.strokes import Action, Entry
from tongue_core.errors import TongueMapError
from tongue_core.exchange.importing import import_files
from tongue_core.jobs import training
from tongue_core.study import labelling, readings
from tongue_core.study.people import ensure_reader
from tongue_core.study.store import Study

CALLS = {"execute", "executemany", "write", "fsync", "replace", "close"}


def importing(study, files):
    import_files(study, files / "photos", files / "photos.csv", files / "labels")


def saving(study, _files):
    reading = readings.Reading(1, ensure_reader(study, "Reader A").id)
    for number in range(12):
        stroke = Entry(Action.BRUSH, Label.NORMAL, tuple((number, y / 4) for y in range(200)), 5)
        labelling.save_edits(study, reading, [labelling.Edit(stroke)])
        print(stroke.uid, flush=True)
        if number % 4 == 3:
            readings.finish(study, reading)


def train_without_a_network(examples, cache, **_options):
    """Stands in for the arithmetic. All that training reads and writes is real."""
    features = [
        cache.get(one.picture.key, "features", lambda one=one: one.picture.load(64)) for one in examples
    ]
    answer = RegionAnswer(np.ones((16, 24, 3)) / 3, np.ones((8, 8, 3)) / 3)
    return Trained(
        Parameters({"head": np.mean(features, axis=0)}, {}), {one.picture.key: answer for one in examples}
    )


def training_(study, _files):
    training.method_module = lambda *_: types.SimpleNamespace(train=train_without_a_network)
    training.train(study, "regions", "model")


def work_on(work, folder, files):
    moment, largest_file = map(int, folder.name.split("-"))
    sys.stdout = folder.with_suffix(".out").open("w")
    calls, kill = 0, psutil.Process().kill
    timer = threading.Timer(0.0003, kill)

    def count(_frame, event, function):
        nonlocal calls
        if event == "c_call" and function.__name__ in CALLS:
            calls += 1
            if calls == moment and moment % 2:
                kill()
            elif calls == moment:
                # From another thread, it lands inside the call as often as not.
                timer.start()

    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.setprofile(count)
    try:
        {"import": importing, "save": saving, "train": training_}[work](Study.open(folder), Path(files))
    except (TongueMapError, OSError):
        sys.exit(3)
    sys.setprofile(None)
    if timer.is_alive():
        timer.join()
    print(calls, file=sys.stderr, flush=True)


if __name__ == "__main__":
    for study_folder in sys.argv[3:]:
        arguments = (sys.argv[1], Path(study_folder), sys.argv[2])
        process = multiprocessing.get_context("fork").Process(target=work_on, args=arguments)
        process.start()
        process.join()
        print(process.exitcode, flush=True)
