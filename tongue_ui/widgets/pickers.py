"""Choosing a model or a photo."""

from typing import Any

import streamlit as st

from tongue_core.formats.limits import MAX_FILE_BYTES
from tongue_core.study.models import Kind, Model, list_models
from tongue_core.study.photos import Photo, matching, select_photos
from tongue_core.study.splits import DEFAULT_SPLIT, Side
from tongue_core.study.store import Study
from tongue_ui.navigation import stop_with_next_step
from tongue_ui.widgets.subjects import StudyPhoto, Subject, Upload

LISTED_PHOTOS = 200


def pick_model(study: Study, kind: Kind) -> Model:
    """The newest by default. With none trained, the page stops and points to Train."""
    models = {model.name: model for model in list_models(study, kind)}
    if not models:
        wanted = "region" if kind is Kind.REGIONS else "screening"
        stop_with_next_step(f"There is no {wanted} model yet. Train one first.", "train")
    return models[st.selectbox("Model", list(models))]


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


def pick_subjects(study: Study, model: Model, *, many: bool) -> list[Subject]:
    """A study photo, or uploads: several of them if `many`."""
    source = st.segmented_control("Photo from", ["Study", "Upload"], default="Study", required=True)
    if source == "Study":
        photo = pick_photo(study, model.split)
        return [StudyPhoto(study, photo)] if photo else []
    label, note = "Photos" if many else "Photo", "Uploads here are not added to the study."
    chosen: Any = st.file_uploader(
        label, accept_multiple_files=many, help=note, max_upload_size=MAX_FILE_BYTES // 10**6
    )
    files = chosen if many else [chosen] if chosen else []
    return [Upload(study, file.name, file.getvalue()) for file in files]
