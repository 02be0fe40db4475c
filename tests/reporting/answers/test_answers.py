"""What is said, drawn and written for an answer. The answers are made up, so no network runs."""

import csv
import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import tongue_core as tm
from tongue_core.domain.answers import RegionAnswer, ScreeningAnswer
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import map_to_dots
from tongue_core.domain.encoding import encode_png
from tongue_core.domain.examples import Picture
from tongue_core.domain.lesions import FoundLesion
from tongue_core.domain.photo_faults import NO_MOUTH, SHAKEN
from tongue_core.jobs import predicting
from tongue_core.jobs.predicting import FINDER
from tongue_core.reporting.answers.answer_files import predict_files
from tongue_core.reporting.answers.answer_summaries import (
    grad_cam_choices,
    possible_classes,
    summarise_answer,
    unassessed,
    urgency_csv,
)
from tongue_core.reporting.answers.lesion_marks import LINE_COLOUR, draw_lesions, lesion_marks
from tongue_core.reporting.answers.photo_answers import PhotoAnswer
from tongue_core.runtime.version import VERSION

SHAPE = (320, 480)
DRAWN_HEIGHT = 600
PHOTO = np.full((*SHAPE, 3), (200, 120, 120), np.uint8)
CLASSES = ("cancer", "precancer", "benign", "normal")
TRAINED = SimpleNamespace(
    name="trained", settings={"referable": CLASSES[:2], "refers_everyone": None, "unseen_classes": []}
)


def square(x, y, side, **more):
    return FoundLesion(((x, y), (x + side, y), (x + side, y + side), (x, y + side)), 0.8, **more)


LARGE, BETWEEN_DOTS, FAINT = square(100, 100, 80), square(296, 196, 8), square(300, 40, 60, faint=True)


def regions(*lesions, rest=Label.NORMAL, **more):
    labels = np.full(SHAPE, rest, np.uint8)
    for lesion in lesions:
        if not lesion.faint:
            cv2.fillPoly(labels, [np.array(lesion.outline)], Label.ABNORMAL)
    shares = np.eye(3, dtype=np.float32)[labels]
    return RegionAnswer(map_to_dots(shares, *SHAPE), shares, lesions=lesions, **more)


def screening(shares, *lesions, **more):
    score = sum(shares[:2])
    return ScreeningAnswer(
        dict(zip(CLASSES, shares, strict=True)),
        score,
        score > 0.2,
        lesions=lesions,
        healthy=("normal",),
        **more,
    )


def shown(raw, model=FINDER):
    return PhotoAnswer("a.png", model, raw, Picture.of(PHOTO))


@pytest.fixture
def finder_says(monkeypatch):
    def say(answer):
        monkeypatch.setattr(predicting, "_loaded_finder", lambda: SimpleNamespace(predict=lambda *_: answer))

    return say


@pytest.mark.parametrize(
    ("lesions", "sentence", "refer"),
    [
        ((LARGE, BETWEEN_DOTS), "Refer. 2 lesions were found.", True),
        ((BETWEEN_DOTS, FAINT), "Refer. 1 lesion was found. Look at 1 faint finding yourself.", True),
        ((FAINT,), "No clear lesion was found. Look at 1 faint finding yourself.", False),
        ((), "No lesion was found. That does not show that the mouth is healthy.", False),
    ],
)
def test_the_finder_says_whether_it_found_a_lesion_and_never_normal(lesions, sentence, refer):
    answer = shown(regions(*lesions))
    assert (str(answer), answer.refer, answer.to_json()["refer"]) == (sentence, refer, refer)


def test_a_share_is_given_only_where_normal_mucosa_was_learned_and_seen():
    assert str(shown(regions(LARGE), TRAINED)) == "1 lesion was found. Abnormal dots cover 4% of the mucosa."
    for raw in (regions(LARGE, knows_normal=False), regions(LARGE, rest=Label.OTHER)):
        assert str(shown(raw, TRAINED)) == "1 lesion was found."
        assert shown(raw, TRAINED).to_json()["abnormal_share"] is None


def test_green_dots_under_an_outline_are_said_not_to_count():
    for raw in (regions(BETWEEN_DOTS), replace(regions(), lesions=(LARGE,))):
        assert shown(raw, TRAINED).refer and "go by the outline" in str(shown(raw, TRAINED))


@given(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), st.booleans())
def test_nothing_says_normal_over_a_found_lesion(weights, unexplained):
    raw = screening([weight / sum(weights) for weight in weights], LARGE, unexplained=unexplained)
    printed = [str(summarise_answer(raw, TRAINED)), *possible_classes(raw), *grad_cam_choices(raw, TRAINED)]
    assert "normal" not in " ".join([*printed, shown(raw, TRAINED).to_json()["top_class"]]).lower()
    assert "lesion was found" in printed[0]


