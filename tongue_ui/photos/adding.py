"""Adding photos: choose the files, see what the import will do, then start it."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tongue_core.domain.progress import CurvePoint
from tongue_core.errors import TongueMapError
from tongue_core.exchange import staging
from tongue_core.exchange.importing import import_job
from tongue_core.exchange.plan import Plan, make_plan
from tongue_core.exchange.staging import Contents
from tongue_core.exchange.survey import Survey, survey_files
from tongue_core.study import background
from tongue_core.study.store import Study
from tongue_ui.photos.questions import ask
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.typed_paths import typed_path

JOBS = "photos"
LISTED_LINES = 500
_NONE = "None"


@dataclass
class Draft:
    """An import that has not started."""

    staged: str
    photos: Path | None
    contents: Contents
    surveys: dict[tuple[Path | None, ...], Survey] = field(default_factory=dict)


def is_open() -> bool:
    return "adding" in st.session_state


def begin() -> None:
    st.session_state["adding"] = None


def render(study: Study, *, cancellable: bool) -> None:
    draft = st.session_state.get("adding")
    if draft:
        _preview(study, draft)
    else:
        _choose_files(study, cancellable)


def _choose_files(study: Study, cancellable: bool) -> None:
    st.write(
        "Add JPEG, PNG, TIFF, WebP, BMP, HEIC or DICOM photos. You will see what happens before it does."
    )
    # A new key is what makes Streamlit let go of the last uploads.
    turn = st.session_state.setdefault("upload_turn", 0)
    left, right = st.columns(2, border=True)
    with left:
        st.subheader("Photos")
        uploads = st.file_uploader("Photos or a zip", accept_multiple_files=True, key=f"photos_{turn}")
        folder = st.text_input("Or a folder or zip on this computer", help="Best for hundreds of photos.")
    with right:
        st.subheader("If you have them")
        table = st.file_uploader(
            "A table of file, patient and diagnosis", ["csv", "tsv", "xlsx"], key=f"table_{turn}"
        )
        labels = st.file_uploader(
            "Labels: pictures, labelme, COCO, VIA, YOLO or a zip",
            accept_multiple_files=True,
            key=f"labels_{turn}",
        )
    with st.container(horizontal=True):
        go_on = st.button("Continue", type="primary")
        if cancellable and st.button("Cancel"):
            _close()
    if go_on:
        if bool(uploads) == bool(folder.strip()) and (uploads or not (table or labels)):
            raise TongueMapError("Choose photos or type a folder: one or the other.")
        st.session_state["adding"] = _stage(study, uploads, folder, [table] if table else [], labels)
        st.session_state["upload_turn"] += 1
        st.rerun()


def _stage(
    study: Study,
    uploads: Sequence[UploadedFile],
    folder: str,
    table: Sequence[UploadedFile],
    labels: Sequence[UploadedFile],
) -> Draft:
    place = staging.new_staging(study)

    def staged(shelf: str, files: Sequence[UploadedFile]) -> Path:
        for file in files:
            file.seek(0)
        return staging.stage(place / shelf, [(file.name, file) for file in files])

    try:
        photos = staged("photos", uploads) if uploads else typed_path(folder) if folder.strip() else None
        inside = staging.look_inside(photos) if photos else Contents(False, {}, {})
        tables = {table[0].name: staged("table", table)} if table else inside.tables
        label_sets = {"The uploaded labels": staged("labels", labels)} if labels else inside.labels
    except (TongueMapError, OSError):
        staging.discard(study, place.name)
        raise
    only_paperwork = not inside.has_photos and (tables or label_sets)
    return Draft(
        place.name, None if only_paperwork else photos, Contents(inside.has_photos, tables, label_sets)
    )


def _preview(study: Study, draft: Draft) -> None:
    left, right = st.columns([2, 3], gap="large")
    plan = None
    with left, shown_errors():
        table = _pick("Table", draft.contents.tables)
        labels = _pick("Labels", draft.contents.labels)
        paths = (draft.photos, table, labels)
        if paths not in draft.surveys:
            draft.surveys[paths] = _survey(study, paths)
        plan = make_plan(study, draft.surveys[paths], ask(study, draft.surveys[paths]))
    with right, st.container(border=True):
        st.subheader("What this import will do")
        if plan:
            _show_plan(plan)
        with st.container(horizontal=True):
            ready = bool(plan and plan.steps and not plan.questions)
            if st.button("Import", type="primary", disabled=not ready) and plan:
                places = [path and str(path) for path in paths]
                choices = asdict(plan.choices)
                background.start(
                    study, "Importing", JOBS, import_job, paths=places, choices=choices, staged=draft.staged
                )
                _close()
            if st.button("Cancel"):
                staging.discard(study, draft.staged)
                _close()


def _pick(label: str, found: dict[str, Path]) -> Path | None:
    return found.get(st.selectbox(label, [*found, _NONE])) if found else None


def _survey(study: Study, paths: tuple[Path | None, Path | None, Path | None]) -> Survey:
    bar = st.empty()

    def progress(fraction: float, message: str, point: CurvePoint | None = None) -> None:
        bar.progress(fraction, message)

    try:
        with ExitStack() as open_zips:
            return survey_files(study, open_zips, *paths, progress)
    finally:
        bar.empty()


def _show_plan(plan: Plan) -> None:
    if plan.questions:
        st.info("Answer the questions on the left to go on.")
    if plan.steps or not plan.questions:
        st.write(plan.summary())
    for title, lines in (
        ("Refused", plan.refused),
        ("Worth knowing", plan.notes),
        ("Left out", plan.left_out),
    ):
        if lines:
            with st.expander(f"{title} ({len(lines)})", expanded=len(lines) <= 5):
                more = [f"and {len(lines) - LISTED_LINES} more"] * (len(lines) > LISTED_LINES)
                st.text("\n".join([*lines[:LISTED_LINES], *more]))
    if plan.steps:
        rows = [
            {
                "File": step.found.name,
                "Patient": step.patient,
                "Split": step.side or "",
                "Diagnosis": step.diagnosis,
                "Labels": step.labels,
                "New": not step.found.known,
            }
            for step in plan.steps[:LISTED_LINES]
        ]
        st.dataframe(rows, hide_index=True, height=min(320, 38 + 35 * len(rows)))


def _close() -> None:
    st.session_state.pop("adding", None)
    st.session_state["upload_turn"] += 1
    st.rerun()
