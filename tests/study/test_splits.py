from collections import Counter

import pytest

from tongue_core.errors import TongueMapError
from tongue_core.study import splits
from tongue_core.study.diagnoses import Basis, add_diagnosis, set_classes
from tongue_core.study.models import Kind
from tongue_core.study.people import ensure_patient, ensure_reader
from tongue_core.study.photos import add_photo, select_photos
from tongue_core.study.splits import Dealing, Side
from tongue_core.study.stored_answers import mark_shown
from tongue_core.study.training_sets import deal_folds, training_photos


def add_photos(study, numbers, diagnosis=None, **columns):
    with study.transaction():
        data = {number: f"{number}{diagnosis}{columns}".encode() for number in numbers}
        photo_ids = [
            add_photo(
                study, data[number], "a.jpg", ensure_patient(study, f"P{number}"), (9, 9), columns=columns
            )
            for number in numbers
        ]
        if diagnosis:
            diagnose(study, photo_ids, diagnosis)
        splits.place_new_patients(study)
    return photo_ids


def diagnose(study, photo_ids, diagnosis):
    with study.transaction():
        for photo_id in photo_ids:
            add_diagnosis(study, photo_id, ensure_reader(study, "Reader A").id, diagnosis, Basis.CLINICAL)


def on(study, side, split="default"):
    return [photo for photo in select_photos(study, split=split) if photo.side is side]


def test_patients_who_are_diagnosed_after_their_import_are_dealt_within_their_diagnosis(study):
    photo_ids = add_photos(study, range(50))
    cancers = [photo.id for photo in on(study, Side.TRAIN)[:10]]
    diagnose(study, cancers, "cancer")
    diagnose(study, set(photo_ids) - set(cancers), "normal")
    training_photos(study, Kind.SCREENING)
    assert Counter(photo.diagnosis for photo in on(study, Side.TEST)) == {"cancer": 2, "normal": 8}
    assert splits.dealing_of(study, "default") == Dealing(50, 0, 0)


def test_a_side_is_fixed_once_a_model_or_a_shown_answer_depends_on_it(study):
    taught, shown, free = (
        add_photos(study, range(10), "normal"),
        *(add_photos(study, range(n, n + 10)) for n in (10, 20)),
    )
    training_photos(study, Kind.SCREENING)
    mark_shown(study, shown)
    fixed = splits.fixed_sides(study)
    assert len(fixed) == 20

    diagnose(study, [photo.id for photo in on(study, Side.TRAIN) if photo.id in taught + shown], "cancer")
    diagnose(study, free, "cancer")
    training_photos(study, Kind.SCREENING)
    assert fixed.items() <= splits.fixed_sides(study).items()
    assert sum(photo.diagnosis == "cancer" for photo in on(study, Side.TEST)) == 5
    assert splits.dealing_of(study, "default") == Dealing(12, 18, 0)


def test_a_table_overrides_a_provisional_side_and_no_other(study):
    add_photos(study, range(10))
    patient_id = on(study, Side.TRAIN)[0].patient_id
    splits.place(study, patient_id, Side.TEST)
    assert splits.fixed_sides(study) == {patient_id: Side.TEST}
    with pytest.raises(TongueMapError, match="both test and train"):
        splits.place(study, patient_id, Side.TRAIN)


@pytest.mark.parametrize(
    ("rule", "home", "away"),
    [({"values": ["south"]}, "North", "South"), ({"since": "2025-01-01"}, "2024-05-01", "2025-02-01")],
)
def test_a_photo_that_a_hold_out_names_is_never_trained_on(study, rule, home, away):
    at_home = add_photos(study, range(6), "normal", seen=home)
    add_photos(study, [6], "normal", seen=away)
    splits.create_hold_out(study, "away", "seen", **rule)
    add_photos(study, [0], "normal", seen=away)
    assert {photo.patient for photo in on(study, Side.TEST, "away")} == {"P0", "P6"}
    assert [photo.id for photo in training_photos(study, Kind.SCREENING, "away")] == at_home[1:]

    # A model has now seen P1, who can no longer be tested on.
    add_photos(study, [1], "normal", seen=away)
    assert [photo.id for photo in training_photos(study, Kind.SCREENING, "away")] == at_home[1:]
    assert {photo.patient for photo in on(study, Side.TEST, "away")} == {"P0", "P6"}


def test_a_patient_has_their_most_serious_diagnosis_in_splits_and_in_folds(study):
    set_classes(study, ["benign", "precancer", "normal"], ["precancer"])
    add_photos(study, range(0, 30), "benign")
    for diagnosis in ("precancer", "normal"):
        add_photos(study, range(0, 30, 5), diagnosis)
    assert Counter(splits.patient_diagnoses(study).values()) == {"benign": 24, "precancer": 6}
    photos = training_photos(study, Kind.SCREENING)
    dealt = zip(photos, deal_folds(study, photos, Kind.SCREENING), strict=True)
    assert sorted(one.fold for photo, one in dealt if photo.diagnosis == "precancer") == [0, 1, 2, 3, 4]
