"""Each kind of label is scored for what it says, and an answer by its own lesions and verdict."""

from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.made_up import (
    CELL,
    add_model,
    photos_on,
    region_answer,
    repaint,
    screening_answer,
    tongue,
)
from tongue_core.domain.lesions import FoundLesion
from tongue_core.evaluation.queue import LABEL_ERRORS, Filters, review_queue
from tongue_core.evaluation.results import scored_results
from tongue_core.evaluation.samples import Sample
from tongue_core.evaluation.summary import headline, lead_scores, plain_result, summarise
from tongue_core.reporting.scores.lesion_tables import lesion_tables
from tongue_core.reporting.scores.score_tables import lead_table
from tongue_core.study.lesions.descriptions import change_details
from tongue_core.study.lesions.outlines import photo_outlines
from tongue_core.study.models import Kind
from tongue_core.study.patients.people import ensure_reader
from tongue_core.study.photos.photo_records import set_site
from tongue_core.study.readings.reading_log import Reading, save_mask

SPOT = ((21.5, 21.5), (24.5, 21.5), (24.5, 24.5), (21.5, 24.5))


def scored(study, answers, kind=Kind.REGIONS):
    results = scored_results(study, add_model(study, kind, "model", answers), Sample.TRAINING)
    return results.take(np.isin(results.photos, list(answers)))


def test_a_box_is_scored_for_detection_and_not_for_overlap(clinic):
    inside, spilling, missed = photos = photos_on(clinic, "train", "cancer")[:3]
    for photo in photos:
        reading = Reading(photo.id, ensure_reader(clinic, "Reader A").id)
        save_mask(clinic, reading, tongue(10), "import", boxes=[(6 * CELL, 5 * CELL, 16 * CELL, 10 * CELL)])
    masks = {inside.id: tongue(1, start=9), spilling.id: tongue(12), missed.id: tongue(0)}
    results = scored(clinic, {photo_id: region_answer(mask) for photo_id, mask in masks.items()})
    summary = summarise(results)
    assert (summary["all_lesions"]["found"].hits, summary["all_lesions"]["iou"].value) == (2, None)
    for unit in ("classes", "pixels"):
        assert {summary[unit]["abnormal"][name].value for name in ("iou", "precision", "false_alarms")} == {
            None
        }
    assert summary["classes"]["normal"]["precision"].value == 1
    assert headline(results) == "On 3 photos of 2 patients, the model found 2 of the 3 lesions."
    assert "Abnormal IoU" not in lead_scores(results)
    assert review_queue(clinic, results, Filters("abnormal"))[0] == missed.id


def test_a_reading_of_lesions_only_does_not_score_normal_mucosa_as_wrong(clinic):
    partly, fully = photos_on(clinic, "train", "cancer")[:2]
    repaint(clinic, partly, tongue(10) * (tongue(10) == 2))
    results = scored(clinic, dict.fromkeys((partly.id, fully.id), region_answer(tongue(10))))
    classes, confusion = summarise(results)["classes"], summarise(results)["confusion"]
    assert [(classes[name]["iou"].value, classes[name]["iou"].count) for name in classes] == [
        (1, 2),
        (1, 1),
        (1, 1),
    ]
    assert (classes["normal"]["precision"].value, classes["normal"]["false_alarms"].count) == (1, 0)
    assert (classes["normal"]["ap"].value, confusion["other"]["normal"]) == (1, 0)
    assert len(review_queue(clinic, results, Filters(error=LABEL_ERRORS))) == 0


def test_lesions_are_found_by_the_answers_own_list_even_between_the_dots(clinic):
    clear, faint = photos_on(clinic, "train", "cancer")[:2]
    healthy, mask = photos_on(clinic, "train", "normal")[0], tongue(0)
    mask[21:25, 21:25] = 2
    for photo in (clear, faint):
        repaint(clinic, photo, mask)
    answers = {
        photo.id: replace(region_answer(tongue(0)), lesions=(FoundLesion(SPOT, 0.8, faint=photo is faint),))
        for photo in (clear, faint, healthy)
    }
    results = scored(clinic, answers)
    small = summarise(results)["lesions"]["small"]
    assert [small[name].value for name in ("found", "found_by_dots", "iou")] == [0.5, 0, 0.5]
    assert summarise(results)["all_lesions"]["findings_on_a_lesion"].value == 0.5
    assert plain_result(results).endswith(
        "found 1 of the 2 lesions, and marked 1 of the 1 photo with no lesion."
    )
    assert lead_scores(results)["Marked with no lesion"].value == 1


def test_an_abnormal_region_is_a_finding_even_if_the_answer_lists_no_lesion(clinic):
    photo = photos_on(clinic, "train", "cancer")[0]
    lesions = summarise(scored(clinic, {photo.id: replace(region_answer(tongue(5)), lesions=())}))[
        "all_lesions"
    ]
    assert [lesions[name].value for name in ("found", "iou", "findings_on_a_lesion")] == [1, 0.5, 1]


def test_detection_and_overlap_follow_each_lesions_present_type_and_site(clinic):
    one, other = photos_on(clinic, "train", "cancer")[:2]
    model = scored(clinic, {one.id: region_answer(tongue(6)), other.id: region_answer(tongue(0))}).model
    assert len(lesion_tables(scored_results(clinic, model, Sample.TRAINING))) == 1
    change_details(clinic, photo_outlines(clinic, one.id)[0].lesion_id, {"type": "ulcer"})
    set_site(clinic, other.id, "left cheek")
    _, by_type, by_site = lesion_tables(scored_results(clinic, model, Sample.TRAINING))
    figures = [
        [*table.rows[0][:2], *(cell.value for cell in table.rows[0][2:])] for table in (by_type, by_site)
    ]
    assert figures == [["Ulcer", 1, 1, pytest.approx(0.6)], ["Buccal mucosa", 1, 0, 0]]


def test_screening_is_scored_by_the_class_and_referral_that_a_user_would_see(clinic):
    photo = photos_on(clinic, "train", "cancer")[0]
    answer = replace(screening_answer("normal"), lesions=(FoundLesion(SPOT, 0.9),), unexplained=True)
    summary = summarise(scored(clinic, {photo.id: answer}, Kind.SCREENING))
    assert (summary["confusion"]["cancer"]["normal"], summary["confusion"]["cancer"][answer.top_class]) == (
        0,
        1,
    )
    assert (summary["referral"]["sensitivity"].value, summary["threshold_alone"]["sensitivity"].value) == (
        1,
        0,
    )


def test_a_study_of_boxes_has_no_empty_column_for_a_baseline(clinic):
    photos = photos_on(clinic, "train", "cancer")
    for photo in photos:
        reading, box = Reading(photo.id, 1), (6 * CELL, 5 * CELL, 16 * CELL, 10 * CELL)
        save_mask(clinic, reading, tongue(10) * (tongue(10) == 2), "import", boxes=[box])
    results = scored(clinic, {photo.id: region_answer(tongue(10)) for photo in photos})
    assert lead_table(clinic, results).header == ["", "Model"]
