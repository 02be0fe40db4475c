"""DINOv2 in float32 on TensorFlow: the path for any computer."""

import sys
from collections.abc import Callable

import tensorflow as tf

from tongue_core.domain.arrays import Array
from tongue_core.networks.dinov2_layers import HEADS, NORM_EPSILON, WIDTH, Tensor, forward


class TensorFlowOperations:
    def add(self, left: Tensor, right: Tensor | Array) -> Tensor:
        return left + right

    def linear(self, tokens: Tensor, weight: Array, bias: Array) -> Tensor:
        # Made outside the graph, the weights are not copied into it: that saves seconds at every start.
        with tf.init_scope():
            matrix = tf.constant(weight.T)
        return (tf.matmul(tokens[0], matrix) + bias)[None]

    def layer_norm(self, tokens: Tensor, scale: Array, bias: Array) -> Tensor:
        mean, variance = tf.nn.moments(tokens, [-1], keepdims=True)
        return (tokens - mean) * tf.math.rsqrt(variance + NORM_EPSILON) * scale + bias

    def attention(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        head_width = WIDTH // HEADS
        query, key, value = (
            tf.transpose(tf.reshape(tokens, (-1, HEADS, head_width)), (1, 0, 2))
            for tokens in (query * head_width**-0.5, key, value)
        )
        attended = tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True)), value)
        return tf.reshape(tf.transpose(attended, (1, 0, 2)), (1, -1, WIDTH))

    def gelu(self, tokens: Tensor) -> Tensor:
        return tf.nn.gelu(tokens, approximate=False)


def compile_network(
    weights: dict[str, Array], side: int, blocks: tuple[int, ...]
) -> Callable[[Array], Array]:
    # XLA is faster, but builds for other systems have not always had it.
    @tf.function(jit_compile=sys.platform == "linux", autograph=False)
    def network(patches: Tensor) -> Tensor:
        return tf.concat(forward(TensorFlowOperations(), weights, patches, side, blocks), axis=0)

    return lambda patches: network(patches).numpy()
