"""The operations in float32 on NumPy: slower than either runtime, but with nothing to start or compile.

They work in place where they can, since fresh memory takes longer than the arithmetic.
"""

from collections.abc import Sequence

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.networks.operations import NORM_EPSILON

_ODD_TERMS = np.array([1.1222232e-6, -3.0612737e-5, -1.2487316e-4, 3.6469359e-2, 0.7978273], np.float32)
"""With x^9 down to x, their tanh is erf(x / sqrt 2). GELU is then right to 4e-6, and far quicker."""
_VALUES_IN_CACHE = 2**16


class NumpyOperations:
    def add(self, left: Array, right: Array) -> Array:
        return left + right

    def linear(self, tokens: Array, weight: Array, bias: Array) -> Array:
        rows = tokens.reshape(-1, tokens.shape[-1]) @ weight.T
        rows += bias
        return rows.reshape(*tokens.shape[:-1], -1)

    def layer_norm(self, tokens: Array, scale: Array, bias: Array) -> Array:
        normed = tokens - tokens.mean(axis=-1, keepdims=True)
        normed /= np.sqrt(np.vecdot(normed, normed)[..., None] / tokens.shape[-1] + NORM_EPSILON)
        normed *= scale
        normed += bias
        return normed

    def gelu(self, tokens: Array) -> Array:
        values = tokens.flatten()
        for part in np.array_split(values, values.size // _VALUES_IN_CACHE + 1):
            squared = part * part
            gate = np.full_like(part, _ODD_TERMS[0])
            for term in _ODD_TERMS[1:]:
                gate *= squared
                gate += term
            part *= 0.5 + 0.5 * np.tanh(gate * part)
        return values.reshape(tokens.shape)

    def reshape(self, tensor: Array, shape: Sequence[int]) -> Array:
        return tensor.reshape(shape)

    def transpose(self, tensor: Array, axes: Sequence[int]) -> Array:
        return tensor.transpose(axes)

    def maximum(self, tensor: Array, axes: Sequence[int]) -> Array:
        return tensor.max(axis=tuple(axes))

    def concatenate(self, tensors: Sequence[Array], axis: int) -> Array:
        return np.concatenate(tensors, axis)

    def attention(self, query: Array, key: Array, value: Array, heads: int) -> Array:
        width = query.shape[-1] // heads
        attended, query = np.empty_like(query), query * width**-0.5
        for start in range(0, heads * width, width):
            head = np.s_[..., start : start + width]
            weights = query[head] @ key[head].mT
            weights -= weights.max(axis=-1, keepdims=True)
            np.exp(weights, out=weights)
            attended[head] = weights @ value[head] / weights.sum(axis=-1, keepdims=True)
        return attended

    def resize_grid(self, grid: Array, side: int) -> Array:
        extra = max(0, side - grid.shape[0])
        return np.pad(grid[:side, :side], ((0, extra), (0, extra), (0, 0)))
