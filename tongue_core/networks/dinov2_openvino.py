"""DINOv2 on OpenVINO."""

from collections.abc import Callable

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.networks.dinov2_layers import HEADS, NORM_EPSILON, PATCH, WIDTH, Tensor, forward
from tongue_core.networks.openvino_runtime import compile_graph, operations


class OpenVinoOperations:
    def __init__(self) -> None:
        self.ops = operations()

    def add(self, left: Tensor, right: Tensor | Array) -> Tensor:
        return self.ops.add(left, right)

    def linear(self, tokens: Tensor, weight: Array, bias: Array) -> Tensor:
        return self.ops.add(self.ops.matmul(tokens, weight, False, True), bias[None, None])

    def layer_norm(self, tokens: Tensor, scale: Array, bias: Array) -> Tensor:
        normed = self.ops.mvn(tokens, np.array([2]), True, NORM_EPSILON, "inside_sqrt")
        return self.ops.add(self.ops.multiply(normed, scale[None, None]), bias[None, None])

    def attention(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        swap = np.array([0, 2, 1, 3])
        query, key, value = (
            self.ops.transpose(
                self.ops.reshape(tokens, np.array([1, -1, HEADS, WIDTH // HEADS]), False), swap
            )
            for tokens in (query, key, value)
        )
        attended = self.ops.scaled_dot_product_attention(query, key, value)
        return self.ops.reshape(self.ops.transpose(attended, swap), np.array([1, -1, WIDTH]), False)

    def gelu(self, tokens: Tensor) -> Tensor:
        return self.ops.gelu(tokens, "erf")


def compile_network(
    weights: dict[str, Array], side: int, blocks: tuple[int, ...], bfloat16: bool
) -> Callable[[Array], Array]:
    patches = operations().parameter([1, 1 + side * side, 3 * PATCH * PATCH], np.float32)
    states = forward(OpenVinoOperations(), weights, patches, side, blocks)
    return compile_graph(patches, operations().concat(states, 0), bfloat16=bfloat16)
