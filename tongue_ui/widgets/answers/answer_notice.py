"""An answer's sentence at the top of a page."""

import streamlit as st

from tongue_core.domain.lesion_kinds import likeness_in_words
from tongue_core.reporting.answers.answer_summaries import Concern, Summary
from tongue_ui.widgets.text import plain

CAUTION = "A research tool's answer is not a diagnosis."
LIKENESS_CAUTION = "Refer it whatever it looks like."
ICONS = {
    Concern.UNASSESSED: ":material/report:",
    Concern.REFER: ":material/flag:",
    Concern.FINDING: ":material/visibility:",
    Concern.NONE: ":material/info:",
}


def show_summary(summary: Summary, advice: str = "") -> None:
    """Never in green, which would read as an all-clear."""
    show = st.warning if summary.refer else st.info
    words = f"**{plain(summary.headline)}.** {plain(summary.detail)} {advice} :small[{CAUTION}]"
    if summary.looks_like:
        words += f"  \n:small[{likeness_in_words(summary.looks_like)} {LIKENESS_CAUTION}]"
    show(words, icon=ICONS[summary.concern])
