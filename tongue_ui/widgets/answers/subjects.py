"""The photo that a page is asked about: one of the study's, or an upload that is never stored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeVar

import streamlit as st

from tongue_core.jobs.predicting import AnyModel, explain_file, note_shown, predict_file
from tongue_core.reporting.answers.photo_answers import PhotoAnswer, undecoded_picture
from tongue_core.runtime import worker
from tongue_core.study.models import Model, seen_patients
from tongue_core.study.photos.photo_records import Photo, content_hash
from tongue_core.study.store import Study
from tongue_ui.session import current_reader_id

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Subject:
    study: Study
    name: str
    """For downloads and messages. A study's photo goes by its study id there."""
    title: str
    """For lists on the screen."""
    key: str
    """The file's content hash."""
    read: Callable[[], bytes]
    photo: Photo | None = None
    """None for an upload."""

    @staticmethod
    def of_photo(study: Study, photo: Photo, title: str = "") -> "Subject":
        read = study.photo_path(photo.sha256).read_bytes
        return Subject(study, photo.study_id, title, photo.sha256, read, photo)

    @staticmethod
    def of_upload(study: Study, name: str, data: bytes) -> "Subject":
        return Subject(study, name, name, content_hash(data), lambda: data)

    @property
    def file_stem(self) -> str:
        return PurePath(self.name).stem

    def predict(self, model: AnyModel) -> PhotoAnswer:
        data = self._about_to_be_answered(model)
        answer = worker.call(predict_file, self.study, model, data, self.name)
        return PhotoAnswer(self.name, model, answer, undecoded_picture(data, self.name))

    def explain(self, model: AnyModel) -> PhotoAnswer:
        """The answer with its Grad-CAM maps."""
        data = self._about_to_be_answered(model)
        answer, grad_cam = worker.call(explain_file, self.study, model, data, self.name)
        return PhotoAnswer(self.name, model, answer, undecoded_picture(data, self.name), grad_cam)

    def question(self, model: AnyModel) -> tuple[str, ...]:
        """A key that changes whenever this model's answer for this photo could, or another reader asks."""
        which = (
            (model.name, model.sha256, model.created_at, str(model.settings.get("roles")))
            if isinstance(model, Model)
            else ()
        )
        return self.name, self.key, str(st.session_state["reader_id"]), *which

    def _about_to_be_answered(self, model: AnyModel) -> bytes:
        data = self.read()
        note_shown(self.study, model, data, current_reader_id())
        return data


def kept(slot: str, identity: object, compute: Callable[[], Kept]) -> Kept:
    """The slot's value, computed again only when `identity` changes, so that a slider runs no network."""
    if st.session_state.get(slot, (None,))[0] != identity:
        with st.spinner("Looking at the photo"):
            st.session_state[slot] = (identity, compute())
    return st.session_state[slot][1]


def note_if_seen(subject: Subject, model: AnyModel) -> None:
    photo = subject.photo
    if photo and isinstance(model, Model) and photo.patient_id in seen_patients(subject.study, model):
        st.caption("The model learned from this patient, so it does better here than it will on a new one.")
