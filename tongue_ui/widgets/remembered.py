"""A widget's choice that is kept from page to page.

Streamlit's own `persist_state` tells the browser the kept value once. If a click overtakes that message, the
widget shows its default while the page uses the kept value. Here the kept value is the widget's default.
"""

import uuid
from dataclasses import dataclass, field
from typing import Any

import streamlit as st


@dataclass
class Remembered:
    value: Any
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def wiring(self) -> dict[str, Any]:
        """Pass these to the widget, with `value` as its default."""
        key = self.key

        def changed() -> None:
            if key == self.key:  # Otherwise a button in the same run has already `set` it.
                self.value = st.session_state[key]

        return {"key": key, "on_change": changed}

    def set(self, value: Any) -> None:
        """The new key makes a new widget, which starts from this value."""
        self.value, self.key = value, uuid.uuid4().hex


def remembered(slot: str, first: Any = None) -> Remembered:
    return st.session_state.setdefault(slot, Remembered(first))
