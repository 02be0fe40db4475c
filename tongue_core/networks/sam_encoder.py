"""The image encoder of SAM 2.1 tiny (a Hiera trunk and its feature pyramid), written once for any runtime.

A grid is (side, side, width). Each of the four stages halves the side and doubles the width.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.networks.operations import Operations, Tensor

STRIDE = 4
KERNEL = 7
FIRST_WIDTH = 96
"""Also the width of each head."""
WINDOWS = (8, 8, 4, 4, 14, None, 14, None, 14, None, 14, 7)
"""For each block, the side of the squares within which it attends. None is the whole picture."""
HALVING_BLOCKS = (1, 3, 10)
_TRUNK = "vision_encoder.backbone"


def to_patches(prepared: Array) -> Array:
    """(side, side, 147): the overlapping squares of pixels that the first convolution reads."""
    padded = np.pad(prepared, [(KERNEL // 2,) * 2] * 2 + [(0, 0)])
    squares = np.lib.stride_tricks.sliding_window_view(padded, (KERNEL, KERNEL), (0, 1))[::STRIDE, ::STRIDE]
    return squares.reshape(*squares.shape[:2], -1)


def forward(ops: Operations, weights: dict[str, Array], patches: Tensor) -> Tensor:
    """(cells, cells, 1024): each cell's 256 features, then those of its quarters and its sixteenths."""
    layers = _Layers(ops, weights)
    grid = layers.linear(patches, f"{_TRUNK}.patch_embed.projection")
    grid = ops.add(grid, _positions(weights, patches.shape[0]))
    stages = []
    for block in range(len(WINDOWS)):
        if block in HALVING_BLOCKS:
            stages.append(grid)
        grid = layers.block(grid, block)
    finest, fine, middle = stages
    return layers.pyramid(finest, fine, middle, grid)


@dataclass(frozen=True)
class _Layers:
    ops: Operations
    weights: dict[str, Array]

    def block(self, grid: Tensor, block: int) -> Tensor:
        name = f"{_TRUNK}.blocks.{block}"
        entering = self.ops.layer_norm(grid, *self.layer(f"{name}.layer_norm1"))
        if block in HALVING_BLOCKS:
            grid = self.halved(self.linear(entering, f"{name}.proj"))
        grid = self.ops.add(grid, self.linear(self.attended(entering, block), f"{name}.attn.proj"))
        normed = self.ops.layer_norm(grid, *self.layer(f"{name}.layer_norm2"))
        hidden = self.ops.gelu(self.linear(normed, f"{name}.mlp.proj_in"))
        return self.ops.add(grid, self.linear(hidden, f"{name}.mlp.proj_out"))

    def attended(self, grid: Tensor, block: int) -> Tensor:
        ops, side = self.ops, grid.shape[0]
        window = WINDOWS[block] or side
        across = -(-side // window)
        weights, biases = (np.split(each, 3) for each in self.layer(f"{_TRUNK}.blocks.{block}.attn.qkv"))
        # The windows overhang the grid with zeros. Projecting first spares that work, so the bias comes last.
        query, key, value = (
            ops.add(ops.resize_grid(ops.linear(grid, weight, 0 * bias), across * window), bias[None, None])
            for weight, bias in zip(weights, biases, strict=True)
        )
        if block in HALVING_BLOCKS:
            query, side, window = self.halved(query), side // 2, window // 2
        windows = [self.squares(each, across) for each in (query, key, value)]
        width = query.shape[2]
        attended = ops.attention(windows[0], windows[1], windows[2], width // FIRST_WIDTH)
        rows = ops.transpose(ops.reshape(attended, (across, across, window, -1)), (0, 2, 1, 3))
        return ops.resize_grid(ops.reshape(rows, (across * window, across * window, width)), side)

    def pyramid(self, finest: Tensor, fine: Tensor, middle: Tensor, coarse: Tensor) -> Tensor:
        ops, cells = self.ops, middle.shape[0]
        coarse, middle = (
            self.linear(grid, f"vision_encoder.neck.convs.{level}")
            for level, grid in enumerate((coarse, middle))
        )
        half = cells // 2
        middle = ops.add(
            ops.reshape(middle, (half, 2, half, 2, -1)), ops.reshape(coarse, (half, 1, half, 1, -1))
        )
        fine = self.squares(self.chained(fine, "vision_encoder.neck.convs.2", "mask_decoder.conv_s1"), cells)
        finest = self.chained(finest, "vision_encoder.neck.convs.3", "mask_decoder.conv_s0")
        # Quarters of quarters, the order in which the decoder doubles a cell twice.
        finest = self.squares(ops.reshape(self.squares(finest, 2 * cells), (2 * cells, 2 * cells, -1)), cells)
        return ops.concatenate([ops.reshape(each, (cells, cells, -1)) for each in (middle, fine, finest)], 2)

    def squares(self, grid: Tensor, across: int) -> Tensor:
        """Cut a grid into `across` x `across` squares: (squares, tokens, width)."""
        side, _, width = grid.shape
        rows = self.ops.reshape(grid, (across, side // across, across, -1))
        return self.ops.reshape(self.ops.transpose(rows, (0, 2, 1, 3)), (across * across, -1, width))

    def halved(self, grid: Tensor) -> Tensor:
        half = grid.shape[0] // 2
        return self.ops.maximum(self.ops.reshape(grid, (half, 2, half, 2, -1)), (1, 3))

    def linear(self, grid: Tensor, name: str) -> Tensor:
        return self.ops.linear(grid, *self.layer(name))

    def chained(self, grid: Tensor, first: str, second: str) -> Tensor:
        """Two linear layers as one."""
        (inner, inner_bias), (outer, outer_bias) = self.layer(first), self.layer(second)
        return self.ops.linear(grid, outer @ inner, outer @ inner_bias + outer_bias)

    def layer(self, name: str) -> tuple[Array, Array]:
        """The weight, with a convolution's as a matrix, and the bias."""
        weight = self.weights[f"{name}.weight"]
        return weight.reshape(len(weight), -1) if weight.ndim > 2 else weight, self.weights[f"{name}.bias"]


def _positions(weights: dict[str, Array], side: int) -> Array:
    planes, tile = weights[f"{_TRUNK}.pos_embed"][0], weights[f"{_TRUNK}.pos_embed_window"][0]
    smooth = np.stack([cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes])
    repeats = side // tile.shape[1]
    return np.ascontiguousarray((smooth + np.tile(tile, (1, repeats, repeats))).transpose(1, 2, 0))
