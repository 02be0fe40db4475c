import numpy as np
import pytest

from tongue_core.errors import TongueMapError
from tongue_core.published.recipe import Recipe, augmented, class_weights, random_view


def test_the_papers_counts_give_its_class_weights():
    assert class_weights([372, 141, 144, 1153]).tolist() == [0.15, 0.4, 0.4, 0.05]


def test_rounding_never_drops_a_class():
    assert class_weights([3, 5000]).tolist() == [1, 0.05]


def test_the_default_is_the_papers_final_model():
    recipe = Recipe()
    assert recipe.title == "EfficientNetB0 + DA + WB + FT"
    assert [stage.blocks for stage in recipe.stages] == list(range(8))
    assert (recipe.stages[0].learning_rate, recipe.stages[0].max_epochs) == (0.01, 60)


def test_each_stage_is_a_switch():
    assert [stage.blocks for stage in Recipe("vgg16", fine_tune=False).stages] == [0]
    assert [stage.blocks for stage in Recipe("vgg16", transfer=False).stages] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("switches", "advice"),
    [({"transfer": False, "fine_tune": False}, "switch one on"), ({"max_epochs": 0}, "at least one epoch")],
)
def test_a_recipe_that_trains_nothing_is_refused(switches, advice):
    with pytest.raises(TongueMapError, match=advice):
        Recipe(**switches)


def test_views_fill_the_papers_ranges():
    random = np.random.default_rng(0)
    views = np.array([random_view(101, 101, random) for _ in range(2000)])
    flips = np.sign(views[:, [0, 1], [0, 1]])
    across = views[:, :, 0] * flips[:, :1]
    angles, zooms = np.degrees(np.arctan2(across[:, 1], across[:, 0])), np.hypot(*across.T)
    shifts = (views @ [50, 50, 1] - 50) / 101
    assert len(np.unique(flips, axis=0)) == 4
    assert (angles.min(), angles.max()) == pytest.approx((-30, 30), abs=0.2)
    assert (zooms.min(), zooms.max()) == pytest.approx((0.8, 1), abs=0.002)
    assert [*shifts.min(axis=0), *shifts.max(axis=0)] == pytest.approx([-0.1, -0.1, 0.1, 0.1], abs=0.002)


def test_gaps_are_filled_from_the_nearest_pixel():
    pixels = np.full((64, 64, 3), 200, np.uint8)
    pixels[2:-2, 2:-2] = 90
    views = [augmented(pixels, np.random.default_rng(seed)) for seed in range(30)]
    assert min(view.min() for view in views) == 90
    # Only a repeated border, not a mirrored one, can turn a two-pixel frame into a wide corner.
    assert any((view[:5, :5] == 200).all() for view in views)
