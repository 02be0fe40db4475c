"""Who a patient is, shown before anything that would be wrong for the wrong person."""

from collections.abc import Collection, Mapping

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.study.browsing.patient_search import patient_overview
from tongue_core.study.photos.conditions import Condition, of_patient
from tongue_core.study.photos.photo_records import count_photos, preview_jpeg, select_photos
from tongue_core.study.photos.visits import written_day
from tongue_core.study.store import Study
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.text import plain

THUMBNAIL_SIDE = 320
SHOWN_PHOTOS = 3


def patient_card(study: Study, role: str, patient_id: int, differences: Collection[str] = ()) -> None:
    found = patient_overview(study, patient_id)
    person_card(study, role, found.patient.code, found.details, of_patient(patient_id), differences)


def person_card(
    study: Study,
    role: str,
    code: str,
    details: Mapping[str, str],
    photos: Condition,
    differences: Collection[str] = (),
) -> None:
    """The details under the headings of `differences` stand out."""
    shown = select_photos(study, photos, limit=SHOWN_PHOTOS)
    lines = [f":gray[{role}]", f"**{plain(code)}** · {counted(count_photos(study, photos), 'photo')}"]
    for heading, value in details.items():
        line = plain(f"{heading.capitalize()}: {value}")
        lines.append(f":red[**{line}**]" if heading in differences else line)
    with st.container(border=True, gap="xsmall", height="stretch"):
        st.markdown("  \n".join(lines))
        with st.container(horizontal=True, gap="xsmall"), shown_errors():
            for photo in shown:
                day = written_day(photo.day) if photo.day else "No date"
                width = min(96, round(80 * photo.width / photo.height))
                st.image(preview_jpeg(study, photo, THUMBNAIL_SIDE), day, max(width, 72))
