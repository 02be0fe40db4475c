"""The photo that a page is asked about: one of the study's, or an upload that is never stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from tongue_core.domain.answers import ScreeningAnswer
from tongue_core.domain.arrays import Array, Rgb
from tongue_core.formats.photos import decode_photo, photo_shape
from tongue_core.jobs import predicting
from tongue_core.runtime import worker
from tongue_core.study.models import Model, seen_patients
from tongue_core.study.photos import Photo, content_hash, load_pixels
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import mark_shown

SCREEN_SIDE = 1200
Kept = TypeVar("Kept")


@dataclass(frozen=True)
class StudyPhoto:
    study: Study
    photo: Photo

    @property
    def key(self) -> str:
        return self.photo.sha256

    @property
    def file_stem(self) -> str:
        return self.photo.study_id

    def shape(self) -> tuple[int, int]:
        return self.photo.height, self.photo.width

    def pixels(self) -> Rgb:
        return load_pixels(self.study, self.photo, SCREEN_SIDE)

    def predict(self, model: Model) -> Any:
        mark_shown(self.study, [self.photo.id])
        return worker.call(predicting.predict_photo, self.study, model, self.photo.id)

    def explain(self, model: Model) -> tuple[ScreeningAnswer, dict[str, Array]]:
        mark_shown(self.study, [self.photo.id])
        return worker.call(predicting.explain_photo, self.study, model, self.photo.id)

    def seen_by(self, model: Model) -> bool:
        return self.photo.patient_id in seen_patients(self.study, model)


@dataclass(frozen=True)
class Upload:
    study: Study
    name: str
    data: bytes
    file_stem = "upload"

    @property
    def key(self) -> str:
        return content_hash(self.data)

    def shape(self) -> tuple[int, int]:
        return photo_shape(self.data, self.name)

    def pixels(self) -> Rgb:
        return decode_photo(self.data, self.name, SCREEN_SIDE)

    def predict(self, model: Model) -> Any:
        return worker.call(predicting.predict_file, self.study, model, self.data, self.name)

    def explain(self, model: Model) -> tuple[ScreeningAnswer, dict[str, Array]]:
        return worker.call(predicting.explain_file, self.study, model, self.data, self.name)

    def seen_by(self, model: Model) -> bool:
        return False


Subject = StudyPhoto | Upload


def kept(slot: str, identity: object, compute: Callable[[], Kept]) -> Kept:
    """The slot's value, computed again only when `identity` changes, so that a slider costs no prediction."""
    if st.session_state.get(slot, (None,))[0] != identity:
        with st.spinner("Looking at the photo"):
            st.session_state[slot] = (identity, compute())
    return st.session_state[slot][1]


def note_if_seen(subject: Subject, model: Model) -> None:
    if subject.seen_by(model):
        st.caption("The model learned from this patient, so it does better here than it will on a new one.")
