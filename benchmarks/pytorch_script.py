"""The product's network pass beside the same network as a researcher would script it.

Needs `pip install torch transformers`, which the product itself does not use.
"""

from functools import partial

import numpy as np
import torch
from transformers import AutoModel

from benchmarks.baseline import measure_b, median_seconds, report
from tongue_core.networks import dinov2, features
from tongue_core.networks.weights import SOURCES

REPEATS = 20

if __name__ == "__main__":
    b = measure_b()
    source = SOURCES[dinov2.NETWORK]
    # The same blocks as the product runs, so that only the runtime differs.
    network = AutoModel.from_pretrained(source.repository, revision=source.revision).eval()
    network.encoder.layer = network.encoder.layer[: features.BLOCKS[-1]]
    prepared = np.random.default_rng(0).standard_normal((features.SIZE, features.SIZE, 3), np.float32)
    batch = torch.from_numpy(prepared).permute(2, 0, 1)[None]
    for low in (False, True):
        precision = "bfloat16" if low else "float32"
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=low):
            report(f"PyTorch, {precision}", median_seconds(lambda: network(batch), REPEATS), b)
        own_pass = partial(dinov2.normed_tokens, prepared, features.BLOCKS, bfloat16=low)
        report(f"TongueMap, {precision}", median_seconds(own_pass, REPEATS), b)
