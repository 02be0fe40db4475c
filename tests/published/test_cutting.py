import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tongue_core.domain.arrays import resize
from tongue_core.domain.classes import Label
from tongue_core.domain.examples import Picture
from tongue_core.published.cutting import PAPER_CROPS, cut, grid_centres, sample_centres, share_out


@pytest.mark.parametrize(("height", "width"), [(384, 576), (576, 384), (1536, 2304)])
def test_crops_agree_with_cutting_and_resizing_each_one(height, width):
    pixels = resize(np.random.default_rng(0).integers(0, 255, (30, 30, 3), np.uint8), height, width)
    crops = cut(Picture.of(pixels), grid_centres(height, width))
    assert crops.shape == (384, 96, 96, 3)
    side = max(height, width) // 12
    mirrored = np.pad(pixels, [(side // 2, side // 2)] * 2 + [(0, 0)], mode="symmetric")
    cell = side // 2
    expected = [
        resize(mirrored[y : y + side, x : x + side], 96, 96)
        for y in range(cell // 2, height, cell)
        for x in range(cell // 2, width, cell)
    ]
    assert np.abs(crops.astype(int) - expected).mean(axis=(1, 2, 3)).max() < 1


@pytest.mark.parametrize(("height", "width"), [(1, 1), (2, 3000), (700, 9)])
def test_a_photo_of_any_shape_gives_all_its_crops(height, width):
    crops = cut(Picture.of(np.full((height, width, 3), 7, np.uint8)), grid_centres(height, width))
    assert crops.shape == (384, 96, 96, 3)
    assert (crops == 7).all()


def test_sampled_crops_take_the_label_under_their_centre_and_find_a_small_lesion():
    labels = np.zeros((640, 960), np.uint8)
    labels[:, 300:700] = Label.NORMAL
    labels[100:180, 400:480] = Label.ABNORMAL
    labels[400:, :] = Label.UNSURE
    centres, sampled = sample_centres(labels, 100, np.random.default_rng(0))
    crops = cut(Picture.of(np.dstack([labels * 60] * 3)), centres)
    assert np.array_equal(crops[:, 48, 48, 0], sampled * 60)
    assert len(np.unique(centres, axis=0)) == 100
    assert set(sampled) == {Label.OTHER, Label.NORMAL, Label.ABNORMAL}
    assert np.count_nonzero(sampled == Label.ABNORMAL) >= 4


def test_a_wholly_unsure_photo_gives_no_crops():
    centres, sampled = sample_centres(np.full((50, 50), Label.UNSURE, np.uint8), 9, np.random.default_rng(0))
    assert len(centres) == len(sampled) == 0


@given(st.integers(1, 30_000))
def test_the_number_of_crops_is_capped_for_any_study(photos):
    chosen, count = share_out(photos, PAPER_CROPS)
    assert len(set(chosen)) == len(chosen)
    assert max(chosen) < photos
    assert min(photos * 128, 0.85 * PAPER_CROPS) <= len(chosen) * count <= PAPER_CROPS
