"""One photo under review: its ground truth, and one or two models' answers."""

import streamlit as st

from tongue_core.domain.answers import RegionAnswer, ScreeningAnswer
from tongue_core.domain.arrays import Array, fitted_shape, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import mask_to_dots
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.evaluation.recording import SCORED_LONG_SIDE, ScoredTruth
from tongue_core.jobs.predicting import explain_photo
from tongue_core.metrics.regions import Overlap
from tongue_core.reporting.answers.answer_summaries import grad_cam_choices, percent, possible_classes
from tongue_core.reporting.answers.overlays import draw_heat
from tongue_core.reporting.tables import Cell, Table
from tongue_core.runtime import worker
from tongue_core.study.models import Model
from tongue_core.study.photos.photo_records import Photo, load_pixels, preview_jpeg
from tongue_core.study.store import Study
from tongue_ui.review.panels import Panel, side_by_side
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.plots import show_chart

LONG_SIDE = 1400
DOTS, PIXELS, BARE = VIEWS = ("Dots", "Pixels", "Photo only")


def show_regions(
    study: Study,
    photo: Photo,
    answers: dict[str, RegionAnswer],
    label: Label,
    view: str,
    explainer: Model | None,
) -> Table:
    """Draws the pictures, and gives the figures that go under them."""
    scored, pixels = ScoredTruth.load(study, photo.revision_id or 0), view == PIXELS
    shape = fitted_shape(photo.height, photo.width, SCORED_LONG_SIDE)
    truth = resize_mask(scored.labels, *shape) if pixels else mask_to_dots(scored.labels)
    predicted = {name: answer.pixels(*shape) if pixels else answer.dots for name, answer in answers.items()}
    boxes = [lesion.box for lesion in scored.lesions if lesion.is_box]
    panels = [Panel("Ground truth" + ", lesions only" * scored.lesions_only, truth, boxes=boxes)]
    if len(answers) == 1:
        ((name, labels),) = predicted.items()
        panels.append(Panel("Answer", labels, answers[name].dot_probabilities, lesions=answers[name].lesions))
        panels.append(Panel(f"Difference in {label.word}", labels, against=truth, boxes=boxes))
    else:
        panels += [
            Panel(f"{name}: {label.word}", labels, against=truth, lesions=answers[name].lesions)
            for name, labels in predicted.items()
        ]
    panels = [Panel("Photo")] if view == BARE else panels
    _show(
        study,
        photo,
        [*panels, *(_heat_panels(study, photo, explainer, [None]) if explainer else ())],
        label,
        pixels,
    )

    rows: list[list[Cell]] = []
    unscored = scored.boxes_only if label is Label.ABNORMAL else scored.lesions_only
    for name, labels in predicted.items():
        found = Overlap.of(scored.confusion(labels), label)
        ratios = (
            "undefined" if one is None else f"{one:.2f}" for one in (found.iou, found.precision, found.recall)
        )
        rows.append(
            [name, found.truth, found.predicted, found.both, *(["not scored"] * 3 if unscored else ratios)]
        )
    unit = f"{label.word.capitalize()} {'pixels' if pixels else 'dots'}"
    notes = [
        "The inside of a box is not counted, since a box is no outline." * bool(boxes),
        "This reading has no green, so only its abnormal class is scored." * scored.lesions_only,
    ]
    header = [unit, "G: ground truth", "P: predicted", "I: in both", "IoU", "Precision", "Recall"]
    return Table("", header, rows, " ".join(notes).strip())


def show_screening(
    study: Study, photo: Photo, answers: dict[str, ScreeningAnswer], models: list[Model], explain: bool
) -> Table:
    panels = [
        Panel(
            f"Diagnosed {photo.diagnosis} ({photo.basis})",
            lesions=next((one.lesions for one in answers.values()), ()),
        )
    ]
    for model in models if explain else ():
        explained = [
            grad_cam_choices(answers[model.name], model)[0],
            *([photo.diagnosis] if len(models) == 1 else []),
        ]
        panels += _heat_panels(study, photo, model, list(dict.fromkeys(explained)), named=len(models) > 1)
    _show(study, photo, panels, Label.ABNORMAL, False)
    classes = list(dict.fromkeys(name for answer in answers.values() for name in answer.probabilities))
    rows = [
        [
            name,
            answer.top_class,
            f"Refer. {answer.referral_reason}" if answer.refer else "No referral",
            *(_chance(answer, each) for each in classes),
        ]
        for name, answer in answers.items()
    ]
    return Table("", ["Model", "Predicted", "Decision", *(name.capitalize() for name in classes)], rows)


def _chance(answer: ScreeningAnswer, name: str) -> str:
    if name in (possible := possible_classes(answer)):
        return percent(possible[name])
    return "ruled out by a lesion" if name in answer.probabilities else "never seen"


def _show(study: Study, photo: Photo, panels: list[Panel], label: Label, pixels: bool) -> None:
    shape = photo.height, photo.width
    figure = side_by_side(preview_jpeg(study, photo, LONG_SIDE), shape, panels, label, pixels=pixels)
    show_chart(figure.update_layout(uirevision=photo.id), f"review_{photo.id}")


def _heat_panels(
    study: Study, photo: Photo, model: Model, classes: list[str | None], named: bool = True
) -> list[Panel]:
    """None stands for the map that the model's answer rests on."""
    with shown_errors():
        first, maps = _explained(study, model, photo.id, (model.sha256, photo.sha256))
        pixels = load_pixels(study, photo, LONG_SIDE // 2)
        return [
            Panel(
                f"Grad-CAM: {name}" + f"\n{model.name}" * named,
                jpeg=encode_jpeg(draw_heat(pixels, maps[name])),
            )
            for name in (name or first for name in classes)
            if name in maps
        ]
    return []


@st.cache_data(max_entries=8, ttl=600, show_spinner="Finding where the model looked")
def _explained(
    _study: Study, _model: Model, _photo_id: int, hashes: tuple[str, str]
) -> tuple[str, dict[str, Array]]:
    answer, maps = worker.call(explain_photo, _study, _model, _photo_id)
    return grad_cam_choices(answer, _model)[0], maps
