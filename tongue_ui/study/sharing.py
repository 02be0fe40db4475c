"""Exports, and models in and out."""

from functools import partial
from pathlib import Path

import streamlit as st

from tongue_core.errors import TongueMapError
from tongue_core.exchange.exporting import LabelFormat, export_study
from tongue_core.exchange.model_files import import_model, model_bytes
from tongue_core.runtime import worker
from tongue_core.study.models import list_models
from tongue_core.study.store import Study
from tongue_ui.study.jobs import run_job
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.typed_paths import ask_destination, take_destination

_FORMATS = {
    "Colour masks": LabelFormat.MASKS,
    "COCO": LabelFormat.COCO,
    "labelme": LabelFormat.LABELME,
    "YOLO": LabelFormat.YOLO,
}


def export(study: Study) -> None:
    st.subheader("Export photos and labels")
    st.write("The photos, their ground truth and a table, under study ids and without the camera's metadata.")
    chosen = st.radio("Labels as", list(_FORMATS), horizontal=True)
    keep_names = st.checkbox("Keep file names, patient ids, dates and the table's columns")
    if keep_names:
        st.warning("This export will identify the patients.")
    folder = ask_destination(study, "New folder", "export")
    if st.button("Start the export", type="primary"):
        options = {"label_format": _FORMATS[chosen], "keep_names": keep_names}
        run_job(study, "Exporting", export_study, destination=take_destination(folder), **options)


def models_out(study: Study) -> None:
    st.subheader("Use a model elsewhere")
    models = {model.name: model for model in list_models(study)}
    if not models:
        st.write("There is no model yet. Train one first.")
        return
    st.write("The file holds the model's numbers, and no photo, name or id.")
    model = models[st.selectbox("Model", list(models))]
    if model.saw_withdrawn:
        st.warning(
            "This model learned from a patient who has since withdrawn. Train it again before sharing."
        )
    st.download_button(
        "Download the model", partial(worker.call, model_bytes, study, model), f"{model.name}.safetensors"
    )


def models_in(study: Study) -> None:
    st.subheader("Add a model from another study")
    st.write(
        "Its scores here are fair only if none of this study's patients was among those it learned from."
    )
    with st.form("model_in", border=False, clear_on_submit=True):
        file = st.file_uploader("Model file", "safetensors")
        name = st.text_input("Name", placeholder="The file's name")
        if st.form_submit_button("Add the model"):
            if file is None:
                raise TongueMapError("Choose the model's file first.")
            model = import_model(study, file.getvalue(), file.name, name.strip() or Path(file.name).stem)
            conclude(f"Added the {model.kind} model {model.name}.")
