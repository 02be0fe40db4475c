"""The Metrics page: one sentence and a few figures, and then the evidence in tabs."""

import streamlit as st

from tongue_core.evaluation import final
from tongue_core.evaluation.frozen import analysis_names, load_analysis
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.samples import Sample
from tongue_core.evaluation.summary import headline, lead_scores
from tongue_core.reporting.narrative import describe_split
from tongue_core.reporting.tables import cell_text
from tongue_core.study.models import Model
from tongue_core.study.store import Study
from tongue_ui.metrics import report_tab, tabs
from tongue_ui.metrics.tabs import View
from tongue_ui.navigation import stop_with_next_step
from tongue_ui.widgets import scope
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.tables import style_tables
from tongue_ui.widgets.text import plain

TABS = {
    "Scores": tabs.scores,
    "Errors": tabs.errors,
    "Compare": tabs.comparison,
    "Subgroups": tabs.subgroups,
    "Learning curve": tabs.learning_curve,
    "Report": report_tab.render,
}


def render(study: Study) -> None:
    style_tables()
    view = _chosen_view(study)
    st.markdown(f"#### {plain(headline(view.results))}")
    _lead_figures(view.results)
    if view.corrected is not None:
        st.info(
            "Test labels have changed since predictions were shown. The figures above ignore that. "
            f"**Corrected:** {plain(headline(view.corrected))}"
        )
    tabs = st.tabs(list(TABS), key="metrics_tab", on_change="rerun")
    for tab, section in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab, shown_errors():
                section(study, view)


def _chosen_view(study: Study) -> View:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    names = analysis_names(study)
    if st.session_state.get("frozen_analysis") not in names:
        with row:
            model, sample = scope.pick_scope(study)
    name = None
    if names:
        name = row.selectbox(
            "Frozen analysis",
            names,
            index=None,
            placeholder="None: today's study",
            key="frozen_analysis",
            width=260,
        )
    if name:
        analysis = load_analysis(study, name)
        model = analysis.results.model
        st.caption(plain(f"{analysis} The model {model.name}, on {analysis.results.sample.words}."))
        if analysis.loss:
            st.warning(plain(analysis.loss))
        return View(analysis.results, analysis=analysis)

    origin = " It was trained in another study." if model.settings.get("imported") else ""
    st.caption(plain(f"A {model.method} model for {model.kind}.{origin} {describe_split(study, model)}"))
    scope.warn_if_stale(study, model)
    if sample is Sample.TRAINING:
        results = scope.require_results(study, model, sample)
        scope.stop_if_empty(results)
        return View(results)
    _require_final_evaluation(study, model)
    blind, corrected = (scope.require_results(study, model, one) for one in (Sample.TEST, Sample.CORRECTED))
    return View(blind, None if corrected.fingerprint == blind.fingerprint else corrected)


def _require_final_evaluation(study: Study, model: Model) -> None:
    opened = final.openings(study, model)
    if opened.current:
        st.caption(f"Final evaluation of {str(opened.last_at)[:10]}. {opened}")
        return
    if not final.has_test_photos(study, model):
        stop_with_next_step("No test patient has been labelled yet.", "label")
    st.info(
        f"The test patients have changed since the final evaluation of {opened.last_at[:10]}, so its "
        "scores are no longer current."
        if opened.last_at
        else "Keep the test patients for the model that you will report. Each time that they are scored is "
        "counted in the report, and later changes to their labels no longer alter the headline."
    )
    st.caption(str(opened))
    scope.job_button(
        study, "Run the final evaluation", f"final {model.id}", final.final_evaluation, model_name=model.name
    )
    st.stop()


def _lead_figures(results: Results) -> None:
    for column, (name, score) in zip(st.columns(4), lead_scores(results).items(), strict=False):
        figure, interval, count = cell_text(score.estimate())
        with column.container(border=True, gap=None):
            st.metric(name, figure)
            st.caption(
                f"95% interval {interval[1:-1]} · {count}" if interval else "No photo to measure it on"
            )
