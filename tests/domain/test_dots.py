import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tongue_core.domain.dots import abnormal_share, dot_centres, map_to_dots, mask_to_dots


@given(st.integers(1, 300), st.integers(1, 300))
def test_a_dot_takes_the_label_of_the_pixel_under_its_centre(height, width):
    mask = np.random.default_rng(height * width).integers(0, 4, (height, width), np.uint8)
    dots = mask_to_dots(mask)
    rows, columns = dots.shape
    assert (rows, columns) == ((24, 16) if height > width else (16, 24))
    half = Fraction(1, 2)
    for (row, column), label in np.ndenumerate(dots):
        assert (
            label
            == mask[math.floor((row + half) * height / rows), math.floor((column + half) * width / columns)]
        )


def test_a_map_is_read_where_the_dots_stand():
    ys, xs = (np.indices((52, 52)) + 0.5) / 52
    read = map_to_dots(np.stack([ys * 300, xs * 500, ys], axis=-1), 300, 500)
    rows, columns = dot_centres(300, 500)
    assert read[:, 0, 0] == pytest.approx(rows, abs=0.2)
    assert read[0, :, 1] == pytest.approx(columns, abs=0.2)


def test_the_abnormal_share_is_of_the_tongue_alone():
    assert abnormal_share(np.array([0, 0, 0, 1, 1, 1, 2, 3])) == 0.25
    assert abnormal_share(np.zeros(4)) is None
