"""The tabs of the Metrics page. Only the open one is computed."""

from dataclasses import dataclass

import streamlit as st

from tongue_core.evaluation.comparing import column_names
from tongue_core.evaluation.frozen import Analysis
from tongue_core.evaluation.learning_curve import draw_curve, stored_curve
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.samples import Sample
from tongue_core.evaluation.summary import summarise
from tongue_core.reporting.scores import score_tables
from tongue_core.reporting.scores.charts import all_charts, learning_chart
from tongue_core.reporting.scores.lesion_tables import lesion_tables
from tongue_core.reporting.scores.transfer_tables import home_tables, turned_away_table
from tongue_core.reporting.tables import Table
from tongue_core.study.models import Kind
from tongue_core.study.results.scoring_log import scorings_of
from tongue_core.study.store import Study
from tongue_ui.metrics.charts import show_confusion, show_plot
from tongue_ui.navigation import page
from tongue_ui.widgets import scope
from tongue_ui.widgets.remembered import Remembered, remembered
from tongue_ui.widgets.tables import show_tables
from tongue_ui.widgets.text import plain


@dataclass(frozen=True)
class View:
    results: Results
    corrected: Results | None = None
    analysis: Analysis | None = None


def prevalence() -> float:
    return _percent_referable().value / 100


def _percent_referable() -> Remembered:
    return remembered("prevalence_percent", 100 * score_tables.DEFAULT_PREVALENCE)


def scores(study: Study, view: View) -> None:
    results = view.results
    lead = score_tables.lead_table(study, results, view.corrected)
    if results.model.kind is Kind.REGIONS:
        _show_defined(*lesion_tables(results), lead, *home_tables(results))
        with st.expander("Scores by dots and by pixels"):
            by_class = score_tables.dot_table(results), score_tables.pixel_table(results)
            _show_defined(*by_class, *score_tables.crop_tables(results.model), turned_away_table(results))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        unit = st.segmented_control("Count by", ["Photo", "Patient"], default="Photo", required=True)
        if summarise(results)["referral"]:
            st.number_input(
                "In your clinic, % who need referral",
                0.01,
                99.0,
                _percent_referable().value,
                step=1.0,
                width=260,
                **_percent_referable().wiring,
            )
    classes, referrals, *decision, paper_row = score_tables.screening_tables(
        results, prevalence(), by_patient=unit == "Patient"
    )
    _show_defined(*decision, referrals, classes, lead, *home_tables(results))
    with st.expander("Further scores"):
        _show_defined(paper_row, turned_away_table(results))


def errors(study: Study, view: View) -> None:
    """Review shows today's labels, so a frozen analysis does not lead there."""
    if view.analysis:
        show_tables(score_tables.confusion_table(view.results))
    else:
        st.caption("Click a cell or a point to open its photos in Review.")
        show_confusion(view.results)
    for column, chart in zip(st.columns(2, gap="large"), all_charts(view.results), strict=True):
        with column:
            show_plot(chart, None if view.analysis else view.results)


def comparison(study: Study, view: View) -> None:
    results, others = view.results, scope.other_models(study, view.results.model)
    if not others:
        st.info(f"Train a second model for {results.model.kind} to compare the two on the same patients.")
        return
    other = others[st.selectbox("Compare with", list(others), width=260)]
    if results.sample is not Sample.TRAINING and not scorings_of(study, other).current:
        st.info(f"{plain(other.name)} has no current final evaluation. Choose it above and run one first.")
        return
    show_tables(score_tables.comparison_table(results, scope.require_results(study, other, results.sample)))


def subgroups(study: Study, view: View) -> None:
    if columns := column_names(study):
        show_tables(
            score_tables.subgroup_table(study, view.results, st.selectbox("Group by", columns, width=260))
        )
    else:
        st.info("Import a table with further columns, such as site or age, to see the scores in each group.")
    st.write(
        "To learn whether a model holds elsewhere, choose Another clinic above. For a site or a period of "
        "this study, create a hold-out on the Study page, train on that split, and run its final evaluation."
    )
    st.page_link(page("study"), label="Create a hold-out by site or date")


def learning_curve(study: Study, view: View) -> None:
    results = view.results
    if view.analysis or results.sample is not Sample.TRAINING:
        st.info("The learning curve uses today's training patients. Choose them above.")
    elif curve := stored_curve(study, results):
        st.write(str(curve))
        with st.container(width=640):
            show_plot(learning_chart(curve))
    else:
        st.write(
            "Would more labelling help? This trains again on an eighth, a quarter and half of the training "
            "patients, which takes about as long as training did."
        )
        model = results.model
        scope.job_button(
            study, "Draw the learning curve", f"curve {model.id}", draw_curve, model_name=model.name
        )


def _show_defined(*tables: Table) -> None:
    show_tables(*(table.where_defined() for table in tables))
