"""One photo's point map."""

import json

import plotly.graph_objects as go
import streamlit as st

from tongue_core.domain.answers import RegionAnswer
from tongue_core.domain.arrays import Rgb
from tongue_core.domain.dots import abnormal_share
from tongue_core.domain.encoding import encode_jpeg, encode_png
from tongue_core.reporting.answer_pictures import region_answer
from tongue_core.reporting.overlays import mask_layer
from tongue_core.study.models import Model
from tongue_ui.widgets import plots
from tongue_ui.widgets.notices import cannot_assess
from tongue_ui.widgets.subjects import Subject, kept, note_if_seen


def share_sentence(prediction: RegionAnswer) -> str:
    share = abnormal_share(prediction.dots)
    if share is None:
        return "The model found no tongue in this photo."
    if share == 0:
        return "The model marks no dot as abnormal. A lesion smaller than the gap between dots can be missed."
    return f"The model marks **{max(share, 0.01):.0%}** of the tongue as abnormal."


def render(subject: Subject, model: Model) -> None:
    photo, prediction = kept(
        "point_map", (subject.key, model.id), lambda: (subject.pixels(), subject.predict(model))
    )
    if prediction.reason:
        cannot_assess(prediction.reason)
        st.image(encode_jpeg(photo), width=480)
        return
    st.write(share_sentence(prediction))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        show_dots = st.toggle("Dots", True)
        show_pixels = st.toggle("Pixel map")
        st.download_button(
            "Download picture",
            lambda: encode_png(region_answer(prediction, photo)[1]),
            f"{subject.file_stem}-point-map.png",
            "image/png",
            on_click="ignore",
        )
        st.download_button(
            "Download dots",
            lambda: json.dumps(region_answer(prediction, photo)[0]),
            f"{subject.file_stem}-point-map.json",
            "application/json",
            on_click="ignore",
        )
    plots.show_chart(_figure(photo, subject.shape(), prediction, show_dots, show_pixels), "point_map_chart")
    if show_pixels:
        st.caption("Pixel map: hatched blue is abnormal, green is normal, and other is left clear.")
    note_if_seen(subject, model)


def _figure(
    photo: Rgb, shape: tuple[int, int], prediction: RegionAnswer, dots: bool, pixels: bool
) -> go.Figure:
    figure = go.Figure()
    plots.add_picture(figure, encode_jpeg(photo), shape)
    if pixels:
        plots.add_picture(
            figure, encode_png(mask_layer(prediction.pixels(*photo.shape[:2]))), shape, opacity=0.35
        )
    if dots:
        plots.add_dots(figure, prediction.dots, shape, prediction.dot_probabilities)
    return plots.photo_layout(figure, 620)
