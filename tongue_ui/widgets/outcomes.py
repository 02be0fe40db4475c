"""Telling the user what a change did, on the run after it."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from tongue_ui.widgets.text import plain


def conclude(done: str, consequences: Sequence[str] = ()) -> NoReturn:
    """Run the page again, so that all of it shows the change."""
    st.session_state["outcome"] = (done, consequences)
    st.rerun()


def show_outcome() -> None:
    # Always one container, so that what follows keeps its place and its state.
    with st.container():
        if outcome := st.session_state.pop("outcome", None):
            st.success(plain(outcome[0]))
            if outcome[1]:
                st.warning("\n\n".join(map(plain, outcome[1])))
