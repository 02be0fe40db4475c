from pathlib import Path

import numpy as np
import pytest

from tests.networks.runtime import use_runtime
from tongue_core.networks import sam
from tongue_core.networks.runtimes import Runtime
from tongue_core.networks.sam import Click


@pytest.mark.parametrize(
    ("runtime", "size"), [(Runtime.OPENVINO, 512), (Runtime.TENSORFLOW, 256), (Runtime.NUMPY, 256)]
)
def test_float32_matches_the_reference(runtime, size, monkeypatch):
    """scripts/sam_reference.py wrote the file."""
    use_runtime(monkeypatch, runtime)
    reference = np.load(Path(__file__).with_name("sam.npz"))
    noise = np.random.RandomState(0).randn(1, size, size, 3).astype("float32")[0]
    embedding, box = sam.encode_prepared(noise, bfloat16=False), (0.2, 0.3, 0.7, 0.8)
    boxed = sam.decode(embedding, box)
    clicked = sam.decode(embedding, box, [Click(0.4, 0.5, True), Click(0.65, 0.35, False)], boxed[0][0])
    for name, (logits, ious) in {"boxed": boxed, "clicked": clicked}.items():
        assert np.abs(logits[:, ::5, ::5] - reference[f"{name}_{size}"]).max() < 2e-3
        assert np.abs(ious - reference[f"{name}_ious_{size}"]).max() < 1e-4
