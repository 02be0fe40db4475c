from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.arrays import resize, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import mask_to_dots
from tongue_core.domain.examples import Picture, RegionExample
from tongue_core.domain.progress import silent
from tongue_core.errors import TongueMapError
from tongue_core.jobs import training
from tongue_core.jobs.predicting import load_model
from tongue_core.methods import finder
from tongue_core.methods.encoded_photos import EncodedPhoto
from tongue_core.methods.finder import Finder, has_lesion
from tongue_core.methods.finder.findings import FOR_SMALL_LESIONS
from tongue_core.methods.finder.head import Head
from tongue_core.methods.likeness import evened_out, influence, likeness
from tongue_core.methods.regions import blending, dense, ridge
from tongue_core.methods.regions.labelled_photos import LabelledPhoto
from tongue_core.methods.regions.views import training_views
from tongue_core.metrics.regions import overlap
from tongue_core.networks import features
from tongue_core.networks.features import SIDE, SIZE
from tongue_core.runtime.cache import NO_CACHE
from tongue_core.study.models import Kind, get_model


@pytest.fixture(scope="module")
def examples(demo_original):
    photos = training.training_photos(demo_original, Kind.REGIONS)[:8]
    return training.make_examples(
        demo_original, Kind.REGIONS, photos, training.assign_folds(demo_original, photos, Kind.REGIONS)
    )


def relabelled(example, old, new):
    mask = example.load_labels()
    return replace(example, load_labels=np.where(mask == old, np.uint8(new), mask).copy, labels_key="")


def test_ridge_from_sums_equals_scikit_learn():
    random = np.random.default_rng(0)
    features, weights = random.normal(3, [1, 2, 5, 9], (6000, 4)), random.random(6000)
    targets = features @ random.normal(size=(4, 2)) + random.normal(size=(6000, 2))
    parts = [ridge.Sums(4, 2), ridge.Sums(4, 2)]
    for number, rows in enumerate(np.split(np.arange(6000), 6)):
        parts[number == 0].add(features[rows], targets[rows], weights[rows])
    scaled = features / np.sqrt(np.cov(features.T, aweights=weights, bias=True).diagonal())
    expected = Ridge(0.1 * weights.sum()).fit(scaled, targets, weights).predict(scaled)
    assert ridge.apply(ridge.solve(parts, 0.1), features) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("turn", [0, 1])
def test_a_new_lesion_is_found_where_it_is(demo_original, turn):
    pixels, mask = (np.rot90(array, turn).copy() for array in synthetic_tongue(500, "cancer"))
    model = load_model(demo_original, get_model(demo_original, "demo regions"))
    prediction = model.predict(Picture.of(pixels), NO_CACHE)
    assert overlap(mask_to_dots(mask), prediction.dots, Label.ABNORMAL).iou > 0.7
    assert overlap(mask, prediction.pixels(*mask.shape), Label.ABNORMAL).iou > 0.7


def test_a_photos_own_labels_never_reach_its_out_of_fold_scores(demo_original, examples):
    changed = [relabelled(examples[0], Label.NORMAL, Label.OTHER), *examples[1:]]
    trained = dense.train(changed, cache=demo_original.cache, progress=silent, seed=0)
    answer = out_of_fold(trained, changed, changed[0], demo_original)
    assert overlap(mask_to_dots(examples[0].load_labels()), answer.dots, Label.NORMAL).iou > 0.85


def test_an_unsure_photo_teaches_nothing(demo_original, examples):
    unsure = replace(
        examples[-1], load_labels=lambda: np.full((480, 600), Label.UNSURE, np.uint8), labels_key=""
    )
    plain, with_unsure = (
        answer_of(fit(given, demo_original), "cancer")[0]
        for given in (examples[:-1], [*examples[:-1], unsure])
    )
    assert plain.dot_probabilities == pytest.approx(with_unsure.dot_probabilities, abs=0.02)


def test_a_model_that_would_call_everything_normal_is_refused(examples):
    healthy = [relabelled(example, Label.ABNORMAL, Label.NORMAL) for example in examples]
    with pytest.raises(TongueMapError, match=r"abnormal \(blue\) paint"):
        dense.train(healthy, cache=NO_CACHE, progress=silent, seed=0)


def fit(examples, study):
    return dense.train(examples, cache=study.cache, progress=silent, seed=0)


def out_of_fold(trained, examples, example, study):
    model = dense.held_out(trained.parameters, examples, example.fold, study.cache)
    return model.predict(example.picture, study.cache)


def answer_of(trained, diagnosis, seed=500):
    pixels, mask = synthetic_tongue(seed, diagnosis)
    return dense.load(trained.parameters).predict(Picture.of(pixels), NO_CACHE), mask


def boxed(example):
    abnormal = example.load_labels() == Label.ABNORMAL
    mask, boxes = np.zeros(abnormal.shape, np.uint8), ()
    if abnormal.any():
        x, y, width, height = cv2.boundingRect(abnormal.view(np.uint8))
        mask[y : y + height, x : x + width], boxes = Label.ABNORMAL, ((x, y, x + width, y + height),)
    return replace(example, load_labels=mask.copy, boxes=boxes, labels_key="")


def test_a_box_teaches_its_middle_and_not_its_corners():
    mask = np.zeros((100, 200), np.uint8)
    mask[20:60, 40:120] = Label.ABNORMAL
    example = RegionExample(Picture.of(np.zeros((100, 200, 3))), 0, 0, False, mask.copy, ((40, 20, 120, 60),))
    labels = resize_mask(LabelledPhoto(example, NO_CACHE).labels, 100, 200)
    assert [labels[40, 80], labels[22, 42], labels[10, 80]] == [Label.ABNORMAL, Label.UNSURE, Label.OTHER]


