import math
from dataclasses import replace

import keras
import numpy as np
import pytest
from scipy.special import log_softmax

from tongue_core.domain.progress import silent
from tongue_core.errors import Cancelled, TongueMapError
from tongue_core.published.checkpoint import checkpoint_path
from tongue_core.published.epochs import Samples, TrainingData, fit
from tongue_core.published.networks import vgg16
from tongue_core.published.networks.backbones import Backbone
from tongue_core.published.networks.classifier import Classifier
from tongue_core.published.networks.pretrained_layers import PretrainedLayers, chain
from tongue_core.published.schedule import Stage

HEAD = Stage("head", 0, 0.01, max_epochs=3, patience=3)
LAST = Stage("last", 1, 0.01, max_epochs=3, patience=3)
WHOLE = Stage("whole", 2, 0.01, max_epochs=3, patience=3)


@pytest.fixture(autouse=True)
def tiny_backbone(monkeypatch):
    """Two small blocks with batch norm stand in for the pretrained ones."""

    def build_blocks():
        random = np.random.default_rng(0)
        weights = {}
        for name, inputs in (("first", 3), ("second", 4)):
            weights[f"{name}.weight"] = random.normal(0, 0.3, (4, inputs, 3, 3)).astype(np.float32)
            weights |= {f"{name}.norm.{part}": np.ones(4) for part in ("weight", "running_var")}
            weights |= {f"{name}.norm.{part}": np.zeros(4) for part in ("bias", "running_mean")}
        layers = PretrainedLayers(weights)

        def block(name):
            return lambda x: keras.ops.tanh(
                layers.batch_norm(layers.convolution(x, name), f"{name}.norm", epsilon=1e-3)
            )

        return chain([block("first"), block("second")])

    monkeypatch.setattr(vgg16, "build_blocks", build_blocks)


def run(stages, *, progress=silent, checkpoint=None, weights=(1, 1), signal=1.0, validation_sign=1):
    """Class 1 is a quarter of the samples, and brighter by `signal`."""
    classifier = Classifier(Backbone("vgg16", "Tiny", blocks=2), classes=2)
    labels = (np.arange(96) % 4 == 0).astype(int)
    training, validation = np.arange(64), np.arange(64, 96)
    brightness = labels * signal * np.where(np.arange(96) < 64, 1, validation_sign)
    inputs = np.random.default_rng(1).normal(brightness[:, None, None, None], 1, (96, 4, 4, 3))
    inputs = inputs.astype(np.float32)
    features = classifier.feature_extractor()(inputs)
    classifier.adapt_head(features[training])
    samples = [Samples.of(x, labels, rows) for x in (features, inputs) for rows in (training, validation)]
    data = TrainingData(*samples, first_block=0, class_weights=np.array(weights), batch_size=8)
    state = fit(classifier, stages, data, seed=0, progress=progress, checkpoint=checkpoint)
    logits = np.asarray(classifier.head(classifier.pool(classifier.convolve(inputs[validation]))))
    return classifier, state, log_softmax(logits, axis=1), labels[validation]


def test_stages_learn_report_each_epoch_and_keep_only_what_they_changed():
    reports = []
    classifier, state, _, _ = run([HEAD, LAST], progress=lambda *report: reports.append(report))
    assert [point["stage"] for point in state.curve] == ["head"] * 3 + ["last"] * 3
    assert [report[2] for report in reports if report[2]] == state.curve
    assert [report[0] for report in reports] == sorted(report[0] for report in reports)
    assert state.best_loss < state.curve[0]["validation_loss"]
    assert {name.split(".")[0] for name in state.best} == {"head", "second"}
    first, second = (
        zip(block.get_weights(), pretrained.get_weights(), strict=True)
        for block, pretrained in zip(classifier.blocks, vgg16.build_blocks(), strict=True)
    )
    assert all(np.array_equal(*pair) for pair in first)
    # The kernel, scale and offset train; the mean and the variance stay.
    assert [np.array_equal(*pair) for pair in second] == [False, False, False, True, True]


def test_stops_early_and_goes_back_to_the_best_weights():
    # What helps in training hurts in validation, so the first epochs are the best.
    stages = [replace(stage, max_epochs=30, patience=2) for stage in (HEAD, WHOLE)]
    _, state, log_probabilities, labels = run(stages, validation_sign=-1)
    assert len(state.curve) < 20
    assert state.best_loss < state.curve[-1]["validation_loss"]
    assert -log_probabilities[np.arange(len(labels)), labels].mean() == pytest.approx(
        state.best_loss, abs=1e-5
    )


def test_class_weights_move_the_answers():
    stages = [replace(HEAD, max_epochs=12, patience=12)]
    plain, weighted = (
        np.exp(run(stages, weights=w, signal=0)[2][:, 1]).mean() for w in ((1, 1), (0.05, 0.95))
    )
    assert plain < 0.5 < weighted


@pytest.mark.parametrize("epochs_before_stopping", [2, 3, 5])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, epochs_before_stopping):
    points = []

    def interrupt(fraction, message, point=None):
        if point:
            points.append(point)
            if len(points) == epochs_before_stopping:
                raise Cancelled

    with pytest.raises(Cancelled):
        run([HEAD, WHOLE], progress=interrupt, checkpoint=tmp_path / "run.npz")
    _, resumed, resumed_answers, _ = run([HEAD, WHOLE], progress=interrupt, checkpoint=tmp_path / "run.npz")
    _, unbroken, answers, _ = run([HEAD, WHOLE])
    assert [point["loss"] for point in points] == pytest.approx([point["loss"] for point in unbroken.curve])
    assert resumed.curve == points
    np.testing.assert_allclose(resumed_answers, answers, atol=1e-6)


def test_another_run_has_another_checkpoint(tmp_path):
    assert checkpoint_path(tmp_path, 0, ["a"]) == checkpoint_path(tmp_path, 0, ["a"])
    assert checkpoint_path(tmp_path, 0, ["a"]) != checkpoint_path(tmp_path, 0, ["b"])
    assert checkpoint_path(None, 0, ["a"]) is None


def test_a_run_with_no_finite_loss_gives_no_model():
    with pytest.raises(TongueMapError, match="no usable weights"):
        run([HEAD], signal=math.nan)
