"""Patients who were merged into another, each with the way back."""

from collections.abc import Sequence

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.study.corrections import merging
from tongue_core.study.patients.people import MergedPatient
from tongue_core.study.photos.conditions import of_patient
from tongue_core.study.photos.photo_records import count_photos
from tongue_core.study.store import Study
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.patients.patient_card import person_card
from tongue_ui.widgets.text import plain


def list_merged(study: Study, merged: Sequence[MergedPatient], key: str, *, in_dialog: bool = False) -> None:
    """Streamlit opens no dialog from another, so there the list has no buttons."""
    for one in merged:
        known_as = f" ({', '.join(one.details.values())})" if one.details else ""
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"{one.code}{known_as} was merged into {one.into.code}."), width="stretch")
            if not in_dialog and st.button("Unmerge", f"unmerge_{key}_{one.id}", icon=":material/undo:"):
                _confirm(study, one)


@st.dialog("Make them two patients again", width="medium")
def _confirm(study: Study, merged: MergedPatient) -> None:
    with shown_errors():
        own, kept = merging.own_photos(merged), merged.into
        left, right = st.columns(2)
        with left:
            person_card(study, "Gets back", merged.code, merged.details, own)
        with right:
            details = merging.details_after_unmerging(study, merged)
            person_card(study, "Keeps", kept.code, details, of_patient(kept.id) & ~own)
        added = count_photos(study, merging.photos_added_since(study, merged))
        st.caption(
            "Lesions, biopsies and examinations go with their photos. Anything else that was entered "
            f"since the merge stays with {plain(kept.code)}"
            + (f", {counted(added, 'new photo')} among it." if added else ".")
        )
        if st.button("Unmerge them", type="primary"):
            notes = merging.unmerge_patient(study, merged.code)
            conclude(f"{merged.code} and {kept.code} are two patients again.", notes)
