"""Showing a long list a page at a time."""

from collections.abc import Sequence
from math import ceil
from typing import TypeVar

import streamlit as st

Item = TypeVar("Item")


def one_page(items: Sequence[Item], size: int) -> Sequence[Item]:
    """Asks which page only if there are several."""
    pages = ceil(len(items) / size)
    page = st.number_input(f"Page of {pages}", 1, pages, width=130) if pages > 1 else 1
    return items[(page - 1) * size : page * size]
