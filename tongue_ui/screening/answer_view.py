"""One photo's screening answer: the decision, its lesions, and Grad-CAM."""

import streamlit as st

from tongue_core.domain.answers import LESION_MAP, ScreeningAnswer
from tongue_core.domain.arrays import Rgb
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.jobs.predicting import AnyModel, FinderModel
from tongue_core.methods.screening.referral import Decision
from tongue_core.reporting.answers.answer_summaries import grad_cam_choices, percent, possible_classes
from tongue_core.reporting.answers.lesion_marks import draw_lesions
from tongue_core.reporting.answers.overlays import draw_heat
from tongue_core.reporting.answers.photo_answers import PhotoAnswer, drawing_copy
from tongue_core.study.models import Kind, Model, list_models
from tongue_ui.widgets import plots
from tongue_ui.widgets.answers.answer_notice import show_summary
from tongue_ui.widgets.answers.subjects import Subject, kept, note_if_seen
from tongue_ui.widgets.text import plain

LONE_PICTURE_HEIGHT = 470
PAIR_HEIGHT = 330


def describe_model(model: AnyModel) -> None:
    if isinstance(model, FinderModel):
        st.caption(
            "The finder refers every lesion that it finds. It compares each with nine kinds, and a lesion "
            "may be none of them. For the study's own classes, train a screening model."
        )
        return
    decision = Decision.from_settings(model.settings)
    (st.warning if decision.refers_everyone else st.caption)(plain(decision.describe()))


def render(subject: Subject, model: AnyModel) -> None:
    photo, answer = kept("screening", subject.question(model), lambda: _look(subject, model))
    show_summary(answer.summary, "Treat it as a referral until a clinician has looked." * bool(answer.reason))
    if not isinstance(model, FinderModel) and (unseen := model.settings["unseen_classes"]):
        st.warning(
            plain(f"This model never saw {' or '.join(unseen)}, which it can neither find nor rule out.")
        )
    if answer.reason or not isinstance(answer.raw, ScreeningAnswer):
        plots.show_answer(encode_jpeg(photo), answer, "screening_chart", LONE_PICTURE_HEIGHT)
        return
    shares = possible_classes(answer.raw)
    for column, (name, share) in zip(st.columns(max(1, len(shares))), shares.items(), strict=False):
        column.progress(share, f"{plain(name.capitalize())} **{plain(percent(share))}**")
    if answer.raw.ruled_out:
        ruled_out = plain(" and ".join(answer.raw.ruled_out))
        st.caption(f"A lesion was found, which rules out {ruled_out}, so these do not add up to 100%.")
    # A portrait photo at a column's full width would not fit on the screen.
    width = round(PAIR_HEIGHT * photo.shape[1] / len(photo))
    _show_pair(subject, photo, answer, grad_cam_choices(answer.raw, model), width)
    note_if_seen(subject, model)
    if region_models := list_models(subject.study, Kind.REGIONS):
        _offer_point_map(subject, region_models[0], width)


def _offer_point_map(subject: Subject, model: Model, width: int) -> None:
    folded = st.expander(f"Point map by {plain(model.name)}", key="screening_with_dots", on_change="rerun")
    if folded.open:
        with folded:
            question = subject.question(model)
            st.image(kept("dots", question, lambda: encode_jpeg(subject.predict(model).draw())), width=width)


def _look(subject: Subject, model: AnyModel) -> tuple[Rgb, PhotoAnswer]:
    answer = subject.explain(model)
    return drawing_copy(answer.picture), answer


def _show_pair(subject: Subject, photo: Rgb, answer: PhotoAnswer, choices: list[str], width: int) -> None:
    left, right = st.container(width=2 * width).columns(2)
    chooser, slider = st.columns(2, gap="medium")
    name = chooser.selectbox("Grad-CAM for", choices, key=f"grad_cam_{hash(subject.question(answer.model))}")
    opacity = slider.slider("Overlay opacity", 0, 100, 55, 5, "%d%%")
    outlined = draw_lesions(photo, answer.raw.lesions, answer.shape)
    legend = "Lesions are outlined" if answer.lesions else "No lesion was found"
    legend += "; dashes mark a faint finding" if answer.faint_lesions else ""
    left.image(encode_jpeg(outlined), legend, width="stretch")
    heat, explained = answer.grad_cam[name], "the lesion" if name == LESION_MAP else plain(name)
    meaning = "red matters most" if heat.any() else "nothing in the photo speaks for it"
    overlay = encode_jpeg(draw_heat(photo, heat, opacity / 100))
    right.image(overlay, f"Grad-CAM for {explained}: {meaning}", width="stretch")