def test_boxes_alone_find_a_lesion_and_give_no_share_of_the_tongue(demo_original, examples):
    trained = fit([boxed(example) for example in examples], demo_original)
    answer, mask = answer_of(trained, "cancer")
    assert overlap(mask, answer.pixels(*mask.shape), Label.ABNORMAL).iou > 0.6
    assert answer.abnormal_share is None and Label.NORMAL not in answer.dots
    assert not has_lesion(answer_of(trained, "normal")[0])


def test_photos_without_green_do_not_teach_that_the_tongue_is_other(demo_original, examples):
    mixed = examples[:3] + [relabelled(example, Label.NORMAL, Label.OTHER) for example in examples[3:]]
    answer, mask = answer_of(fit(mixed, demo_original), "normal")
    assert overlap(mask_to_dots(mask), answer.dots, Label.NORMAL).iou > 0.85


def test_the_finders_healthy_mucosa_is_added_only_to_mouths_with_few_healthy_photos(
    demo_original, examples, monkeypatch
):
    def used(given):
        return "ships with the built-in finder" in " ".join(
            fit(given, demo_original).parameters.settings["description"]
        )

    ill = [example for example in examples if Label.ABNORMAL in example.load_labels()]
    assert not used(ill)
    monkeypatch.setattr(Finder, "knows", lambda *_: True)
    assert used(ill)
    assert not used([*ill[:3], *(relabelled(example, Label.ABNORMAL, Label.NORMAL) for example in ill[3:])])


def test_an_out_of_fold_answer_is_checked_like_any_other(demo_original, examples):
    dark = replace(examples[0], picture=Picture.of(examples[0].picture.load(None) // 10, "dark"))
    given = [dark, *examples[1:]]
    trained = fit(given, demo_original)
    assert "dark" in out_of_fold(trained, given, dark, demo_original).reason
    assert not out_of_fold(trained, given, examples[1], demo_original).reason


def test_patches_borrow_from_those_that_look_like_them():
    looks = np.repeat(np.eye(3, dtype=np.float32), 10, axis=0)
    scores = np.float32([1] * 9 + [0] * 21)[:, None]
    evened = evened_out(scores, influence(likeness(looks)))[:, 0]
    assert evened[9] == pytest.approx(0.47, abs=0.02)
    assert evened[:9].min() > 0.9 and evened[10:].max() < 0.01


@pytest.mark.parametrize("key", "abdg")
def test_each_training_view_keeps_its_labels_on_its_pixels(monkeypatch, key):
    def brightness(view):
        patches = resize(view, SIDE, SIDE).reshape(1, -1, 3)
        return np.concatenate([patches[:, :1], patches], axis=1)

    monkeypatch.setattr(features, "tokens_of", brightness)
    mask = np.ones((SIZE, SIZE), np.uint8)
    mask[28:84, 56:168] = Label.ABNORMAL
    picture = Picture.of(np.dstack([(mask == Label.ABNORMAL) * np.uint8(255)] * 3), key)
    views = [view for view in training_views(picture, mask) if not view.close]
    assert len(views) == 3
    for view in views:
        assert np.array_equal(view.patches(NO_CACHE)[:, 0] > 50, view.shares[:, Label.ABNORMAL] > 0.5)


def test_a_saved_model_keeps_the_finder_that_it_was_blended_with(demo_original, examples, monkeypatch):
    monkeypatch.setattr(blending, "FINDER_SHARES", (0.5,))
    parameters, today = fit(examples, demo_original).parameters, finder.load()
    blind = replace(today, head=replace(today.head, scoring=0 * today.head.scoring))
    encoded = EncodedPhoto.at(examples[0].picture, demo_original.cache)
    kept, later = (dense.load(parameters, one).locator.head.scores(encoded) for one in (today, blind))
    own = encoded.scores(parameters.arrays["head"])
    assert np.array_equal(kept, later)
    assert kept[..., 1:] == pytest.approx((own + today.maps(encoded))[..., 1:] / 2, abs=1e-4)


def test_a_finder_that_cannot_see_a_studys_lesions_does_not_drown_them(demo_original, examples, monkeypatch):
    # By chance, more of such a finder can give a slightly better outline.
    monkeypatch.setattr(blending, "_overlaps", lambda extents, _: np.linspace(0.7, 0.71, extents.shape[-1]))
    monkeypatch.setattr(Head, "lesion_scores", lambda *_: np.zeros((SIDE, SIDE, 2), np.float32))
    blind = replace(finder.load(), least_score=2.0)  # Its scores are cached under a tag of their own.
    cache = demo_original.cache
    trained = dense.train(examples, cache=cache, progress=silent, seed=0, finder=blind)
    locator = dense.load(trained.parameters, blind).locator
    for example in examples:
        answer = locator.predict(EncodedPhoto.at(example.picture, cache), example.picture, cache)
        assert has_lesion(answer) == (Label.ABNORMAL in example.load_labels())


@pytest.mark.parametrize(("side", "small"), [(20, True), (200, False)])
def test_a_study_of_small_lesions_follows_weaker_signs(demo_original, examples, side, small):
    def with_one_lesion(example):
        mask = np.minimum(example.load_labels(), Label.NORMAL).astype(np.uint8)
        mask[200 : 200 + side, 200 : 200 + side] = Label.ABNORMAL
        return replace(example, load_labels=mask.copy, labels_key="")

    model = dense.load(fit([with_one_lesion(one) for one in examples[:3]], demo_original).parameters)
    assert (model.locator.search == FOR_SMALL_LESIONS) == small
