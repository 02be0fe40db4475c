"""The layers of DINOv2-small, written once for any runtime."""

import cv2
import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.networks.operations import Operations, Tensor

PATCH = 14
WIDTH = 384
HEADS = 6


def input_shape(side: int) -> tuple[int, ...]:
    return 1, 1 + side * side, 3 * PATCH * PATCH


def to_patches(prepared: Array) -> Array:
    """(1, 1 + patches, 588): an empty row for the class token, then each patch's pixels."""
    side = prepared.shape[0] // PATCH
    patches = np.zeros(input_shape(side), np.float32)
    grid = prepared.reshape(side, PATCH, side, PATCH, 3)
    patches[0, 1:].reshape(side, side, 3, PATCH, PATCH)[:] = grid.transpose(0, 2, 4, 1, 3)
    return patches


def forward(
    ops: Operations, weights: dict[str, Array], patches: Tensor, side: int, blocks: tuple[int, ...]
) -> Tensor:
    """The normed tokens leaving each of `blocks`, for a photo of `side` x `side` patches."""
    projection = weights["embeddings.patch_embeddings.projection.weight"].reshape(WIDTH, -1)
    tokens = ops.linear(patches, projection, np.zeros(WIDTH, np.float32))
    states = [ops.add(tokens, _token_offsets(weights, side))]
    for block in range(1, max(blocks) + 1):
        states.append(_block(ops, weights, block, states[-1]))
    # The network's last norm also puts earlier blocks on a common scale.
    norm = weights["layernorm.weight"], weights["layernorm.bias"]
    return ops.concatenate([ops.layer_norm(states[block], *norm) for block in blocks], 0)


def _block(ops: Operations, weights: dict[str, Array], block: int, tokens: Tensor) -> Tensor:
    entering = ops.layer_norm(tokens, *_layer(weights, block, "norm1"))
    query, key, value = (
        ops.linear(entering, *_layer(weights, block, f"attention.attention.{name}"))
        for name in ("query", "key", "value")
    )
    attended = ops.attention(query, key, value, HEADS)
    tokens = ops.add(tokens, ops.linear(attended, *_scaled(weights, block, "attention.output.dense", 1)))
    normed = ops.layer_norm(tokens, *_layer(weights, block, "norm2"))
    hidden = ops.gelu(ops.linear(normed, *_layer(weights, block, "mlp.fc1")))
    return ops.add(tokens, ops.linear(hidden, *_scaled(weights, block, "mlp.fc2", 2)))


def _layer(weights: dict[str, Array], block: int, name: str) -> tuple[Array, Array]:
    prefix = f"encoder.layer.{block - 1}.{name}"
    return weights[f"{prefix}.weight"], weights[f"{prefix}.bias"]


def _scaled(weights: dict[str, Array], block: int, name: str, layer_scale: int) -> tuple[Array, Array]:
    """A linear layer with the layer scale that follows it folded in."""
    weight, bias = _layer(weights, block, name)
    scale = weights[f"encoder.layer.{block - 1}.layer_scale{layer_scale}.lambda1"]
    return weight * scale[:, None], bias * scale


def _token_offsets(weights: dict[str, Array], side: int) -> Array:
    """What is added to the projected patches: the class token, the bias and the positions."""
    positions = weights["embeddings.position_embeddings"][0]
    trained_side = round((len(positions) - 1) ** 0.5)
    planes = positions[1:].T.reshape(WIDTH, trained_side, trained_side)
    resized = [cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes]
    patches = np.stack(resized, axis=-1).reshape(-1, WIDTH)
    patches = patches + weights["embeddings.patch_embeddings.projection.bias"]
    return np.concatenate([weights["embeddings.cls_token"][0] + positions[:1], patches])[None]
