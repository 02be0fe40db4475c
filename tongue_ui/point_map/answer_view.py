"""One photo's point map."""

import json
from collections.abc import Callable
from functools import partial

import streamlit as st

from tongue_core.domain.encoding import encode_jpeg, encode_png
from tongue_core.jobs.predicting import AnyModel
from tongue_core.reporting.answers.photo_answers import PhotoAnswer, drawing_copy
from tongue_ui.widgets import plots
from tongue_ui.widgets.answers.answer_notice import show_summary
from tongue_ui.widgets.answers.subjects import Subject, kept, note_if_seen

CHART_HEIGHT = 470
"""With the sentence and the switches above it, it fills a window 660 pixels high."""


def render(subject: Subject, model: AnyModel) -> None:
    answer, jpeg = kept("point_map", subject.question(model), lambda: _answer_and_photo(subject, model))
    show_summary(answer.summary)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        layers = {
            layer: st.toggle(label, shown, key=f"show_{layer}", help=meaning)
            for layer, label, shown, meaning in (
                ("lesions", "Outlines", True, None),
                ("dots", "Dots", True, None),
                ("pixels", "Pixel map", False, "Hatched blue is abnormal, and green is normal."),
            )
        }
        for label, content, ending in (
            ("Download picture", lambda: encode_png(answer.draw(**layers)), "png"),
            ("Download answer", lambda: json.dumps(answer.to_json()), "json"),
        ):
            name = f"{subject.file_stem}-point-map.{ending}"
            st.download_button(label, partial(_unless_erased, subject, content), name, on_click="ignore")
    plots.show_answer(jpeg, answer, "point_map_chart", CHART_HEIGHT, **layers)
    note_if_seen(subject, model)


def _unless_erased(subject: Subject, content: Callable[[], bytes | str]) -> bytes | str:
    """The page keeps its own copy of the photo, which may have been erased in another tab."""
    subject.read()
    return content()


def _answer_and_photo(subject: Subject, model: AnyModel) -> tuple[PhotoAnswer, bytes]:
    answer = subject.predict(model)
    return answer, encode_jpeg(drawing_copy(answer.picture))
