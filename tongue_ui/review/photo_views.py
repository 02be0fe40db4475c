"""One photo under review: its ground truth, one or two models' answers, and the patient's visits."""

import numpy as np
import streamlit as st

from tongue_core.domain.answers import RegionAnswer, ScreeningAnswer
from tongue_core.domain.arrays import Array, fitted_shape, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import abnormal_share, mask_to_dots
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.evaluation.records import SCORED_LONG_SIDE
from tongue_core.evaluation.results import Results
from tongue_core.jobs.predicting import explain_photo
from tongue_core.metrics.regions import overlap
from tongue_core.reporting.cases import outcome
from tongue_core.reporting.overlays import draw_heat, draw_mask
from tongue_core.reporting.tables import Cell, Table
from tongue_core.runtime import worker
from tongue_core.study.models import Model
from tongue_core.study.photos import Photo, count_photos, load_pixels, preview_jpeg, select_photos
from tongue_core.study.readings import load_mask
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import mark_shown
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.panels import Panel, side_by_side
from tongue_ui.widgets.plots import show_chart
from tongue_ui.widgets.text import plain

LONG_SIDE = 1400
VISIT_LONG_SIDE = 480
VISITS_A_ROW = 4
MOST_VISITS = 12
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
    mask, pixels = load_mask(study, photo.revision_id or 0), view == PIXELS
    shape = fitted_shape(photo.height, photo.width, SCORED_LONG_SIDE)
    truth = resize_mask(mask, *shape) if pixels else mask_to_dots(mask)
    predicted = {name: answer.pixels(*shape) if pixels else answer.dots for name, answer in answers.items()}
    panels = [Panel("Ground truth", truth)]
    if len(answers) == 1:
        ((name, labels),) = predicted.items()
        panels.append(Panel("Prediction", labels, answers[name].dot_probabilities))
        panels.append(Panel(f"Difference in {label.word}", labels, against=truth))
    else:
        panels += [
            Panel(f"{name}: {label.word}", labels, against=truth) for name, labels in predicted.items()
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
    for name, labels in predicted.items():
        found = overlap(truth, labels, label)
        ratios = (
            "undefined" if one is None else f"{one:.2f}" for one in (found.iou, found.precision, found.recall)
        )
        rows.append([name, found.truth, found.predicted, found.both, *ratios])
    unit = f"{label.word.capitalize()} {'pixels' if pixels else 'dots'}"
    return Table(
        "", [unit, "G: ground truth", "P: predicted", "I: in both", "IoU", "Precision", "Recall"], rows
    )


def show_screening(
    study: Study, photo: Photo, answers: dict[str, ScreeningAnswer], models: list[Model], explain: bool
) -> Table:
    panels = [Panel(f"Diagnosed {photo.diagnosis} ({photo.basis})")]
    for model in models if explain else ():
        explained = [answers[model.name].top_class, *([photo.diagnosis] if len(models) == 1 else [])]
        panels += _heat_panels(study, photo, model, list(dict.fromkeys(explained)))
    _show(study, photo, panels, Label.ABNORMAL, False)
    classes = list(dict.fromkeys(name for answer in answers.values() for name in answer.probabilities))
    rows = [
        [
            name,
            answer.top_class,
            "refer" if answer.refer else "no referral",
            *(f"{answer.probabilities.get(each, 0):.0%}" for each in classes),
        ]
        for name, answer in answers.items()
    ]
    return Table("", ["Model", "Predicted", "Decision", *(name.capitalize() for name in classes)], rows)


def show_visits(study: Study, photo: Photo, results: Results) -> None:
    theirs = "photos.patient_id = :patient AND excluded IS NULL", {"patient": photo.patient_id}
    if (count := count_photos(study, *theirs)) < 2:
        return
    folded = st.expander(f"This patient's {count} photos, side by side", key="visits", on_change="rerun")
    if not folded.open:
        return
    visits = select_photos(study, *theirs, order="captured_at, length(visit), visit, photos.id")
    first = max(
        0, min([visit.id for visit in visits].index(photo.id) - MOST_VISITS // 2, count - MOST_VISITS)
    )
    for place, visit in enumerate(visits[first : first + MOST_VISITS]):
        if place % VISITS_A_ROW == 0:
            columns = folded.columns(min(count, VISITS_A_ROW))
        with columns[place % VISITS_A_ROW]:
            _show_visit(study, visit, results, current=visit.id == photo.id)


def _show_visit(study: Study, photo: Photo, results: Results, *, current: bool) -> None:
    pixels = load_pixels(study, photo, VISIT_LONG_SIDE)
    facts = [photo.visit and f"Visit {photo.visit}", (photo.captured_at or "")[:10], photo.diagnosis]
    if photo.revision_id:
        mask = resize_mask(load_mask(study, photo.revision_id), *pixels.shape[:2])
        pixels = draw_mask(pixels, mask, 0.3)
        facts.append(f"{abnormal_share(mask) or 0:.0%} painted abnormal (hatched blue)")
    st.image(encode_jpeg(pixels))
    st.caption(("**Under review** · " if current else "") + plain(" · ".join(filter(None, facts))))
    if len(rows := np.flatnonzero(results.photos == photo.id)):
        mark_shown(study, [photo.id])
        st.caption(plain(outcome(results.take(rows))))


def _show(study: Study, photo: Photo, panels: list[Panel], label: Label, pixels: bool) -> None:
    shape = photo.height, photo.width
    figure = side_by_side(preview_jpeg(study, photo, LONG_SIDE), shape, panels, label, pixels=pixels)
    show_chart(figure.update_layout(uirevision=photo.id), f"review_{photo.id}")


def _heat_panels(study: Study, photo: Photo, model: Model, classes: list[str | None]) -> list[Panel]:
    """None stands for the model's own top class."""
    with shown_errors():
        top_class, maps = _explained(study, model, photo.id, (model.sha256, photo.sha256))
        pixels = load_pixels(study, photo, LONG_SIDE // 2)
        return [
            Panel(
                f"Grad-CAM of {model.name}: {name} (red matters most)",
                jpeg=encode_jpeg(draw_heat(pixels, maps[name])),
            )
            for name in (name or top_class for name in classes)
            if name in maps
        ]
    return []


@st.cache_data(max_entries=8, ttl=600, show_spinner="Finding where the model looked")
def _explained(
    _study: Study, _model: Model, _photo_id: int, hashes: tuple[str, str]
) -> tuple[str, dict[str, Array]]:
    answer, maps = worker.call(explain_photo, _study, _model, _photo_id)
    return answer.top_class, maps
