from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.arrays import resize
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import mask_to_dots
from tongue_core.domain.examples import Picture
from tongue_core.domain.progress import silent
from tongue_core.errors import TongueMapError
from tongue_core.jobs import training
from tongue_core.jobs.predicting import load_model
from tongue_core.methods.regions import dense, ridge
from tongue_core.methods.regions.likeness import evened_out, likeness
from tongue_core.methods.regions.patches import class_shares
from tongue_core.methods.regions.readout import Readout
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
        demo_original, Kind.REGIONS, photos, training.deal_folds(demo_original, photos, Kind.REGIONS)
    )


def relabelled(example, old, new):
    mask = example.load_labels()
    return replace(example, load_labels=np.where(mask == old, np.uint8(new), mask).copy)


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
    answer = trained.out_of_fold[examples[0].picture.key]
    assert overlap(mask_to_dots(examples[0].load_labels()), answer.dots, Label.NORMAL).iou > 0.85


def test_an_unsure_photo_teaches_nothing(demo_original, examples):
    unsure = replace(examples[-1], load_labels=lambda: np.full((480, 600), Label.UNSURE, np.uint8))
    heads = [
        dense.train(given, cache=demo_original.cache, progress=silent, seed=0).parameters.arrays["head"]
        for given in (examples[:-1], [*examples[:-1], unsure])
    ]
    assert heads[0] == pytest.approx(heads[1], abs=2e-3)


def test_a_model_that_would_call_everything_normal_is_refused(examples):
    healthy = [relabelled(example, Label.ABNORMAL, Label.NORMAL) for example in examples]
    with pytest.raises(TongueMapError, match=r"abnormal \(blue\) paint"):
        dense.train(healthy, cache=NO_CACHE, progress=silent, seed=0)


def patch_of(margin):
    scores = np.zeros((26, 26, 3), np.float32) + np.float32([0, 1, 0])
    scores[10:16, 10:16] = 0, (1 - margin) / 2, (1 + margin) / 2
    return scores


def marks(readout, scores):
    return (readout.prediction(scores, 100, 100, None).dots == Label.ABNORMAL).any()


def test_faint_photos_are_cleared_only_once_enough_abnormal_ones_were_seen():
    peaks = [0.5 + number / 1000 for number in range(39)]
    few, enough = Readout.fit(peaks[:38]), Readout.fit(peaks)
    assert [marks(few, patch_of(margin)) for margin in (-0.2, 0, 0.2)] == [False, True, True]
    assert [marks(enough, patch_of(margin)) for margin in (0.2, 0.49, 0.51)] == [False, False, True]


def test_a_small_study_clears_no_photo_as_plain_as_its_faintest_abnormal_one():
    readout = Readout.fit([-0.3, 0.9])
    assert [marks(readout, patch_of(margin)) for margin in (-0.35, -0.25)] == [False, True]


def test_a_plain_lesion_never_hides_a_fainter_one():
    scores = patch_of(1.5)
    scores[2:5, 2:5] = 0, 0.49, 0.51
    assert (Readout(0).adjusted(scores).argmax(axis=-1)[2:5, 2:5] == Label.ABNORMAL).all()


def test_patches_borrow_from_those_that_look_like_them():
    looks = np.repeat(np.eye(3, dtype=np.float32), 10, axis=0)
    scores = np.float32([1] * 9 + [0] * 21)[:, None]
    evened = evened_out(scores, likeness(looks))[:, 0]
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
    views = list(training_views(picture, class_shares(mask), NO_CACHE))
    assert len(views) == 3
    for patches, shares in views:
        assert np.array_equal(patches[:, 0] > 50, shares[:, Label.ABNORMAL] > 0.5)
