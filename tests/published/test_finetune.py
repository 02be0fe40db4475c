import json
from dataclasses import replace

import numpy as np
import pytest

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.examples import Diagnoses, Picture, ScreeningExample
from tongue_core.domain.progress import silent
from tongue_core.errors import Cancelled, TongueMapError
from tongue_core.published import finetune
from tongue_core.published.recipe import Recipe
from tongue_core.runtime.cache import NO_CACHE, ArrayCache

DIAGNOSES = ["cancer", "normal", "normal"] * 6 + ["benign"]
EXAMPLES = [
    ScreeningExample(Picture.of(synthetic_tongue(n, name)[0], f"photo{n}"), n, n % 5, n >= 12, name)
    for n, name in enumerate(DIAGNOSES)
]
EXAMPLES[18] = replace(EXAMPLES[18], picture=Picture.of(EXAMPLES[18].picture.load(None) // 10, "photo18"))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return ArrayCache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def trained(cache):
    """The whole recipe, but unfreezing only the last block: each further one costs seconds to compile."""
    stages = Recipe(max_epochs=3).stages[:2]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Recipe, "stages", stages)
        return finetune.train(EXAMPLES, Diagnoses(), cache=cache, progress=silent, seed=0)


@pytest.fixture(scope="module")
def model(trained):
    return finetune.load(trained.parameters)


def test_tells_the_classes_apart_on_validation_patients(trained):
    assert list(trained.out_of_fold) == [f"photo{n}" for n in range(12, 19)]
    scores = [trained.out_of_fold[f"photo{n}"].referral_score for n in range(12, 18)]
    assert min(scores[::3]) > max(scores[1::3] + scores[2::3])


def test_a_loaded_model_gives_the_same_answer_with_a_map_for_each_class(trained, model):
    answer, maps = model.explain(EXAMPLES[12].picture, NO_CACHE)
    assert answer.probabilities == pytest.approx(trained.out_of_fold["photo12"].probabilities, abs=1e-3)
    assert list(maps) == ["lesion", "cancer", "normal"]
    assert (maps["cancer"].shape, maps["cancer"].max()) == ((7, 7), 1)


def test_a_photo_that_is_turned_away_in_use_is_turned_away_out_of_fold(trained, model):
    assert trained.out_of_fold["photo18"].reason == model.predict(EXAMPLES[18].picture, NO_CACHE).reason
    assert "too dark" in trained.out_of_fold["photo18"].reason


def test_a_blank_picture_is_turned_away(model):
    answer = model.predict(Picture.of(np.full((300, 400, 3), 128, np.uint8)), NO_CACHE)
    assert answer.reason
    assert answer.refer


def test_says_what_ran_and_what_it_never_learned(trained):
    settings = json.loads(json.dumps(trained.parameters.settings, allow_nan=False))
    assert "The class weights were cancer 0.65, normal 0.35." in settings["description"]
    assert settings["unseen_classes"] == ["precancer", "benign"]
    assert settings["refers_everyone"]
    assert not any(name.startswith(("conv_stem", "blocks.5")) for name in trained.parameters.arrays)


def test_resumes_only_the_same_run(cache, tmp_path):
    def epochs_run(examples, stop_after=None):
        points = []

        def progress(fraction, message, point=None):
            points.extend([point] if point else [])
            if len(points) == stop_after:
                raise Cancelled

        options = {"augment": False, "fine_tune": False, "max_epochs": 3, "checkpoints": tmp_path}
        finetune.train(examples, Diagnoses(), cache=cache, progress=progress, seed=0, **options)
        return len(points)

    with pytest.raises(Cancelled):
        epochs_run(EXAMPLES, stop_after=2)
    assert epochs_run([replace(EXAMPLES[0], diagnosis="normal"), *EXAMPLES[1:]]) == 3
    assert epochs_run(EXAMPLES) == 1


def test_an_impossible_target_is_refused_before_any_work():
    def no_work(*report):
        raise AssertionError

    with pytest.raises(TongueMapError, match="impossible"):
        finetune.train(EXAMPLES, Diagnoses(), cache=NO_CACHE, progress=no_work, seed=0, target_sensitivity=95)
