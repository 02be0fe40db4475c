"""What training records of a study, with a stand-in for the method."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.evaluation.made_up import add_patients, photos_on, rediagnose, region_answer, repaint, tongue
from tongue_core.domain.answers import Parameters, Trained
from tongue_core.errors import TongueMapError
from tongue_core.evaluation.healthy_photos import about_healthy_photos
from tongue_core.evaluation.results import scored_results
from tongue_core.evaluation.samples import Sample
from tongue_core.evaluation.staleness import changes_since_training
from tongue_core.jobs import training
from tongue_core.study.models import list_models, taught_photos
from tongue_core.study.stored_answers import answered_photo_ids, save_answer


@pytest.fixture
def method(study, monkeypatch):
    """It answers each photo with its own labels, and calls `meanwhile` before it ends."""
    add_patients(study, range(12), photos_each=1)

    def train(examples, **_):
        answers = {example.picture.key: region_answer(example.load_labels()) for example in examples}
        stand_in.meanwhile()
        return Trained(Parameters({"w": np.zeros(1)}, {}), answers)

    stand_in = SimpleNamespace(train=train, meanwhile=lambda: None, LEARNS_FROM_HEALTHY=True)
    monkeypatch.setattr(training, "method_module", lambda *_: stand_in)
    return stand_in


def test_an_unpainted_photo_that_is_diagnosed_normal_teaches_until_its_label_changes(study, method):
    (one, other), cancer = photos_on(study, "train", "normal"), photos_on(study, "train", "cancer")[0]
    study.write("UPDATE photos SET revision_id = NULL WHERE id IN (?, ?, ?)", (one.id, other.id, cancer.id))
    model = training.train(study, "regions", "model")
    taught = {each.photo_id: each.truth_id for each in taught_photos(study, model)}
    assert (taught[one.id], taught[other.id], cancer.id in taught) == (None, None, False)
    assert changes_since_training(study, model) is None
    save_answer(study, model, one.id, region_answer(tongue(2)), out_of_fold=True)
    results = scored_results(study, model, Sample.TRAINING)
    assert len(results) == 5 and "marked 1 of the 2 photos" in about_healthy_photos(study, results)

    repaint(study, one, tongue(3))
    rediagnose(study, other, "benign")
    rediagnose(study, cancer, "normal")
    assert changes_since_training(study, model) == (
        "Since this model was trained: 2 training photos relabelled, 1 training photo newly labelled."
    )


def test_a_photo_that_is_cropped_during_training_keeps_no_stale_map(study, method):
    photo = photos_on(study, "train")[0]
    method.meanwhile = lambda: study.write("UPDATE photos SET sha256 = 'cropped' WHERE id = ?", (photo.id,))
    model = training.train(study, "regions", "model")
    assert answered_photo_ids(study, model, out_of_fold=True) == {
        other.id for other in photos_on(study, "train")[1:]
    }
    assert changes_since_training(study, model) == "Since this model was trained: 1 training photo cropped."


def test_the_name_of_another_kinds_model_is_refused(study, method):
    training.train(study, "regions", "model")
    with pytest.raises(TongueMapError, match="name of a model for regions"):
        training.train(study, "screening", "Model")
    assert [model.name for model in list_models(study)] == ["model"]
