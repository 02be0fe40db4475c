import os
import stat
from collections import Counter
from itertools import pairwise

import pytest

from tongue_core.errors import TongueMapError
from tongue_core.jobs.training import deal_folds, training_photos
from tongue_core.study import splits
from tongue_core.study.conditions import TEST_SIDE
from tongue_core.study.diagnoses import Basis, add_diagnosis
from tongue_core.study.models import Kind
from tongue_core.study.people import ensure_patient, ensure_reader
from tongue_core.study.photos import add_photo, select_photos
from tongue_core.study.splits import Side
from tongue_core.study.store import Study


def add_patients(study, numbers, diagnosis="normal", **columns):
    reader = ensure_reader(study, "Reader A")
    with study.transaction():
        for number in numbers:
            patient = ensure_patient(study, f"P{number}")
            photo = add_photo(study, f"{number}{columns}".encode(), "a.jpg", patient, (9, 9), columns=columns)
            add_diagnosis(study, photo, reader.id, diagnosis, Basis.CLINICAL)
    splits.place_new_patients(study)


def sides(study, split="default"):
    return {photo.patient: photo.side for photo in select_photos(study, split=split)}


def test_a_fifth_of_each_diagnosis_is_for_testing_and_nobody_moves_later(study):
    add_patients(study, range(40))
    add_patients(study, range(40, 50), "cancer")
    training_photos(study, Kind.SCREENING)
    before = sides(study)
    tested = Counter(photo.diagnosis for photo in select_photos(study, TEST_SIDE))
    assert tested == {"normal": 8, "cancer": 2}
    add_patients(study, range(30, 80), "benign", visit="later")
    assert before.items() <= sides(study).items()


def test_the_papers_split_and_a_hold_out_by_site_or_date(study):
    add_patients(study, range(80), site="North", seen="2024-05-01")
    add_patients(study, range(80, 100), site="South", seen="2025-02-01")
    splits.create_paper_split(study, "paper")
    assert Counter(sides(study, "paper").values()) == {"train": 63, "validation": 27, "test": 10}
    splits.create_hold_out(study, "site", "site", values=["south"])
    splits.create_hold_out(study, "date", "seen", since="2025-01-01")
    expected = {f"P{number}": Side.TEST if number >= 80 else Side.TRAIN for number in range(100)}
    assert sides(study, "site") == sides(study, "date") == expected
    with pytest.raises(TongueMapError, match="one side empty"):
        splits.create_hold_out(study, "nobody", "site", values=["East"])
    assert "nobody" not in splits.list_splits(study)


def test_patients_who_share_a_near_copy_share_a_fold(study):
    add_patients(study, range(30))
    photos = training_photos(study, Kind.SCREENING)
    for later, earlier in pairwise(photos[:6]):
        study.write("INSERT INTO near_copies VALUES (?, ?)", (later.id, earlier.id))
    lessons = deal_folds(study, photos, Kind.SCREENING)
    assert len({(lesson.fold, lesson.validation) for lesson in lessons[:6]}) == 1
    assert {lesson.fold for lesson in lessons} == set(range(5))


def test_a_patient_cannot_be_put_on_both_sides(study):
    splits.place(study, ensure_patient(study, "p7"), Side.TRAIN)
    with pytest.raises(TongueMapError, match="p7 would be in both train and test"):
        splits.place(study, ensure_patient(study, " P7 "), Side.TEST)


def test_what_is_not_a_usable_study_says_so_and_is_left_alone(study, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(TongueMapError, match="holds other things"):
        Study.create(tmp_path)
    with pytest.raises(TongueMapError, match="is not a study"):
        Study.open(tmp_path)
    study.write("PRAGMA user_version=99")
    with pytest.raises(TongueMapError, match="newer TongueMap"):
        Study.open(study.folder)
    (study.folder / "study.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(TongueMapError, match="restore it from a backup"):
        Study.open(study.folder)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits.")
def test_every_file_is_the_owners_alone(demo_original):
    with demo_original.transaction():
        paths = [demo_original.folder, *demo_original.folder.rglob("*")]
        assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
