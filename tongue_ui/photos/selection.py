"""Which photos are ticked in the gallery."""

from collections.abc import Iterable, Sequence
from typing import NoReturn

import streamlit as st

from tongue_ui.widgets.outcomes import conclude


def selected() -> set[int]:
    return st.session_state["selection"]


def select(photo_ids: Iterable[int]) -> None:
    st.session_state["selection"] = set(photo_ids)
    # The checkboxes take new keys, and with them their new values.
    st.session_state["selection_turn"] = st.session_state.get("selection_turn", 0) + 1


def toggle(photo_id: int) -> None:
    selected().symmetric_difference_update({photo_id})


def done(sentence: str, consequences: Sequence[str] = ()) -> NoReturn:
    """End an action on the selection."""
    select([])
    conclude(sentence, consequences)
