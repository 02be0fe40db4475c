"""Choosing a model or a photo."""

import streamlit as st

from tongue_core.study.models import Kind, Model, list_models
from tongue_core.study.photos import Photo, matching, select_photos
from tongue_core.study.splits import DEFAULT_SPLIT, Side
from tongue_core.study.store import Study
from tongue_ui.navigation import stop_with_next_step

LISTED_PHOTOS = 200


def pick_model(study: Study, kind: Kind | None = None, *, key: str = "model") -> Model:
    """The newest by default. With none trained, the page stops and points to Train."""
    models = {model.name: model for model in list_models(study, kind)}
    if not models:
        wanted = {Kind.REGIONS: "region model", Kind.SCREENING: "screening model", None: "model"}[kind]
        stop_with_next_step(f"There is no {wanted} yet. Train one first.", "train")
    return models[st.selectbox("Model", list(models), key=key)]


def pick_photo(study: Study, split: str = DEFAULT_SPLIT) -> Photo | None:
    """Training patients come first, so that opening a page never shows a test patient's answer."""
    where, values = matching(st.text_input("Find a photo", placeholder="File name or patient"))
    found = select_photos(
        study, where, values, split=split, order="side = 'test', photos.id", limit=LISTED_PHOTOS
    )
    photos = {photo.id: photo for photo in found}

    def describe(photo_id: int) -> str:
        photo = photos[photo_id]
        return f"{photo.name} · {photo.patient}{' · test patient' if photo.side is Side.TEST else ''}"

    first = 0 if found and found[0].side is not Side.TEST else None
    chosen = st.selectbox(
        "Photo", list(photos), index=first, format_func=describe, placeholder="Choose a photo"
    )
    return None if chosen is None else photos[chosen]
