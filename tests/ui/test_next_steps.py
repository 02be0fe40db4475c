from tongue_core.demo.study import SECOND_READER, add_synthetic_photos
from tongue_core.study import queue
from tongue_core.study.people import ensure_reader
from tongue_core.study.photos import exclude
from tongue_ui.home.next_steps import next_steps


def pages(study, reader):
    return [step.page for step in next_steps(study, queue.standing(study, ensure_reader(study, reader).id))]


def test_labelling_comes_first_and_training_once_there_is_enough(labelled_study):
    labelled_study.set_setting("second_reading_share", 0)
    assert pages(labelled_study, "Reader A") == ["label", "train"]
    for unread in range(13, 17):
        exclude(labelled_study, unread, "Blurred")
    assert pages(labelled_study, "Reader A") == ["train"]


def test_a_small_finished_study_asks_for_adjudication_and_then_for_photos(study):
    add_synthetic_photos(study, 1, read_twice=1)
    assert pages(study, SECOND_READER) == ["agreement"]
    exclude(study, 1, "Blurred")
    assert pages(study, SECOND_READER) == ["photos"]
