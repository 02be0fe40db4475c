"""The few operations that a frozen network is written in, so that it runs on either runtime."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from tongue_core.domain.arrays import Array

NORM_EPSILON = 1e-6

Tensor: TypeAlias = Any
"""A runtime's own tensor. Its last axis is the width."""


class Operations(Protocol):
    def add(self, left: Tensor, right: Tensor | Array) -> Tensor: ...
    def linear(self, tokens: Tensor, weight: Array, bias: Array) -> Tensor: ...
    def layer_norm(self, tokens: Tensor, scale: Array, bias: Array) -> Tensor: ...
    def gelu(self, tokens: Tensor) -> Tensor: ...
    def reshape(self, tensor: Tensor, shape: Sequence[int]) -> Tensor: ...
    def transpose(self, tensor: Tensor, axes: Sequence[int]) -> Tensor: ...
    def maximum(self, tensor: Tensor, axes: Sequence[int]) -> Tensor: ...
    def concatenate(self, tensors: Sequence[Tensor], axis: int) -> Tensor: ...

    def attention(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        """Each is (groups, tokens, width), and a token attends within its group."""

    def resize_grid(self, grid: Tensor, side: int) -> Tensor:
        """Cut a square (side, side, width) grid, or extend it with zeros, at its bottom and right."""


Forward: TypeAlias = Callable[[Operations, Tensor], Tensor]
"""A network's layers, from its one input to its one output."""
