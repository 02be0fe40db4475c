"""A study's classes, labelling rules and splits."""

import streamlit as st

from tongue_core.errors import TongueMapError
from tongue_core.study import near_copies
from tongue_core.study.diagnoses import class_name, set_classes, study_diagnoses
from tongue_core.study.people import NO_PATIENT
from tongue_core.study.queue import SECOND_READING_SHARE
from tongue_core.study.splits import create_hold_out, create_paper_split, list_splits
from tongue_core.study.store import Study
from tongue_ui.widgets.outcomes import conclude

_PAPER = "As in the screening paper: 10% test, 63% training, 27% validation"
_BY_VALUE = "Hold out a site, or any other value of a table column"
_BY_DATE = "Hold out everyone from a date on"
_CAPTURE_TIME = "captured_at"
LISTED_VALUES = 200


def classes(study: Study) -> None:
    st.subheader("Diagnoses")
    current = study_diagnoses(study)
    text = st.text_area("Classes, one a line, the most serious first", "\n".join(current.classes), height=140)
    names = list(dict.fromkeys(class_name(line) for line in text.splitlines() if line.strip()))
    referable = st.multiselect(
        "These mean referral", names, [name for name in current.referable if name in names]
    )
    if not referable:
        st.caption("While no class means referral, the study's screening models refer every photo.")
    if st.button("Save classes", type="primary"):
        if len(names) < 2:
            raise TongueMapError("Screening needs at least two classes: add another line.")
        set_classes(study, names, referable)
        conclude("The classes are saved. Models that are trained from now on use them.")


def rules(study: Study) -> None:
    st.subheader("Labelling")
    with st.form("rules", border=False):
        text = st.text_area(
            "Rules for readers",
            study.setting("labelling_rules", ""),
            height=140,
            placeholder="Do fissures count as abnormal? Does coating?",
            help="Shown on the Label page, in the report and in packages. Name no patient here.",
        )
        current = round(100 * study.setting("second_reading_share", SECOND_READING_SHARE))
        percent = st.slider("Share of photos to be read twice", 0, 100, current, format="%d%%")
        if st.form_submit_button("Save rules", type="primary"):
            study.set_setting("labelling_rules", text.strip())
            study.set_setting("second_reading_share", percent / 100)
            conclude("The rules are saved.")


def splits(study: Study) -> None:
    st.subheader("Splits")
    st.write("A split divides the patients, once and for all. Each has its own models.")
    sides = study.rows(
        """SELECT split, side, count(*) FROM sides JOIN patients ON id = patient_id
           WHERE code != ? GROUP BY split, side""",
        (NO_PATIENT,),
    )
    counts = {(split, side): count for split, side, count in sides}
    headings = {"Training patients": "train", "Validation": "validation", "Test": "test"}
    table = [
        {"Split": name, **{heading: counts.get((name, side), 0) for heading, side in headings.items()}}
        for name in list_splits(study)
    ]
    st.dataframe(table, hide_index=True)
    with st.expander("Add a split"):
        _new_split(study)


def _new_split(study: Study) -> None:
    name = st.text_input("Name of the split").strip()
    way = st.radio("How", [_BY_VALUE, _BY_DATE, _PAPER])
    column, values, since = "", [], None
    if way != _PAPER:
        keys = [
            key for (key,) in study.rows("SELECT DISTINCT key FROM photos, json_each(columns) ORDER BY key")
        ]
        options = [_CAPTURE_TIME, *keys, "visit"] if way == _BY_DATE else [*keys, "visit"]
        column = st.selectbox(
            "Column", options, format_func=lambda key: key.replace(_CAPTURE_TIME, "capture time")
        )
    if way == _BY_VALUE:
        found = study.rows(
            """SELECT value FROM photos, json_each(columns) WHERE key = :column
               UNION SELECT visit FROM photos WHERE :column = 'visit' AND visit IS NOT NULL LIMIT :limit""",
            {"column": column, "limit": LISTED_VALUES},
        )
        values = st.multiselect("Test on", [value for (value,) in found])
    elif way == _BY_DATE:
        since = str(st.date_input("Test on patients seen from", min_value="1990-01-01"))
    if st.button("Add split", type="primary"):
        with study.transaction():
            if way == _PAPER:
                create_paper_split(study, name)
            else:
                create_hold_out(study, name, column, values=values, since=since)
            excluded = near_copies.settle_sides(study)
        conclude("The split is added: choose it on the Train page.", near_copies.about_excluded(excluded))
