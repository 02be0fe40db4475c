"""Choosing a model, and the photos to ask it about. Point map and Screening share the photos."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from tongue_core.domain.subsets import Subset
from tongue_core.formats.limits import MAX_FILE_BYTES
from tongue_core.jobs.predicting import FINDER, AnyModel
from tongue_core.study.browsing.gallery import searching
from tongue_core.study.models import Kind, Model, list_models
from tongue_core.study.patients.people import get_patient
from tongue_core.study.photos.conditions import Order, of_patient
from tongue_core.study.photos.photo_records import Photo, count_photos, get_photo, has_photos, select_photos
from tongue_core.study.readings.blinding import hidden_from
from tongue_core.study.store import Study
from tongue_ui.session import current_reader_id
from tongue_ui.widgets.answers.subjects import Subject
from tongue_ui.widgets.remembered import remembered

LISTED_PHOTOS = 200
STUDY, UPLOAD = SOURCES = ("Study", "Upload")
Choice = TypeVar("Choice")


def pick_model(study: Study, kind: Kind) -> AnyModel:
    """The study's newest by default, and the built-in finder until it has one."""
    models: dict[str, AnyModel] = {model.name: model for model in list_models(study, kind)}
    models[f"{FINDER.name} (built in)"] = FINDER
    names = list(models)
    choice = remembered(f"model_{kind}_{hash(tuple(names))}", names[0])
    st.selectbox("Model", names, names.index(choice.value), **choice.wiring)
    return models[choice.value]


def pick_subjects(study: Study, model: AnyModel, *, many: bool = False) -> list[Subject]:
    """All the uploads, or one of the study's photos; with `many`, several of those can be asked for.

    An address may name a photo, as `?photo=ID`.
    """
    if (wanted := st.query_params.pop("photo", "")).isdecimal():
        _open_on(study, get_photo(study, int(wanted[:18])))
    source = remembered("photo_source", STUDY if has_photos(study) else UPLOAD)
    st.segmented_control(
        "Photo from", SOURCES, default=source.value, required=True, width="stretch", **source.wiring
    )
    return _uploads(study) if source.value == UPLOAD else _pick_photos(study, model, many)


def pick_one(subjects: Sequence[Subject]) -> Subject | None:
    """Of several uploads, the first of the latest to arrive is shown first."""
    if len(subjects) < 2:
        return next(iter(subjects), None)
    titles = [f"{number}. {subject.title}" for number, subject in enumerate(subjects, 1)]
    return subjects[_step_through(range(len(titles)), titles.__getitem__, "asked_upload", 0) or 0]


def keep_chosen(subjects: Sequence[Subject], chosen: Subject) -> None:
    """What is chosen from Screening's list is what Point map opens on."""
    slot = "asked_photo" if chosen.photo else "asked_upload"
    remembered(slot).set(chosen.photo.id if chosen.photo else subjects.index(chosen))


def _open_on(study: Study, photo: Photo) -> None:
    """Next then goes through the patient's other photos, if the list can hold them all."""
    fits = count_photos(study, of_patient(photo.patient_id)) <= LISTED_PHOTOS
    search = get_patient(study, photo.patient_id).study_id if fits else photo.study_id
    for slot, value in (("photo_source", STUDY), ("photo_search", search), ("asked_photo", photo.id)):
        remembered(slot).set(value)


def _step_through(
    options: Sequence[Choice], describe: Callable[[Choice], str], slot: str, first: Choice | None
) -> Choice | None:
    """A list of photos with Previous and Next. The choice is kept in the session under `slot`."""
    choice = remembered(slot, first)
    if choice.value not in options and choice.value != first:
        choice.set(first)
    place = -1 if choice.value is None else options.index(choice.value)
    index = None if choice.value is None else place
    st.selectbox("Photo", options, index, describe, placeholder="Choose a photo", **choice.wiring)
    for column, label, to in zip(st.columns(2), ("Previous", "Next"), (place - 1, place + 1), strict=True):
        possible = 0 <= to < len(options)
        wanted = options[to] if possible else None
        column.button(label, on_click=choice.set, args=(wanted,), disabled=not possible, width="stretch")
    return choice.value


def _pick_photos(study: Study, model: AnyModel, many: bool) -> list[Subject]:
    """The list by urgency has every photo found, whatever its patient's part in a split.

    A trained model's answer for a test patient is logged, so the page never opens on one by itself.
    """
    search = remembered("photo_search", "")
    st.text_input("Find a photo", search.value, placeholder="Patient, file or lesion", **search.wiring)
    reader_id, trained = current_reader_id(), isinstance(model, Model)
    wanted = searching(study, search.value, reader_id)
    listing = many and _wants_list(count_photos(study, wanted), search.value, trained)
    order = Order.TEST_LAST if trained else Order.IMPORTED
    found = select_photos(
        study, wanted, split=model.split, order=order, limit=-1 if listing else LISTED_PHOTOS
    )
    hidden = hidden_from(study, reader_id, [photo.id for photo in found])
    tested = {photo.id for photo in found if trained and photo.subset is Subset.TEST}
    subjects = {
        photo.id: Subject.of_photo(study, photo, _title(photo, photo.id in hidden, photo.id in tested))
        for photo in found
    }
    if listing:
        return list(subjects.values())
    first = next((photo_id for photo_id in subjects if photo_id not in tested), None)
    chosen = _step_through(list(subjects), lambda photo_id: subjects[photo_id].title, "asked_photo", first)
    return [] if chosen is None else [subjects[chosen]]


def _wants_list(photos: int, search: str, trained: bool) -> bool:
    """The switch goes off when the search changes, so that emptying it does not screen the whole study."""
    if photos < 2:
        return False
    listed = remembered(f"list_{trained}_{search}", False)
    note = (
        "Test patients are listed too, and the study logs that their answers were seen." if trained else None
    )
    return st.toggle(f"List {photos:,} by urgency", listed.value, help=note, **listed.wiring)


def _title(photo: Photo, hidden: bool, tested: bool) -> str:
    """With the study id, since a list tells its entries apart by their words, and file names repeat."""
    names = [photo.study_id, photo.patient] if hidden else [photo.name, photo.patient, photo.study_id]
    return " · ".join(["Test patient", *names] if tested else names)


def _uploads(study: Study) -> list[Subject]:
    """They stay in the session's memory until they are cleared, so that leaving the page loses none."""
    uploads: dict[tuple[str, str], Subject] = st.session_state.setdefault("uploads", {})
    turn = st.session_state.setdefault("uploader_turn", 0)
    row = st.container(horizontal=True, vertical_alignment="center", key="photo_uploads")
    files = row.file_uploader(
        "Photos",
        accept_multiple_files=True,
        max_upload_size=MAX_FILE_BYTES // 10**6,
        key=f"uploader_{turn}",
        label_visibility="collapsed",
        width=135 if uploads else "stretch",
    )
    if files:
        remembered("asked_upload").set(len(uploads))
        added = (Subject.of_upload(study, file.name, file.getvalue()) for file in files)
        uploads.update({(upload.name, upload.key): upload for upload in added})
        st.session_state["uploader_turn"] += 1  # A new key empties the uploader.
        st.rerun()
    if uploads:
        row.button(f"Clear {len(uploads)}", on_click=uploads.clear, type="tertiary")
    else:
        st.caption("Photos uploaded here are not added to the study.")
    return list(uploads.values())
