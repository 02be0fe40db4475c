"""The operations in float32 on TensorFlow: the path for any computer."""

import sys
from collections.abc import Callable, Sequence

import tensorflow as tf

from tongue_core.domain.arrays import Array
from tongue_core.networks.operations import NORM_EPSILON, Forward, Tensor
from tongue_core.runtime.threads import one_at_a_time

_HEADS_FIRST = (0, 2, 1, 3)


class TensorFlowOperations:
    def add(self, left: Tensor, right: Tensor | Array) -> Tensor:
        return left + right

    def linear(self, tokens: Tensor, weight: Array, bias: Array) -> Tensor:
        # Made outside the graph, the weights are not copied into it: that saves seconds at every start.
        with tf.init_scope():
            matrix = tf.constant(weight.T)
        rows = tf.matmul(tf.reshape(tokens, (-1, tokens.shape[-1])), matrix) + bias
        return tf.reshape(rows, (*tokens.shape[:-1], -1))

    def layer_norm(self, tokens: Tensor, scale: Array, bias: Array) -> Tensor:
        mean, variance = tf.nn.moments(tokens, [-1], keepdims=True)
        return (tokens - mean) * tf.math.rsqrt(variance + NORM_EPSILON) * scale + bias

    def gelu(self, tokens: Tensor) -> Tensor:
        return tf.nn.gelu(tokens, approximate=False)

    def reshape(self, tensor: Tensor, shape: Sequence[int]) -> Tensor:
        return tf.reshape(tensor, shape)

    def transpose(self, tensor: Tensor, axes: Sequence[int]) -> Tensor:
        return tf.transpose(tensor, axes)

    def maximum(self, tensor: Tensor, axes: Sequence[int]) -> Tensor:
        return tf.reduce_max(tensor, axes)

    def concatenate(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        return tf.concat(tensors, axis)

    def attention(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        groups, _, width = query.shape
        query, key, value = (
            tf.transpose(tf.reshape(tokens, (groups, -1, heads, width // heads)), _HEADS_FIRST)
            for tokens in (query * (width // heads) ** -0.5, key, value)
        )
        attended = tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True)), value)
        return tf.reshape(tf.transpose(attended, _HEADS_FIRST), (groups, -1, width))

    def resize_grid(self, grid: Tensor, side: int) -> Tensor:
        extra = max(0, side - grid.shape[0])
        return tf.pad(grid[:side, :side], ((0, extra), (0, extra), (0, 0)))


def compile_network(forward: Forward) -> Callable[[Array], Array]:
    # XLA is faster, but builds for other systems have not always had it.
    @tf.function(jit_compile=sys.platform == "linux", autograph=False)
    def network(source: Tensor) -> Tensor:
        return forward(TensorFlowOperations(), source)

    return one_at_a_time(lambda source: network(source).numpy())