@pytest.mark.parametrize(
    ("raw", "first"),
    [
        (screening([0.1, 0.2, 0.1, 0.6]), "precancer"),
        (screening([0.05, 0.05, 0.2, 0.7], LARGE, unexplained=True), "lesion"),
        (screening([0.05, 0.05, 0.7, 0.2], LARGE), "benign"),
        (screening([0.05, 0.05, 0.2, 0.7], FAINT), "normal"),
    ],
)
def test_grad_cam_opens_on_the_reason_for_referral(raw, first):
    assert grad_cam_choices(raw, TRAINED)[0] == first


def test_the_list_puts_the_unassessed_first_and_any_referral_before_a_higher_score():
    answers = {
        "=low": screening([0.1, 0, 0, 0.9]),
        "faint": screening([0.05, 0, 0, 0.95], FAINT),
        "lesion": screening([0.01, 0, 0, 0.99], LARGE, unexplained=True),
        "high": screening([0.9, 0, 0, 0.1]),
        "dark": screening([0, 0, 0, 1], reason="Dark."),
    }
    photos = [(name, summarise_answer(raw, TRAINED)) for name, raw in answers.items()]
    table = urgency_csv([*photos, ("cut", unassessed("Unreadable."))]).decode("utf-8-sig")
    header, *rows = csv.reader(table.splitlines())
    assert header == [
        "Photo",
        "Decision",
        *(f"P({name})" for name in CLASSES),
        "Reason",
        "Looks like (not a diagnosis)",
    ]
    assert [row[:3] for row in rows] == [
        ["dark", "Cannot assess", ""],
        ["cut", "Cannot assess", ""],
        ["high", "Refer", "0.9"],
        ["lesion", "Refer", "0.01"],
        ["faint", "No referral", "0.05"],
        ["'=low", "No referral", "0.1"],
    ]
    assert rows[3][-2] == "A lesion was found that the model cannot account for."


def test_a_lesion_between_dots_is_ringed_and_a_faint_one_is_dashed():
    assert [len(list(lesion_marks([lesion], SHAPE))) for lesion in (LARGE, BETWEEN_DOTS)] == [1, 2]

    def line(lesion):
        """Drawn on a copy of half the size, and measured in the photo's own pixels."""
        drawn = draw_lesions(PHOTO[::2, ::2], [lesion], SHAPE).astype(int)
        return np.argwhere(np.abs(drawn - LINE_COLOUR).max(axis=2) < 110)[:, ::-1] * 2

    assert np.abs(np.abs(line(LARGE) - 140).max(axis=1) - 40).max() <= 2
    assert np.linalg.norm(line(BETWEEN_DOTS) - (300, 200), axis=1).max() > 15
    assert 0.3 < len(line(square(100, 100, 80, faint=True))) / len(line(LARGE)) < 0.8


def test_the_picture_holds_the_layers_that_were_asked_for():
    answer = shown(regions(LARGE))
    assert (answer.draw(dots=False, lesions=False)[:DRAWN_HEIGHT] == PHOTO[0, 0]).all()
    inside = answer.draw(dots=False, pixels=True)[230:300, 230:300].mean(axis=(0, 1))
    assert inside[2] > inside[0]


def test_a_photo_of_no_mouth_shows_no_findings_and_is_referred():
    answer = shown(regions(LARGE, reason=NO_MOUTH))
    assert (str(answer), answer.refer) == (f"Cannot assess. {NO_MOUTH}", True)
    assert (answer.lesions, answer.dots, len(answer.to_frame())) == ((), None, 0)
    assert (answer.draw()[:DRAWN_HEIGHT] == PHOTO[0, 0]).all()
    assert "lesions" not in answer.to_json()
    assert len(answer.to_json(force=True)["lesions"]) == 1


@pytest.mark.parametrize("raw", [regions(LARGE, FAINT), screening([0, 0, 1, 0], LARGE, FAINT)])
def test_a_poor_photo_shows_its_lesion_with_the_advice_and_is_never_cleared(raw):
    answer = shown(replace(raw, reason=SHAKEN), TRAINED)
    assert (str(answer), answer.refer) == (f"Refer. 1 lesion was found. {SHAKEN}", True)
    assert (answer.lesions, answer.dots, answer.probabilities) == ((LARGE,), None, {})
    assert (answer.draw()[:DRAWN_HEIGHT] != PHOTO[0, 0]).any()
    fields = answer.to_json()
    assert (fields["assessable"], fields["reason"], len(fields["lesions"])) == (False, SHAKEN, 1)
    assert not {"dots", "probabilities"} & fields.keys()
    faint = shown(replace(raw, reason=SHAKEN, lesions=(FAINT,)), TRAINED)
    assert (str(faint), faint.refer, faint.faint_lesions) == (f"Cannot assess. {SHAKEN}", True, ())
    assert answer.summary.urgency > faint.summary.urgency


