"""Packages to and from a colleague on another laptop."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tongue_core.errors import TongueMapError
from tongue_core.exchange import packages, returns, staging
from tongue_core.runtime.files import private_folder
from tongue_core.runtime.paths import data_folder
from tongue_core.study import background, preferences
from tongue_core.study.models import list_models
from tongue_core.study.sent_packages import choose_photos
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.navigation import go_to
from tongue_ui.study import JOBS
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.typed_paths import ask_destination, take_destination

_UNREAD = "Paint photos that nobody has painted"
_SECOND = "Give a blind second reading"
_REVIEW = "Review a model against the labels"


def send(study: Study) -> None:
    if study.setting("package"):
        _send_back(study)
        return
    st.subheader("Send photos to a colleague")
    st.write("The package holds the photos under study ids, and no names or metadata. It is not encrypted.")
    colleague = st.text_input("Colleague's name")
    models = {model.name: model for model in list_models(study)}
    purpose = st.radio("They will", [_UNREAD, _SECOND, *([_REVIEW] if models else [])])
    model = models[st.selectbox("Model", list(models))] if purpose == _REVIEW else None
    count = st.number_input("Photos, at most", 1, value=50)
    file = ask_destination(study, "New file", "package", ".zip")
    if st.button("Make the package", type="primary"):
        chosen = choose_photos(study, colleague, count, second_reading=purpose == _SECOND, model=model)
        options = {"colleague": colleague, "photo_ids": chosen, "model_name": model and model.name}
        background.start(
            study, "Packing", JOBS, packages.send_package, destination=take_destination(file), **options
        )
        st.rerun()


def receive(study: Study) -> None:
    st.subheader("Merge returned work")
    with st.form("merge_work", border=False, clear_on_submit=True):
        file = st.file_uploader("The file that your colleague sent back", "zip")
        if st.form_submit_button("Merge the work"):
            with _on_disk(file) as path, st.spinner("Merging"):
                done, *notes = returns.merge_work(study, path)
            conclude(done, notes)
    open_package()


def open_package() -> None:
    st.subheader("Open a package that you were sent")
    with st.form("open_package", border=False):
        file = st.file_uploader("The package", "zip")
        if st.form_submit_button("Open as a new study"):
            with _on_disk(file) as path, st.spinner("Unpacking"):
                opened = packages.open_package(path, preferences.default_study_folder(path.stem))
            facts = opened.setting("package")
            session.switch_study(opened)
            session.switch_reader(facts["colleague"])
            go_to("review" if facts["reviewing"] else "label")


def _send_back(study: Study) -> None:
    st.subheader("Send your work back")
    st.write("The file holds your finished readings, diagnoses and verdicts, and no photos.")
    file = ask_destination(study, "New file", "work", ".zip")
    if st.button("Pack my work", type="primary"):
        background.start(study, "Packing", JOBS, returns.return_work, destination=take_destination(file))
        st.rerun()


@contextmanager
def _on_disk(file: UploadedFile | None) -> Iterator[Path]:
    if file is None:
        raise TongueMapError("Choose the file first.")
    with TemporaryDirectory(dir=private_folder(data_folder())) as folder:
        file.seek(0)
        yield staging.stage(Path(folder), [(file.name, file)])
