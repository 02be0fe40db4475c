"""The Agreement page's list of disagreements, with the readers' labels side by side."""

import math

import streamlit as st

from tongue_core.domain.arrays import resize_mask
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.reporting.answers.overlays import draw_mask
from tongue_core.study.patients.people import get_reader
from tongue_core.study.photos.photo_records import get_photo, load_pixels, photo_study_id
from tongue_core.study.readings import adjudication, blinding
from tongue_core.study.readings.adjudication import Dispute
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.navigation import go_to
from tongue_ui.widgets.text import plain

LISTED = 10
PICTURE_SIDE = 720


def show_disputes(study: Study, disputes: list[Dispute]) -> None:
    listing, pictures = st.columns([1, 3])
    with listing:
        choices, paging = st.container(), st.container()
        pages = math.ceil(len(disputes) / LISTED)
        page = paging.number_input(f"Page of {pages}", 1, pages, width=130) if pages > 1 else 1
        listed = {dispute.photo_id: dispute for dispute in disputes[(page - 1) * LISTED :][:LISTED]}
        reader = session.current_reader()
        blinding.reveal(study, reader.id if reader else None, listed)
        photo_id = choices.radio(
            "Worst first", list(listed), format_func=lambda each: _describe(listed[each])
        )
    with pictures:
        if st.button(f"Adjudicate {photo_study_id(photo_id)}", type="primary"):
            go_to("label", photo=photo_id, adjudicate=1)
        _show_readings(study, photo_id)


def _describe(dispute: Dispute) -> str:
    differences = [" or ".join(map(plain, dispute.diagnoses))] if dispute.diagnoses else []
    if dispute.share:
        differences.append(f"{dispute.share:.0%} differs" if dispute.share >= 0.01 else "under 1% differs")
    return f"{photo_study_id(dispute.photo_id)}: {', '.join(differences)}"


def _show_readings(study: Study, photo_id: int) -> None:
    pixels = load_pixels(study, get_photo(study, photo_id), PICTURE_SIDE)
    masks = adjudication.readers_masks(study, photo_id)
    diagnoses = adjudication.readers_diagnoses(study, photo_id)
    readers = list({**masks, **diagnoses})
    for column, reader_id in zip(st.columns(len(readers)), readers, strict=True):
        shown = pixels
        if reader_id in masks:
            shown = draw_mask(pixels, resize_mask(masks[reader_id], *pixels.shape[:2]))
        words = filter(None, [get_reader(study, reader_id).name, diagnoses.get(reader_id)])
        column.image(encode_jpeg(shown), plain(": ".join(words)), width="stretch")
    if masks:
        st.caption(
            "Green is normal, striped blue abnormal and yellow unsure. The share is of what either painted."
        )