def test_a_notebook_gets_a_sentence_a_table_and_a_figure(study, finder_says, tmp_path):
    finder_says(regions(LARGE, FAINT))
    (tmp_path / "new.png").write_bytes(encode_png(PHOTO))
    answer = tm.predict(study, "Finder", str(tmp_path / "new.png"))
    assert repr(answer) == str(tm.predict(study, "finder", PHOTO))
    assert (answer.lesions, answer.faint_lesions, answer.dots.shape) == ((LARGE,), (FAINT,), (16, 24))
    assert answer.to_frame().iloc[0].tolist() == ["new.png", 1, 0.8, False, 100, 100, 180, 180]
    assert np.array_equal(answer.plot().axes[0].images[0].get_array(), answer.draw())
    for photo, cause in ((tmp_path / "none.jpg", "none.jpg"), (tmp_path, "read"), (PHOTO / 255, "uint8")):
        with pytest.raises(tm.TongueMapError, match=cause):
            tm.predict(study, "finder", photo)


def test_predict_writes_lesions_and_labels_at_the_photos_size(study, finder_says, tmp_path):
    finder_says(regions(LARGE, FAINT))
    photos, out = tmp_path / "photos", tmp_path / "photos" / "answers"
    photos.mkdir()
    for number in range(5):
        (photos / f"{number}.png").write_bytes(encode_png(PHOTO + number))
    for _ in range(2):  # The second run must not take the first's pictures for photos.
        listed = [path.stem for path, _ in predict_files(study, "finder", [photos], out)]
        assert listed == list("01234")
    fields = json.loads((out / "3.json").read_text())
    assert fields["lesions"] == [{"outline": [[100, 100], [180, 100], [180, 180], [100, 180]], "score": 0.8}]
    assert len(fields["faint_lesions"]) == 1
    labels = np.asarray(Image.open(out / "3_labels.png").convert("RGB"))
    assert labels.shape == PHOTO.shape
    assert (labels[140, 140].tolist(), labels[70, 330].tolist()) == ([0, 0, 255], [0, 255, 0])


def test_the_finder_takes_a_path_bytes_or_an_array_with_no_study(study, finder_says, tmp_path):
    finder_says(regions(LARGE))
    (tmp_path / "new.png").write_bytes(data := encode_png(PHOTO))
    fields = tm.predict(study, "finder", data).to_json()
    assert (fields["model"], fields["version"], len(fields["lesions"])) == ("finder", VERSION, 1)
    assert [tm.find_lesions(one).to_json() for one in (tmp_path / "new.png", data, PHOTO)] == [fields] * 3
    with pytest.raises(tm.TongueMapError, match="The photo"):
        tm.find_lesions(b"not a photo")


def test_photos_of_one_name_keep_their_folders(study, finder_says, tmp_path):
    finder_says(regions())
    photos, out = [tmp_path / "P1" / "may" / "image.png", tmp_path / "P2" / "image.png"], tmp_path / "out"
    for photo, height in zip(photos, (100, 200), strict=True):
        photo.parent.mkdir(parents=True)
        photo.write_bytes(encode_png(PHOTO[:height]))
    assert len(list(predict_files(study, "finder", [*photos, tmp_path / "P2"], out))) == 2
    assert [Image.open(out / one / "image_labels.png").height for one in ("P1/may", "P2")] == [100, 200]


def test_labels_are_never_green_over_a_lesion_that_the_finder_added():
    labels = shown(replace(regions(), lesions=(LARGE, FAINT)), TRAINED).labels()
    assert (labels[140, 140], labels[70, 330]) == (Label.ABNORMAL, Label.NORMAL)


def test_a_users_own_labels_are_never_replaced(study, finder_says, tmp_path):
    finder_says(regions(reason="It is blurred."))
    for name in ("a.png", "a_labels.png"):
        (tmp_path / name).write_bytes(encode_png(PHOTO))
    out = tmp_path / "out"
    with pytest.raises(tm.TongueMapError, match="both be saved as a_labels"):
        list(predict_files(study, "finder", [tmp_path / "a.png", tmp_path / "a_labels.png"], out))
    list(predict_files(study, "finder", [tmp_path / "a.png"], out))
    (out / "a_labels.png").write_bytes(b"painted by hand")
    with pytest.raises(tm.TongueMapError, match="would be replaced"):
        list(predict_files(study, "finder", [tmp_path / "a.png"], out, force=True))
