import numpy as np
import pytest
import tensorflow as tf
from scipy.signal.windows import gaussian

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.arrays import resize
from tongue_core.domain.examples import Diagnoses, Picture, ScreeningExample
from tongue_core.domain.progress import silent
from tongue_core.jobs.predicting import load_model
from tongue_core.methods.screening import heads, probe
from tongue_core.methods.screening.heads import fit_head
from tongue_core.methods.screening.pooling import EXTREME_PATCHES, pool
from tongue_core.methods.screening.token_cam import token_cam
from tongue_core.networks import features
from tongue_core.runtime.cache import NO_CACHE
from tongue_core.study.models import get_model


@pytest.fixture(scope="module")
def model(demo_original):
    return load_model(demo_original, get_model(demo_original, "demo screening"))


@pytest.mark.parametrize("name", Diagnoses().classes)
def test_a_new_photo_gets_its_class_and_referral(model, name):
    picture = Picture.of(synthetic_tongue(400, name)[0])
    answer = model.predict(picture, NO_CACHE)
    assert (answer.top_class, answer.refer) == (name, name in Diagnoses().referable)
    assert sum(answer.probabilities.values()) == pytest.approx(1)
    assert model.explain(picture, NO_CACHE)[0] == answer


def test_grad_cam_equals_automatic_differentiation():
    random = np.random.default_rng(0)
    tokens, weights = (
        random.standard_normal((2, 677, 8), np.float32),
        random.standard_normal((3, 80), np.float32),
    )
    variable = tf.Variable(tokens)
    with tf.GradientTape() as tape:
        ranked = tf.sort(variable[:, 1:], axis=1)
        parts = [variable[:, :1], ranked, ranked[:, -EXTREME_PATCHES:], ranked[:, :EXTREME_PATCHES]]
        bell = np.outer(*[gaussian(26, 25 / 8)] * 2).reshape(-1, 1).astype(np.float32)
        middle = tf.reduce_sum(variable[:, 1:] * bell / bell.sum(), axis=1)
        pooled = tf.stack([*(tf.reduce_mean(part, axis=1) for part in parts), middle], axis=1)
        logit = tf.reduce_sum(weights[1] * tf.reshape(pooled, [-1]))
    assert pool(tokens) == pytest.approx(pooled.numpy(), abs=1e-5)
    departures = tokens[:, 1:] - tokens[:, 1:].mean(axis=1, keepdims=True)
    expected = (tape.gradient(logit, variable).numpy()[:, 1:] * departures).sum(axis=(0, 2)).clip(0)
    assert token_cam(tokens, weights)[1].ravel() == pytest.approx(expected / expected.max(), abs=1e-4)


def test_grad_cam_lies_on_the_lesion_and_changes_with_a_randomised_head(model):
    pixels, mask = synthetic_tongue(401, "cancer")
    tokens, _ = model.gate.look(Picture.of(pixels), NO_CACHE)
    heat = token_cam(tokens, model.weights)[0]
    assert mask.flat[resize(heat, *mask.shape).argmax()] == 2
    shuffled = token_cam(tokens, np.random.default_rng(0).permuted(model.weights, axis=1))[0]
    assert np.corrcoef(heat.ravel(), shuffled.ravel())[0, 1] < 0.5


@pytest.mark.parametrize("classes", [2, 3])
def test_the_head_keeps_an_output_for_a_class_that_a_fold_lacks(classes):
    targets = np.arange(40) % 2
    pooled = np.random.default_rng(0).normal(5, 1, (40, 30)) + 3 * targets[:, None]
    weights, bias = fit_head(pooled, targets, classes)
    assert weights.shape == (classes, 30)
    assert (pooled @ weights.T + bias).argmax(axis=1).tolist() == targets.tolist()


def test_a_large_class_is_thinned_and_a_rare_one_is_kept_whole(monkeypatch):
    seen = []
    monkeypatch.setattr(heads, "MOST_PHOTOS_A_CLASS", 10)
    monkeypatch.setattr(heads, "fit_head", lambda *given: seen.append(given[1]) or fit_head(*given))
    targets = (np.arange(100) % 20 == 0).astype(int)
    heads.fit_heads(np.random.default_rng(0).random((100, 1, 5, 3)), targets, 2, np.arange(100) < 80)
    assert np.bincount(seen[0]).tolist() == [10, 4]


@pytest.mark.parametrize("place", [(0, 3), (12, 11)], ids=["edge", "middle"])
def test_a_sign_is_learned_wherever_it_lies(monkeypatch, place):
    def tokens_of(view):
        """Noise, and a sign on eight patches of a bright photo: strong at the edge, faint in the middle."""
        patches = np.random.default_rng(view[0, 0]).standard_normal((27, 26, 16), np.float32)
        patches[1:][place[0] :, place[1] :][:2, :4] += (view[0, 0, 0] > 0) * (0.7 if place[0] else 6)
        return patches.reshape(1, -1, 16)[:, 25:]

    monkeypatch.setattr(features, "tokens_of", tokens_of)
    names = ["normal", "cancer"] * 60
    pictures = [Picture.of(np.full((8, 8, 3), (n % 2, n, 0), np.uint8), str(n)) for n in range(120)]
    examples = [ScreeningExample(pictures[n], n, n % 5, False, names[n]) for n in range(120)]
    answers = probe.train(examples, Diagnoses(), cache=NO_CACHE, progress=silent, seed=0).out_of_fold
    assert np.mean([answers[str(n)].top_class == names[n] for n in range(120)]) > 0.9
