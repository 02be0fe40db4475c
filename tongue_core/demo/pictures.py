"""Drawn tongues with known labels. No patient's photo went into them."""

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Mask, Rgb
from tongue_core.domain.classes import Label

SKIN_TONES = np.array([(226, 184, 158), (198, 148, 116), (158, 110, 82), (116, 78, 58)], np.float32)
HEIGHT, WIDTH = 480, 600


def synthetic_tongue(seed: int, diagnosis: str = "benign") -> tuple[Rgb, Mask]:
    """A picture and its labels: an ulcer for cancer, a white patch for precancer, fissures for benign."""
    random = np.random.default_rng([seed, *diagnosis.encode()])
    rows, columns = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    # x and y run from -1 to 1 across the tongue.
    x = (columns - WIDTH * random.uniform(0.45, 0.55)) / (WIDTH * random.uniform(0.25, 0.31))
    y = (rows - HEIGHT * random.uniform(0.5, 0.55)) / (HEIGHT * random.uniform(0.35, 0.41))
    x = x + y * random.uniform(-0.08, 0.08)

    picture = SKIN_TONES[random.integers(len(SKIN_TONES))] * (1 + 0.03 * _noise(random, 60))[..., None]
    mouth = np.hypot(x / 1.28, (y + 0.5) / 0.62)
    _blend(picture, (168, 98, 94), (1.2 - mouth) * 14)
    _blend(picture, (52, 18, 24), (1 - mouth) * 30)
    tooth_edge = -0.93 + 0.1 * x**2 + 0.05 * np.abs(np.sin(x * 9)) ** 0.4
    _blend(picture, (236, 228, 208), np.minimum((tooth_edge - y) * 90, (0.98 - mouth) * 40))

    taper = 1 - 0.16 * np.clip(y, 0, 1)
    edge = (np.abs(x / taper) ** 2.5 + np.abs(np.where(y < 0, y / 0.8, y)) ** 2.5) ** 0.4
    edge += 0.012 * _noise(random, 50)
    tongue = _mucosa(x, y, edge, random)
    # Its shadow on the lip and chin.
    picture *= 1 - 0.5 * np.exp(-np.clip(edge - 1, 0, None) * 9)[..., None]

    mask = np.where(edge < 1, np.uint8(Label.NORMAL), np.uint8(Label.OTHER))
    if diagnosis != "normal":
        lesion = _draw_lesion(tongue, x, y, diagnosis, random)
        mask[lesion & (edge < 1)] = Label.ABNORMAL
    _blend(picture, tongue, (1 - edge) * 80 + 0.5)
    picture = picture * random.uniform(0.85, 1.08) + 2 * _noise(random, 1)[..., None]
    return np.clip(picture, 0, 255).astype(np.uint8), mask


def _mucosa(x: Array, y: Array, edge: Array, random: np.random.Generator) -> Array:
    """A wet, rounded surface with a pale coat, a middle groove and papillae."""
    surface = np.zeros((*x.shape, 3), np.float32) + random.normal((205, 118, 124), 5).astype(np.float32)
    coat = np.exp(-((x / 0.75) ** 2) - ((y + 0.3) / 0.85) ** 2)
    _blend(surface, (214, 188, 182), coat * (0.6 + 0.1 * _noise(random, 14) + 0.16 * _noise(random, 3)))
    _blend(surface, (190, 88, 98), (_noise(random, 5) - 1.2) * 0.9)
    groove = np.exp(-(((x + 0.012 * _noise(random, 30)) / 0.07) ** 2) - (y / 0.6) ** 2)
    shading = 1.06 - 0.22 * edge**5 - 0.3 * np.clip(-y - 0.35, 0, 1) - 0.09 * groove
    surface *= (shading + 0.02 * _noise(random, 2) + 0.015 * _noise(random, 25))[..., None]
    shine = np.exp(-(((np.abs(x) - 0.4) / 0.25) ** 2) - ((y - 0.45) / 0.25) ** 2)
    _blend(surface, (250, 238, 238), shine * np.clip(_noise(random, 3) - 0.5, 0, 1) * 0.7)
    return surface


def _draw_lesion(tongue: Array, x: Array, y: Array, diagnosis: str, random: np.random.Generator) -> Array:
    """Draw on `tongue`, and give the pixels that changed."""
    across, down = x - random.uniform(-0.4, 0.4), y - random.uniform(-0.25, 0.4)
    distance = np.hypot(across / random.uniform(0.24, 0.4), down / random.uniform(0.22, 0.38))
    distance += 0.09 * _noise(random, 30)
    inside = np.clip((1 - distance) * 8 + 0.5, 0, 1)
    if diagnosis == "cancer":
        _blend(tongue, (150, 36, 46), inside * (0.8 + 0.2 * _noise(random, 8)))
        _blend(tongue, (222, 200, 150), (0.55 - distance) * 5 + 0.4 * _noise(random, 7) * inside)
    elif diagnosis == "precancer":
        _blend(tongue, (240, 232, 226), inside * (0.68 + 0.12 * _noise(random, 6)))
    else:
        _blend(tongue, (122, 48, 60), inside * np.clip(1 - np.abs(_noise(random, 16)) * 3.5, 0, 0.85))
    return distance < 1


def _noise(random: np.random.Generator, grain: int) -> Array:
    coarse = random.standard_normal((HEIGHT // grain + 1, WIDTH // grain + 1), np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _blend(picture: Array, colour: Array | tuple[int, int, int], opacity: Array) -> None:
    picture += (np.asarray(colour, np.float32) - picture) * np.clip(opacity, 0, 1)[..., None]
