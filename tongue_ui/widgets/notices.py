"""What the pages tell the user in the same way everywhere."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from tongue_core.errors import TongueMapError, file_failure
from tongue_ui.widgets.text import plain


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show a failure as its one sentence, and carry on after the block."""
    try:
        yield
    except TongueMapError as error:
        st.error(plain(error))
    except OSError as error:
        st.error(plain(file_failure(error)))


def cannot_assess(reason: str) -> None:
    st.warning(f"**Cannot assess.** {plain(reason)}", icon=":material/report:")
