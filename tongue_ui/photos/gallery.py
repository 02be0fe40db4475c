"""The gallery: a page of photos with their status. It shows no painting, so that readings stay blind."""

import base64
import html
from math import ceil

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.study import gallery
from tongue_core.study.people import NO_PATIENT, WAITING
from tongue_core.study.photos import Photo, count_photos, preview_jpeg, select_photos
from tongue_core.study.sittings import Sitting, propose_sittings
from tongue_core.study.splits import Side
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.navigation import go_to
from tongue_ui.photos import editing
from tongue_ui.widgets.text import plain

PAGE_PHOTOS = 20
THUMBNAIL_SIDE = 320
ROW_PHOTOS = 5
LISTED_SITTINGS = 50


def render(study: Study) -> None:
    waiting = count_photos(study, gallery.STATUSES[gallery.NO_PATIENT_YET])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Search", placeholder="File name, patient or study id", width=260)
        statuses = [name for name in gallery.STATUSES if waiting or name != gallery.NO_PATIENT_YET]
        status = st.selectbox("Show", statuses, index=1 if waiting else 0, width=220)
        sitting = _pick_sitting(study) if status == gallery.NO_PATIENT_YET else None
        where, values = gallery.gallery_filter(status, search, sitting)
        count = count_photos(study, where, values)
        pages = max(1, ceil(count / PAGE_PHOTOS))
        page = st.number_input(f"Page of {pages}", 1, pages, width=130) if pages > 1 else 1
    order = "captured_at, photos.id" if status == gallery.NO_PATIENT_YET else "photos.id"
    photos = select_photos(
        study, where, values, order=order, limit=PAGE_PHOTOS, offset=(page - 1) * PAGE_PHOTOS
    )

    # A selection outlives turning the page, but not a change of view, which would hide part of it.
    if st.session_state.get("gallery_view") != (where, values):
        st.session_state["gallery_view"] = (where, values)
        editing.select([photo.id for photo in select_photos(study, where, values)] if sitting else [])
    selected = editing.selection()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.write(f"{len(selected)} of {count} selected" if selected else counted(count, "photo"))
        if len(selected) < count and st.button("Select all", type="tertiary"):
            editing.select([photo.id for photo in select_photos(study, where, values)])
            st.rerun()
        if selected:
            st.button("Clear", type="tertiary", on_click=editing.select, args=([],))
        st.space("stretch")
        unblind = st.toggle("Show others' diagnoses", help="Leave this off while you are reading blind.")
    if selected:
        # Below the photos, so that none moves under the pointer when the first is ticked.
        with st.bottom:
            editing.render(study, sorted(selected))
    if not photos:
        st.info("No photo matches. Change the search or what is shown.")
    _cards(study, photos, unblind)


def _pick_sitting(study: Study) -> Sitting | None:
    gap = st.number_input("Pause between patients, minutes", 0.5, 600.0, 5.0, 1.0, "%g", width=220)
    sittings = propose_sittings(study, gap, LISTED_SITTINGS)
    names = {f"{one.first[:16].replace('T', ' ')} · {counted(one.photos, 'photo')}": one for one in sittings}
    if not names:
        return None
    return names.get(st.selectbox("Group by capture time", [*names, "All that wait"], width=250))


def _cards(study: Study, photos: list[Photo], unblind: bool) -> None:
    ids, reader = [photo.id for photo in photos], session.current_reader()
    drafts = gallery.drafts_among(study, ids)
    diagnosed = gallery.diagnosed_by(study, ids, reader.id if reader else None)
    for start in range(0, len(photos), ROW_PHOTOS):
        for photo, column in zip(photos[start:], st.columns(ROW_PHOTOS), strict=False):
            with column, st.container(gap=None):
                st.html(
                    _card(
                        study,
                        photo,
                        photo.id in drafts,
                        photo.diagnosis if unblind or photo.id in diagnosed else None,
                    )
                )
                with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                    st.checkbox(
                        plain(_shortened(photo.patient)),
                        photo.id in editing.selection(),
                        key=f"pick_{photo.id}_{st.session_state['selection_turn']}",
                        on_change=editing.toggle,
                        args=(photo.id,),
                        width="stretch",
                    )
                    if st.button("Label", key=f"label_{photo.id}", type="tertiary"):
                        go_to("label", photo=photo.id)


def _card(study: Study, photo: Photo, draft: bool, diagnosis: str | None) -> str:
    """One element for the picture and its words, since a page of many small elements is slow to draw."""
    try:
        picture = base64.b64encode(preview_jpeg(study, photo, THUMBNAIL_SIDE)).decode()
    except TongueMapError:
        picture = ""
    painted = "Painted" if photo.revision_id else "Draft" if draft else "Not painted"
    facts = [painted, diagnosis or (photo.diagnosis and "diagnosed"), "test" * (photo.side is Side.TEST)]
    status = photo.excluded or " · ".join(filter(None, [*facts, "consented" * photo.consented]))
    if photo.excluded not in (None, WAITING):
        status = f"Excluded: {status}"
    line = "font-size:0.8rem;white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
    name, status = html.escape(photo.name), html.escape(status)
    faded = 0.45 if photo.excluded not in (None, WAITING) else 1
    return f"""
        <img src="data:image/jpeg;base64,{picture}" alt="{photo.study_id}" style="display:block;width:100%;
            aspect-ratio:5/4;object-fit:contain;background:#f1f5f6;border-radius:6px;opacity:{faded}">
        <div style="{line};margin-top:4px" title="{name} ({photo.study_id})">{name}</div>
        <div style="{line};color:#5b6b73" title="{status}">{status}</div>"""


def _shortened(code: str) -> str:
    return "Select" if code == NO_PATIENT else code if len(code) <= 16 else f"…{code[-14:]}"
