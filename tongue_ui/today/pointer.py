"""The line on Continue that leads to Today."""

import streamlit as st

from tongue_core.domain.dates import today
from tongue_core.domain.wording import counted
from tongue_core.study.store import Study
from tongue_core.study.worklist.referrals import referral_entries
from tongue_ui.navigation import page


def point_to_today(study: Study) -> None:
    """It counts only the referrals, since the rest of a large study's worklist takes half a second."""
    referred = len({entry.patient_id for entry in referral_entries(study, today())})
    waiting = f"{counted(referred, 'referred patient')} still to be seen. " if referred else ""
    label = f"{waiting}Today lists everyone who needs attention. **Go to Today**"
    st.page_link(page("today"), label=label, icon=":material/checklist:")
