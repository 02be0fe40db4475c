"""Write what the reference implementation of SAM 2.1 tiny returns, for tests/networks/test_sam.py.

It needs `torch` and `transformers`, which the product does not: run it in an environment of its own.
"""

from pathlib import Path

import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

REPOSITORY, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
SIZES = (256, 512)
BOX = (0.2, 0.3, 0.7, 0.8)
CLICKS = ((0.4, 0.5), (0.65, 0.35))
INSIDE = (1, 0)
EVERY = 5
"""Shares no factor with the cells, so that the sample meets every place in a cell."""
TARGET = Path(__file__).parents[1] / "tests" / "networks" / "sam.npz"


def answers(size: int) -> dict[str, np.ndarray]:
    config = Sam2Config.from_pretrained(REPOSITORY, revision=REVISION)
    config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    model = Sam2Model.from_pretrained(REPOSITORY, revision=REVISION, config=config).eval()
    noise = np.random.RandomState(0).randn(1, size, size, 3).astype("float32")
    embedding = model.get_image_embeddings(torch.from_numpy(noise).permute(0, 3, 1, 2))

    def decode(**prompt: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        # The reference counts from the first pixel's centre.
        box = torch.tensor([[BOX]]) * size - 0.5
        both = [
            model(image_embeddings=embedding, input_boxes=box, multimask_output=several, **prompt)
            for several in (False, True)
        ]
        return torch.cat([each.pred_masks[0, 0] for each in both]), torch.cat(
            [each.iou_scores[0, 0] for each in both]
        )

    boxed, boxed_ious = decode()
    clicked, clicked_ious = decode(
        input_points=torch.tensor([[CLICKS]]) * size - 0.5,
        input_labels=torch.tensor([[INSIDE]]),
        input_masks=boxed[None, :1],
    )
    return {
        f"boxed_{size}": boxed[:, ::EVERY, ::EVERY].numpy(),
        f"boxed_ious_{size}": boxed_ious.numpy(),
        f"clicked_{size}": clicked[:, ::EVERY, ::EVERY].numpy(),
        f"clicked_ious_{size}": clicked_ious.numpy(),
    }


if __name__ == "__main__":
    with torch.no_grad():
        np.savez_compressed(TARGET, **{key: value for size in SIZES for key, value in answers(size).items()})  # type: ignore[arg-type]
