"""Asking before photos go to another patient, or to an id that nobody has yet."""

from collections.abc import Callable, Sequence

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.study.browsing.patient_search import similar_ids
from tongue_core.study.lesions.moving import biopsies_shown_by
from tongue_core.study.patients import people
from tongue_core.study.patients.patient_details import details_of
from tongue_core.study.photos.conditions import of_patient, with_ids
from tongue_core.study.photos.photo_records import patients_of, select_photo_ids
from tongue_core.study.readings import blinding
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.patients.patient_card import patient_card, person_card
from tongue_ui.widgets.text import plain

NAMED_PATIENTS = 8


def needs_asking(study: Study, photo_ids: Sequence[int], code: str) -> bool:
    """Photos that were waiting go to a known patient at once. An id that cannot be used is refused."""
    patient = people.look_up_patient(study, code)
    if patient is None:
        return people.usable_id(study, code)[1] != people.NO_PATIENT
    return bool(set(patients_of(study, with_ids(photo_ids))) - {people.NO_PATIENT, patient.code})


def named(codes: Sequence[str]) -> str:
    more = f" and {len(codes) - NAMED_PATIENTS:,} more" if len(codes) > NAMED_PATIENTS else ""
    return ", ".join(codes[:NAMED_PATIENTS]) + more


@st.dialog("Whose photos are these?", width="medium")
def confirm(study: Study, photo_ids: Sequence[int], code: str, apply: Callable[[bool], None]) -> None:
    """`apply` is told whether the photos' biopsies go with them."""
    with shown_errors():
        patient = people.look_up_patient(study, code)
        moving = with_ids(photo_ids) & ~of_patient(patient.id) if patient else with_ids(photo_ids)
        sources = patients_of(study, moving)
        left, right = st.columns(2)
        with left:
            details = details_of(study, people.find_patient(study, sources[0])) if len(sources) == 1 else {}
            person_card(study, "From", named(sources), details, moving)
        with right:
            if patient:
                patient_card(study, "To", patient.id)
            else:
                similar = [one for one in similar_ids(study, code) if one not in sources]
                hint = f" Did you mean {' or '.join(similar)}?" if similar else ""
                st.warning(plain(f"The study has no patient {code.strip()}.{hint}"))
        with_biopsies = _ask_about_biopsies(
            study, select_photo_ids(study, moving), named(sources), code.strip()
        )
        count = counted(len(photo_ids), "photo")
        label = f"Move {count} to {patient.code}" if patient else f"Make a new patient {code.strip()}"
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(plain(label), type="primary", disabled=with_biopsies is None):
                apply(bool(with_biopsies))
            if st.button("Cancel"):
                st.rerun()


def _ask_about_biopsies(study: Study, photo_ids: Sequence[int], first: str, second: str) -> bool | None:
    """Whether they go with the photos. None until it is said, since neither answer is safe to assume."""
    if not (biopsies := biopsies_shown_by(study, photo_ids)):
        return False
    if blinding.hidden_from(study, session.current_reader_id(), photo_ids):
        results = "hidden, since you read blind"
    else:
        results = "; ".join(map(str, biopsies))
    answers = {False: f"{first}: it stays in their record", True: f"{second}: it was misfiled with the photo"}
    return st.radio(
        f"Whose is the biopsy result? **{plain(results)}**",
        list(answers),
        None,
        format_func=lambda goes: plain(answers[goes]),
        horizontal=True,
    )
