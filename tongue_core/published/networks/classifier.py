"""A pretrained backbone under the published head: global average pooling, batch norm, a dense layer."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tongue_core.domain.arrays import Array
from tongue_core.published.networks.backbones import Backbone
from tongue_core.published.networks.pretrained_layers import Tensor


class Classifier:
    """The backbone is a list of blocks, so that work can start from any block's cached input."""

    def __init__(self, backbone: Backbone, classes: int, seed: int = 0) -> None:
        self.backbone = backbone
        self.blocks: list[keras.Model] = importlib.import_module(
            f"{__package__}.{backbone.name}"
        ).build_blocks()
        self.norm = keras.layers.BatchNormalization(name="head.norm")
        self.dense = keras.layers.Dense(
            classes, kernel_initializer=keras.initializers.GlorotUniform(seed), name="head.dense"
        )
        for layer in (self.norm, self.dense):
            layer.build((None, self.blocks[-1].output_shape[-1]))

    def prepare(self, pixels: Array) -> Array:
        """Normalise (..., 3) uint8 pixels as the backbone's weights expect."""
        mean, deviation = np.array([self.backbone.mean, self.backbone.deviation], np.float32) * 255
        return (pixels - mean) / deviation

    def convolve(self, x: Tensor, first_block: int = 0, end_block: int | None = None) -> Tensor:
        """Run the blocks, by default up to the last convolution. Their batch-norm statistics never move."""
        for block in self.blocks[first_block:end_block]:
            x = block(x, training=False)
        return x

    def pool(self, convolved: Tensor) -> Tensor:
        """From the last convolution to the (batch, channels) features that the head takes."""
        if self.backbone.ends_with_pooling:
            convolved = keras.ops.max_pool(convolved, 2)
        return keras.ops.mean(convolved, axis=(1, 2))

    def head(self, features: Tensor, *, training: bool = False) -> Tensor:
        """The logits."""
        return self.dense(self.norm(features, training=training))

    def feature_extractor(self, first_block: int = 0) -> Callable[[Array], Array]:
        """A compiled function from a batch of `first_block`'s inputs to features."""
        return compiled(lambda x: self.pool(self.convolve(x, first_block)))

    def adapt_head(self, features: Array) -> None:
        """Start the head's statistics from the data: a small study has too few steps for them to settle."""
        self.norm.moving_mean.assign(features.mean(axis=0))
        self.norm.moving_variance.assign(features.var(axis=0))

    def variables(self, last_blocks: int) -> dict[str, keras.Variable]:
        """By name, what can change while the head and the `last_blocks` nearest to it train."""
        layers = [layer for block in self.blocks[len(self.blocks) - last_blocks :] for layer in block.layers]
        pairs = [(layer, variable) for layer in layers for variable in layer.trainable_variables]
        pairs += [(layer, variable) for layer in (self.norm, self.dense) for variable in layer.variables]
        return {f"{layer.name}.{variable.name}": variable for layer, variable in pairs}

    def assign(self, arrays: Mapping[str, Array]) -> None:
        """Set the variables that `arrays` names; the rest keep their values."""
        for name, variable in self.variables(len(self.blocks)).items():
            if name in arrays:
                variable.assign(arrays[name])


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as a TensorFlow graph, from arrays to arrays, traced once for any batch size."""
    graph = None

    def run(*batches: Array) -> Any:
        nonlocal graph
        if graph is None:
            signature = [tf.TensorSpec((None, *batch.shape[1:]), batch.dtype) for batch in batches]
            graph = tf.function(function, autograph=False).get_concrete_function(*signature)
        return tf.nest.map_structure(np.asarray, graph(*map(tf.constant, batches)))

    return run
