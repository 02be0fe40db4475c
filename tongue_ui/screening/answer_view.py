"""Screening answers on the page: the list by urgency, and one photo with its Grad-CAM."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from tongue_core.domain.answers import ScreeningAnswer
from tongue_core.domain.arrays import Array, Rgb
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.errors import TongueMapError
from tongue_core.methods.screening.referral import Decision
from tongue_core.reporting.overlays import draw_dots, draw_heat
from tongue_core.reporting.urgency import Screened, urgency, urgency_csv, urgency_table
from tongue_core.study.models import Kind, Model, list_models
from tongue_core.study.store import Study
from tongue_ui.widgets.notices import cannot_assess
from tongue_ui.widgets.subjects import Subject, Upload, kept, note_if_seen
from tongue_ui.widgets.text import plain

PICTURE_HEIGHT = 480


def describe_model(model: Model) -> None:
    decision = Decision.from_settings(model.settings)
    if decision.unseen_classes:
        unseen = " or ".join(decision.unseen_classes)
        st.warning(plain(f"This model never saw {unseen}, which it can neither find nor rule out."))
    (st.warning if decision.refers_everyone else st.caption)(plain(decision.describe()))


def render(study: Study, subjects: Sequence[Subject], model: Model) -> None:
    uploads = [subject for subject in subjects if isinstance(subject, Upload)]
    subject = _choose_from_list(uploads, model) if len(uploads) > 1 else subjects[0]
    photo, (prediction, maps) = kept(
        "screening", (subject.key, model.id), lambda: (subject.pixels(), subject.explain(model))
    )
    if prediction.reason:
        cannot_assess(f"{prediction.reason} Treat it as a referral until a clinician has looked.")
        st.image(encode_jpeg(photo), width=480)
        return
    _show_decision(prediction, Decision.from_settings(model.settings))
    _show_pictures(study, subject, photo, prediction, maps)
    note_if_seen(subject, model)


def _choose_from_list(uploads: Sequence[Upload], model: Model) -> Upload:
    screened = list(zip(uploads, _screen(uploads, model), strict=True))
    screened.sort(key=lambda pair: urgency(pair[1]), reverse=True)
    answers, classes = [answer for _, answer in screened], model.settings["classes"]
    attention = sum(not answer.assessed or answer.assessed.refer for answer in answers)
    st.write(f"**{attention} of {len(answers)}** photos need a clinician. Tick a row to see its photo.")
    header, rows = urgency_table(answers, classes)
    selection = st.dataframe(
        pd.DataFrame(rows, columns=header),
        hide_index=True,
        height=min(36 * (len(rows) + 1), 260),
        placeholder="",
        column_config={name: st.column_config.NumberColumn(format="percent") for name in header[2:-1]},
        on_select="rerun",
        selection_mode="single-row",
        key=f"urgency_{hash((model.id, *(upload.key for upload in uploads)))}",
    )
    st.download_button(
        "Download CSV", urgency_csv(answers, classes), "screening.csv", "text/csv", on_click="ignore"
    )
    chosen = screened[next(iter(selection["selection"]["rows"]), 0)][0]
    st.subheader(plain(chosen.name))
    return chosen


def _screen(uploads: Sequence[Upload], model: Model) -> list[Screened]:
    """Each file is predicted once, even if a click interrupts the page."""
    known: dict[tuple[int, str, str], Screened] = st.session_state.setdefault("screened", {})
    bar, answers = st.empty(), []
    for done, upload in enumerate(uploads):
        identity = (model.id, upload.name, upload.key)
        if identity not in known:
            bar.progress(done / len(uploads), f"Looking at photo {done + 1} of {len(uploads)}")
            try:
                known[identity] = Screened(upload.name, upload.predict(model))
            except TongueMapError as error:
                known[identity] = Screened(upload.name, None, str(error))
        answers.append(known[identity])
    bar.empty()
    return answers


def _show_decision(prediction: ScreeningAnswer, decision: Decision) -> None:
    chance = plain(
        f"The probability of {' or '.join(decision.referable)} is {_percent(prediction.referral_score)}"
    )
    if decision.refers_everyone:
        st.warning("**Refer.** This model cannot yet clear anyone.", icon=":material/outgoing_mail:")
    elif prediction.refer:
        st.warning(f"**Refer.** {chance}, which reaches the threshold.", icon=":material/outgoing_mail:")
    else:
        st.info(f"**No referral.** {chance}, which is under the threshold.", icon=":material/info:")
    for column, (name, share) in zip(
        st.columns(len(decision.classes)), prediction.probabilities.items(), strict=True
    ):
        column.progress(share, f"{plain(name.capitalize())} **{plain(_percent(share))}**")


def _show_pictures(
    study: Study, subject: Subject, photo: Rgb, prediction: ScreeningAnswer, maps: dict[str, Array]
) -> None:
    region_model = next(iter(list_models(study, Kind.REGIONS)), None)
    # A portrait photo at a column's full width would not fit on the screen.
    count = 3 if region_model else 2
    columns = st.container(width=round(count * PICTURE_HEIGHT * photo.shape[1] / len(photo))).columns(count)
    classes = list(maps)
    left, right = st.columns(2, gap="medium")
    name = left.selectbox(
        "Grad-CAM for", classes, classes.index(prediction.top_class), key=f"class_{subject.key}"
    )
    opacity = right.slider("Overlay opacity", 0, 100, 55, 5, "%d%%")
    columns[0].image(encode_jpeg(photo), "Photo", width="stretch")
    meaning = "red matters most, blue least" if maps[name].any() else "nothing in the photo speaks for it"
    overlay = encode_jpeg(draw_heat(photo, maps[name], opacity / 100))
    columns[1].image(overlay, f"Grad-CAM for {plain(name)}: {meaning}", width="stretch")
    if region_model:
        with columns[2]:
            dots = kept(
                "screening_dots", (subject.key, region_model.id), lambda: subject.predict(region_model)
            )
            if dots.reason:
                cannot_assess(f"No point map. {dots.reason}")
            else:
                st.image(encode_jpeg(draw_dots(photo, dots.dots)), "Point map", width="stretch")


def _percent(share: float) -> str:
    """Never 0% or 100%, which would read as certainty."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
