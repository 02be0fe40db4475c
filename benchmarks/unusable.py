"""Seeded pictures that no model should judge."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from sklearn.datasets import load_sample_images

from tongue_core.domain.arrays import Rgb


def unusable_pictures(mouths: Sequence[Rgb], each: int, seed: int = 0) -> Iterator[tuple[str, Rgb]]:
    """(kind, picture) pairs. The dark, bright and blurred ones are made from `mouths`."""
    random = np.random.default_rng(seed)
    scenes = load_sample_images().images
    shape = (360, 480, 3)
    for _ in range(each):
        mouth = mouths[int(random.integers(len(mouths)))]
        top, left = random.integers(150), random.integers(250)
        scene = scenes[random.integers(2)][top : top + 270, left : left + 360]
        page = np.full(shape, (235, 205, 195), np.uint8)
        for row in range(30, 350, 24):
            words = "".join(random.choice(list("abcdefgh  "), 45))
            cv2.putText(page, words, (15, row), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (30, 20, 20))
        ramp = np.linspace(0.4, 1, shape[1])[:, None] * random.normal((220, 140, 130), 12)
        pictures = {
            "blank": np.broadcast_to(random.uniform(0, 255, 3), shape) + random.normal(0, 2, shape),
            "dark": mouth * random.uniform(0.03, 0.15),
            "bright": 255 - (255 - mouth) * random.uniform(0.03, 0.18),
            "blurred": cv2.GaussianBlur(mouth, (0, 0), max(mouth.shape) * random.uniform(0.012, 0.04)),
            "noise": random.uniform(0, 255, shape),
            "scene": scene,
            "pink scene": scene.mean(axis=2, keepdims=True) * (1.3, 0.8, 0.8) + 25,
            "document": page,
            "pink wall": ramp + random.normal(0, 12, (*shape[:2], 1)),
        }
        for kind, picture in pictures.items():
            yield kind, np.clip(picture, 0, 255).astype(np.uint8)
