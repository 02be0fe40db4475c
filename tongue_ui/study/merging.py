"""Merging two patients, and taking a merge back. Both people are shown first."""

import streamlit as st

from tongue_core.study.corrections import merging
from tongue_core.study.patients import people
from tongue_core.study.store import Study
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.patients.merged_patients import list_merged
from tongue_ui.widgets.patients.patient_card import patient_card
from tongue_ui.widgets.text import plain

OFFERED_PAIRS = 3
LISTED_MERGES = 5


def merge(study: Study) -> None:
    st.subheader("Merge two patients")
    for first, second in people.same_id_pairs(study)[:OFFERED_PAIRS]:
        with st.container(border=True):
            st.write(
                f"**{plain(first.code)}** and **{plain(second.code)}** are one id in two spellings. "
                "If they are two people, correct one id."
            )
            if st.button("Compare them", key=f"merge_{first.id}_{second.id}"):
                _confirm(study, merging.pair_to_merge(study, second.code, first.code))
    st.write("For one person under two ids. You will see both before they are merged.")
    with st.form("merge_patients", border=False):
        with st.container(horizontal=True):
            code = st.text_input("Patient id to give up")
            into = st.text_input("Patient id to keep")
        asked = st.form_submit_button("Compare the two")
    if asked:
        _confirm(study, merging.pair_to_merge(study, code, into))
    # Naming an unnamed patient is a merge too, and would crowd out the rest.
    merged = [one for one in people.merged_patients(study) if not people.is_stand_in(one.code)]
    list_merged(study, merged[:LISTED_MERGES], "latest")
    if len(merged) > LISTED_MERGES:
        st.caption("For an earlier merge, look the patient up on the left.")


@st.dialog("Are these one person?", width="medium")
def _confirm(study: Study, pair: merging.Pair) -> None:
    with shown_errors():
        left, right = st.columns(2)
        with left:
            patient_card(study, "Id to give up", pair.given_up.id, pair.differences)
        with right:
            patient_card(study, "Id to keep", pair.kept.id, pair.differences)
        sure = not pair.differences or st.checkbox(
            plain(f"They are one person, although they differ in {' and '.join(pair.differences)}")
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Merge patients", type="primary", disabled=not sure):
                notes = merging.merge_patients(study, pair.given_up.code, pair.kept.code)
                conclude(f"{pair.given_up.code} is now part of {pair.kept.code}.", notes)
            st.caption("Both ids will name them. You can unmerge them later.")
