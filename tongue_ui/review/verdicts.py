"""A reviewer's verdict on a photo, given with one key."""

from collections.abc import Callable

import streamlit as st

from tongue_core.study.models import Model
from tongue_core.study.people import Reader, get_reader
from tongue_core.study.photos import Photo
from tongue_core.study.reviews import Verdict, add_review, author_of, list_reviews
from tongue_core.study.store import Study
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.text import plain

KEYS = {Verdict.AGREE: "A", Verdict.MODEL_WRONG: "M", Verdict.LABEL_WRONG: "L"}


def ask(study: Study, model: Model, photo: Photo, reviewer: Reader, then: Callable[[], None]) -> None:
    """The verdict is on the ground truth that is on screen, even if its reader changes it meanwhile."""
    truth_id = getattr(photo, model.kind.truth_column)

    def record(verdict: Verdict) -> None:
        with shown_errors():
            comment = st.session_state.get(f"comment_{photo.id}", "")
            add_review(
                study, photo.id, reviewer.id, model.kind, verdict, comment, model=model, truth_id=truth_id
            )
            sent = f" Sent back to {plain(author_of(study, model.kind, truth_id).name)}."
            st.toast(f"Recorded: {verdict}.{sent if verdict is Verdict.LABEL_WRONG else ''}")
            then()

    hint = "Comment, if any. Tab leaves this box."
    st.text_input("Comment", key=f"comment_{photo.id}", placeholder=hint, label_visibility="collapsed")
    for verdict, key in KEYS.items():
        # Keyed by photo, so that a second press cannot land on a photo that is not yet on screen.
        name = f"{key}_{photo.id}"
        st.button(verdict.capitalize(), name, on_click=record, args=(verdict,), shortcut=key, type="primary")


def show_earlier(study: Study, model: Model, photo: Photo) -> None:
    for review in list_reviews(study, photo.id):
        if review.kind is model.kind:
            facts = [get_reader(study, review.reviewer_id).name, review.created_at[:10]]
            facts += ["on another model"] * (review.model_id != model.id)
            facts += ["on an earlier label"] * (review.truth_id != getattr(photo, model.kind.truth_column))
            st.caption(
                f"**{review.verdict.capitalize()}** ({plain(', '.join(facts))}) {plain(review.comment)}"
            )
