"""The training loop of both published methods: stages of Adam, each stopped early on validation loss."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tongue_core.domain.arrays import Array
from tongue_core.domain.progress import Progress, part
from tongue_core.errors import TongueMapError
from tongue_core.published.checkpoint import TrainingState
from tongue_core.published.networks.classifier import Classifier, compiled
from tongue_core.published.networks.pretrained_layers import Tensor
from tongue_core.published.schedule import Stage


@dataclass(frozen=True)
class Samples:
    labels: Array
    """(samples,) class numbers."""
    load: Callable[[Array, np.random.Generator], Array]
    """The float32 inputs of the numbered samples. The generator is for augmentation."""

    @staticmethod
    def of(inputs: Array, labels: Array, rows: Array) -> "Samples":
        """The given rows of inputs that are already in memory."""
        return Samples(labels[rows], lambda chosen, _: inputs[rows[chosen]].astype(np.float32))


@dataclass(frozen=True)
class TrainingData:
    """The head's stage takes features; the others take the inputs of `first_block`."""

    features: Samples
    validation_features: Samples
    inputs: Samples
    validation_inputs: Samples
    first_block: int
    class_weights: Array
    batch_size: int


def fit(
    classifier: Classifier,
    stages: Sequence[Stage],
    data: TrainingData,
    *,
    seed: int,
    progress: Progress,
    checkpoint: Path | None,
) -> TrainingState:
    """Train, and leave the classifier with the weights of the lowest validation loss in any stage.

    A run resumed from `checkpoint` ends with the same weights as one that was never interrupted.
    """
    state = TrainingState.load(checkpoint)
    classifier.assign(state.best)
    ends = [0, *accumulate(stage.effort for stage in stages)]
    while state.stage < len(stages):
        share = part(progress, ends[state.stage] / ends[-1], ends[state.stage + 1] / ends[-1])
        _StageRun(classifier, stages[state.stage], data, share).finish(state, seed, checkpoint)
    if not state.best:
        raise TongueMapError("Training gave no usable weights: check the labels and train again.")
    return state


class _StageRun:
    def __init__(self, classifier: Classifier, stage: Stage, data: TrainingData, progress: Progress) -> None:
        self.classifier, self.stage, self.data, self.progress = classifier, stage, data, progress
        self.training = data.inputs if stage.blocks else data.features
        self.validation = data.validation_inputs if stage.blocks else data.validation_features
        self.variables = classifier.variables(stage.blocks)
        self.trained = [variable for variable in self.variables.values() if variable.trainable]
        self.optimiser = keras.optimizers.Adam(stage.learning_rate)
        self.optimiser.build(self.trained)
        self.learn = compiled(self._learn)
        self.judge = compiled(self._loss)
        self.fraction = 0.0

    def finish(self, state: TrainingState, seed: int, checkpoint: Path | None) -> None:
        """Run the epochs that remain, go back to the best weights, and move `state` to the next stage."""
        pretrained = _values({name: v for name, v in self.variables.items() if name not in state.best})
        resumable = self.variables | {f"optimiser.{n}": v for n, v in enumerate(self.optimiser.variables)}
        for name in state.latest:
            resumable[name].assign(state.latest[name])
        state.latest = resumable  # Not copies: saving reads them one at a time.
        while state.epoch < self.stage.max_epochs and state.epochs_without_gain < self.stage.patience:
            loss, validation_loss = self._epoch(
                state, np.random.default_rng([seed, state.stage, state.epoch])
            )
            state.epoch += 1
            state.epochs_without_gain += 1
            if validation_loss < state.best_loss:
                state.best, state.best_loss = _values(self.variables), validation_loss
                state.best_stage, state.epochs_without_gain = self.stage.name, 0
            state.curve.append({"stage": self.stage.name, "loss": loss, "validation_loss": validation_loss})
            state.save(checkpoint)
            self.progress(self.fraction, f"{self.stage.name}: epoch {state.epoch}", state.curve[-1])
        self.classifier.assign(pretrained | state.best)
        state.stage, state.epoch, state.epochs_without_gain, state.latest = state.stage + 1, 0, 0, {}
        state.save(checkpoint)

    def _epoch(self, state: TrainingState, random: np.random.Generator) -> tuple[float, float]:
        """The mean training and validation losses."""
        count, validation_count = len(self.training.labels), len(self.validation.labels)
        # Early stopping hides the end, so expect this epoch to be the last that gains.
        expected_epochs = min(self.stage.max_epochs, state.epoch + 1 + self.stage.patience)
        losses, done = [], 0
        for step, samples, order in (
            (self.learn, self.training, random.permutation(count)),
            (self.judge, self.validation, np.arange(validation_count)),
        ):
            total = 0.0
            for batch in self._batches(samples, order, random):
                epochs_done = state.epoch + done / (count + validation_count)
                self.fraction = max(self.fraction, epochs_done / expected_epochs)
                self.progress(self.fraction, f"{self.stage.name}: epoch {state.epoch + 1}")
                total += float(step(*batch))
                done += len(batch[0])
            losses.append(total / len(order))
        return losses[0], losses[1]

    def _batches(
        self, samples: Samples, order: Array, random: np.random.Generator
    ) -> Iterator[tuple[Array, Array, Array]]:
        weights = self.data.class_weights[samples.labels].astype(np.float32)
        weights /= weights.mean()  # Keeps the curves on one scale, with or without balancing.
        for start in range(0, len(order), self.data.batch_size):
            chosen = order[start : start + self.data.batch_size]
            yield samples.load(chosen, random), samples.labels[chosen].astype(np.int32), weights[chosen]

    def _loss(self, inputs: Tensor, labels: Tensor, weights: Tensor, training: bool = False) -> Tensor:
        """The batch's summed, weighted cross-entropy."""
        if self.stage.blocks:
            features = self.classifier.pool(self.classifier.convolve(inputs, self.data.first_block))
            logits = self.classifier.head(features)
        else:
            logits = self.classifier.head(inputs, training=training)
        return tf.reduce_sum(weights * tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))

    def _learn(self, inputs: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        sources = [variable.value for variable in self.trained]
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(sources)
            loss = self._loss(inputs, labels, weights, training=True)
            mean_loss = loss / self.data.batch_size
        self.optimiser.apply(tape.gradient(mean_loss, sources))
        return loss


def _values(variables: dict[str, keras.Variable]) -> dict[str, Array]:
    return {name: variable.numpy() for name, variable in variables.items()}
