"""The Train page's default buttons and its list of models."""

from typing import Any

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.evaluation.staleness import changes_since_training
from tongue_core.jobs import training
from tongue_core.methods.screening.referral import DEFAULT_SENSITIVITY, Decision
from tongue_core.study import background
from tongue_core.study.models import Kind, check_name, list_models
from tongue_core.study.splits import DEFAULT_SPLIT, list_splits
from tongue_core.study.store import Study
from tongue_core.study.training_sets import FEWEST_PATIENTS, count_training_photos
from tongue_ui.navigation import page
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.text import plain

JOB_GROUP = "train"
LISTED_MODELS = 12
WORDING = {
    Kind.REGIONS: ("Point map", "Learns where the mucosa is abnormal.", "painted", "Train region model"),
    Kind.SCREENING: ("Screening", "Learns a whole photo's class.", "diagnosed", "Train screening model"),
}


def start_training(study: Study, name: str, **arguments: Any) -> None:
    with shown_errors():
        name = check_name(name)
        background.start(study, f"Training {name}", JOB_GROUP, training.training_job, name=name, **arguments)
        st.rerun()


def offer_training(study: Study, kind: Kind) -> None:
    title, purpose, labelled, action = WORDING[kind]
    st.subheader(title)
    summary, button = st.container(), st.container()
    options: dict[str, Any] = {"split": DEFAULT_SPLIT}
    with st.expander("Settings"):
        name = st.text_input("Model name", kind.value, key=f"{kind}_name")
        if len(splits := list_splits(study)) > 1:
            options["split"] = st.selectbox("Split", list(splits), key=f"{kind}_split")
        if kind is Kind.SCREENING:
            percent = st.slider(
                "Target sensitivity of referral", 80, 99, round(100 * DEFAULT_SENSITIVITY), format="%d%%"
            )
            options["target_sensitivity"] = percent / 100
    photos = count_training_photos(study, kind, options["split"])
    summary.write(f"{purpose} Training patients have **{counted(photos, f'{labelled} photo')}**.")
    with button:
        if photos < FEWEST_PATIENTS:
            st.info(f"It takes {labelled} photos of at least {FEWEST_PATIENTS} training patients.")
            st.page_link(page("label"), label="Go to Label")
        elif st.button(action, type="primary"):
            start_training(study, name, kind=kind, **options)


def list_trained(study: Study) -> None:
    models = list_models(study)
    if models:
        st.subheader("Models")
    for model in models[:LISTED_MODELS]:
        with st.container(border=True, gap="xsmall"):
            facts = [
                model.kind,
                model.method,
                f"{model.settings.get('photos', 0):,} photos",
                model.created_at[:10],
            ]
            if model.split != DEFAULT_SPLIT:
                facts.append(f"split {model.split}")
            st.write(f"**{plain(model.name)}** · {plain(' · '.join(facts))}")
            if model.kind is Kind.SCREENING:
                st.caption(plain(Decision.from_settings(model.settings).describe()))
            if changes := changes_since_training(study, model):
                st.caption(f":orange[{plain(changes)}]")
    if models:
        st.page_link(page("metrics"), label="See how well they do in Metrics")
