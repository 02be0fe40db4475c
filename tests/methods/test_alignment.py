import numpy as np
import pytest

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.demo.visits import grown, seen_again
from tongue_core.domain.classes import Label
from tongue_core.errors import TongueMapError
from tongue_core.methods.alignment import View, align

PIXELS, MASK = synthetic_tongue(3, "precancer")
LESION = MASK == Label.ABNORMAL
FIRST = View(PIXELS, MASK.shape, LESION)


def test_a_lesion_that_grew_is_not_aligned_back_to_its_old_size():
    pixels, larger = grown(PIXELS, LESION, 1.5)
    pixels, moved, _ = seen_again(pixels, LESION + larger.astype(np.uint8), np.random.default_rng(0))
    # The later photo has twice as many pixels each way as the picture that is aligned.
    shape = (2 * MASK.shape[0], 2 * MASK.shape[1])
    alignment = align(FIRST, View(pixels, shape, moved > 0))
    carried = alignment.warp(LESION.astype(np.uint8), MASK.shape, shape, MASK.shape) > 0
    assert alignment.verified
    assert (carried & (moved == 2)).sum() / (carried | (moved == 2)).sum() > 0.9


def test_another_mouth_is_not_aligned_and_pairs_of_points_do_not_make_it_verified():
    stranger = View(synthetic_tongue(4, "precancer")[0], MASK.shape)
    pairs = np.array([[(200, 150), (210, 150)], [(400, 150), (410, 150)], [(300, 380), (310, 380)]])
    assert align(FIRST, stranger) is None
    by_hand = align(FIRST, stranger, pairs)
    assert not by_hand.verified
    assert by_hand.carry([(300, 200)]) == pytest.approx(np.array([[310, 200]]))


def test_rough_pairs_of_points_are_refined_by_the_pictures():
    shifted = View(np.roll(PIXELS, 30, axis=1), MASK.shape)
    pairs = np.array([[(200, 150), (236, 146)], [(400, 150), (425, 153)], [(300, 380), (334, 385)]])
    alignment = align(FIRST, shifted, pairs)
    assert alignment.verified
    assert alignment.carry([(300, 380)]) == pytest.approx(np.array([[330, 380]]), abs=1.5)


def test_a_blank_photo_fails_and_points_in_a_line_are_refused():
    blank = View(np.full((40, 30, 3), 128, np.uint8), (40, 30))
    assert align(FIRST, blank) is None
    with pytest.raises(TongueMapError, match="one line"):
        align(FIRST, blank, np.array([[(n, n), (n, n)] for n in (1, 5, 9)]))
