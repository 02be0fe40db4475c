"""Keeping users' text as text, where Streamlit and Plotly would read it as markup."""

import html
import re

_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """For anything that Streamlit renders as Markdown: labels, captions, alerts, radio options, tabs."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Links, icons and emoji are found after escapes are undone, so break up what they look for.
    return re.sub(r"(\\:(?=\S)|\\@|(?i:www))", rf"\1{_WORD_JOINER}", escaped)


def plot_text(text: object) -> str:
    """For a Plotly title, label or hover text."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")
