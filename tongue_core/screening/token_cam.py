"""Grad-CAM for the probe, on the patch tokens that enter the attention of the last block that it reads."""

from collections.abc import Callable
from functools import cache

import numpy as np
import tensorflow as tf

from tongue_core.arrays import Array, Rgb
from tongue_core.networks import dinov2
from tongue_core.networks.dinov2_layers import WIDTH, Tensor, attention_input, finish_block
from tongue_core.networks.dinov2_tensorflow import TensorFlowOperations
from tongue_core.networks.features import BLOCKS, SIDE, SIZE
from tongue_core.screening.pooling import EXTREME_PATCHES, PARTS

LAST = BLOCKS[-1]


def token_cam(view: Rgb, weights: Array) -> tuple[Array, Array]:
    """The photo's tokens, and a (SIDE, SIDE) map from 0 to 1 for each row of the head's `weights`."""
    states = dinov2.hidden_states(dinov2.prepare(view, SIZE), (*BLOCKS, LAST - 1))
    last_weights = weights.reshape(len(weights), len(BLOCKS), PARTS, WIDTH)[:, -1]
    maps = np.maximum(_weighted_tokens()(states[-1:], last_weights).numpy(), 0).reshape(-1, SIDE, SIDE)
    tokens = dinov2.final_norm(states[:-1]).astype(np.float16)
    return tokens, maps / np.maximum(maps.max(axis=(1, 2), keepdims=True), 1e-12)


@cache
def _weighted_tokens() -> Callable[[Array, Array], Tensor]:
    ops, network = TensorFlowOperations(), dinov2.weights()

    @tf.function(autograph=False)
    def weighted_tokens(before: Tensor, last_weights: Tensor) -> Tensor:
        entering = attention_input(ops, network, LAST, before)
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(entering)
            leaving = finish_block(ops, network, LAST, before, entering)
            tokens = ops.layer_norm(leaving, network["layernorm.weight"], network["layernorm.bias"])[0]
            patches = tf.transpose(tokens[1:])
            highest = tf.math.top_k(patches, EXTREME_PATCHES).values
            lowest = -tf.math.top_k(-patches, EXTREME_PATCHES).values
            pooled = tf.stack([tokens[0], *(tf.reduce_mean(part, -1) for part in (patches, highest, lowest))])
            logits = tf.unstack(tf.reduce_sum(last_weights * pooled, (1, 2)))
        channel_weights = [tf.reduce_mean(tape.gradient(logit, entering)[0, 1:], 0) for logit in logits]
        return tf.matmul(tf.stack(channel_weights), entering[0, 1:], transpose_b=True)

    return weighted_tokens
