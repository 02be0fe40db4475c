from functools import cache
from pathlib import Path

import keras
import numpy as np
import pytest

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.arrays import resize
from tongue_core.errors import TongueMapError
from tongue_core.published.convolution_cam import compile_grad_cam
from tongue_core.published.networks.backbones import BACKBONES, backbone_named
from tongue_core.published.networks.classifier import Classifier

each_backbone = pytest.mark.parametrize("name", BACKBONES)
PAPER_TOTALS = {"efficientnet_b0": 4_059_815, "vgg16": 14_718_788, "inception_resnet_v2": 54_349_028}
# Keras's EfficientNetB0 normalises its own input, and counts 3 means, 3 variances and a counter for that.
INPUT_NORMALISATION = {"efficientnet_b0": 7}


@cache
def built(name):
    classifier = Classifier(BACKBONES[name], classes=4)
    return classifier, compile_grad_cam(classifier)


@pytest.fixture(scope="module", autouse=True)
def release_networks():
    yield
    built.cache_clear()


def tongue(classifier):
    return classifier.prepare(resize(synthetic_tongue(0, "cancer")[0], 224, 224))[None]


def randomise_head(classifier, seed):
    random = np.random.default_rng(seed)
    channels = classifier.dense.kernel.shape[0]
    classifier.dense.kernel.assign(random.normal(size=(channels, 4)))
    classifier.norm.gamma.assign(random.uniform(0.5, 2, channels))
    classifier.norm.moving_variance.assign(random.uniform(0.5, 2, channels))


@each_backbone
def test_matches_the_reference_implementation(name):
    classifier, _ = built(name)
    result = classifier.convolve(np.random.RandomState(0).randn(1, 224, 224, 3).astype("float32"))
    if name == "vgg16":
        result = keras.ops.max_pool(result, 2)
    reference = np.load(Path(__file__).parents[1] / "networks" / "backbones.npz")[f"{name}_224"]
    np.testing.assert_allclose(result[0, ..., :64], reference, atol=1e-3)
    assert len(classifier.blocks) == BACKBONES[name].blocks


@each_backbone
def test_parameter_totals_are_the_papers(name):
    classifier, _ = built(name)
    total = sum(part.count_params() for part in (*classifier.blocks, classifier.norm, classifier.dense))
    assert total + INPUT_NORMALISATION.get(name, 0) == PAPER_TOTALS[name]


def test_keras_counts_seven_for_efficientnets_input():
    network = keras.applications.EfficientNetB0(include_top=False, weights=None)
    layers = [layer for layer in network.layers if isinstance(layer, keras.layers.Normalization)]
    assert [layer.count_params() for layer in layers] == [INPUT_NORMALISATION["efficientnet_b0"]]


@pytest.mark.parametrize(
    ("name", "black", "white"), [("inception_resnet_v2", -1, 1), ("vgg16", -0.485 / 0.229, 0.515 / 0.229)]
)
def test_input_is_normalised_as_the_weights_expect(name, black, white):
    prepared = built(name)[0].prepare(np.array([[0, 0, 0], [255, 255, 255]], np.uint8))
    assert prepared.dtype == np.float32
    assert prepared[:, 0] == pytest.approx([black, white], abs=1e-5)


@each_backbone
def test_grad_cam_agrees_with_the_heads_gradient_in_closed_form(name):
    classifier, grad_cam = built(name)
    randomise_head(classifier, 1)
    convolved = np.asarray(classifier.convolve(tongue(classifier)))[0]
    # Through pooling, each channel's mean gradient is one constant times its weight in the head.
    gamma, _, _, variance = classifier.norm.get_weights()
    weights = classifier.dense.get_weights()[0] * (gamma / np.sqrt(variance + 1e-3))[:, None]
    expected = np.maximum(convolved @ weights, 0).transpose(2, 0, 1)
    expected /= np.maximum(expected.max(axis=(1, 2), keepdims=True), 1e-12)
    maps = grad_cam(tongue(classifier))[1][0]
    assert maps.max() == pytest.approx(1)
    assert maps.shape[1] == {"vgg16": 14, "inception_resnet_v2": 5, "efficientnet_b0": 7}[name]
    np.testing.assert_allclose(maps, expected, atol=1e-3)


@each_backbone
def test_grad_cam_changes_when_the_head_is_randomised(name):
    classifier, grad_cam = built(name)
    maps = []
    for seed in (1, 2):
        randomise_head(classifier, seed)
        maps.append(grad_cam(tongue(classifier))[1].ravel())
    assert np.corrcoef(*maps)[0, 1] < 0.5


@each_backbone
def test_grad_cam_lies_over_what_the_head_looks_for(name):
    classifier, grad_cam = built(name)
    plain = resize(synthetic_tongue(0, "normal")[0], 224, 224)
    marked = plain.copy()
    marked[40:88, 140:188] = resize(np.random.default_rng(0).integers(0, 255, (8, 8, 3), np.uint8), 48, 48)
    prepared = classifier.prepare(np.stack([marked, plain]))
    with_mark, without = np.asarray(classifier.pool(classifier.convolve(prepared)))
    classifier.norm.gamma.assign(np.ones_like(without))
    classifier.norm.moving_variance.assign(np.ones_like(without))
    classifier.dense.kernel.assign(np.tile((with_mark - without)[:, None], 4))
    stretched = resize(grad_cam(prepared)[1][0, 0], 224, 224)
    quadrants = resize(stretched, 2, 2)
    assert np.unravel_index(quadrants.argmax(), (2, 2)) == (0, 1)
    assert stretched[40:88, 140:188].mean() > stretched.mean()


def test_an_unknown_backbone_is_refused_with_the_choices():
    with pytest.raises(TongueMapError, match="choose one of vgg16"):
        backbone_named("resnet50")
