"""The Metrics page: one sentence and a few figures, and then the evidence in tabs."""

import streamlit as st

from tongue_core.evaluation import final
from tongue_core.evaluation.frozen import load_analysis
from tongue_core.evaluation.healthy_photos import about_healthy_photos
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.samples import Sample
from tongue_core.evaluation.summary import LEAD_FIGURES, lead_scores, plain_result
from tongue_core.reporting.report.narrative import describe_split
from tongue_core.reporting.tables import cell_text
from tongue_core.study.models import Model, list_models
from tongue_core.study.results.analyses import analysis_names
from tongue_core.study.results.scoring_log import has_test_photos, scorings_of
from tongue_core.study.store import Study
from tongue_ui.metrics import report_tab, tabs, validation
from tongue_ui.metrics.tabs import View
from tongue_ui.navigation import page, stop_with_next_step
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
ELSEWHERE = "Another clinic"
MEANINGS = {
    "Lesions found": "The share of the readers' lesions that the model found.",
    "Abnormal IoU": "How well the model's abnormal dots overlap the readers'. 1 is an exact match.",
    "Marked with no lesion": "The share of the photos with no lesion in which the model outlined one.",
    "Findings on a lesion": "The share of the model's findings that lie on a lesion which a reader marked.",
    "Normal IoU": "How well the model's normal dots overlap the readers'.",
    "Referral sensitivity": "The share of the photos that needed referral which the model referred.",
    "Referral specificity": "The share of the other photos which the model did not refer.",
    "Balanced accuracy": "The share of right classes, with each class counting equally.",
    "Macro AUROC": "How well the probabilities tell each class from the rest. 0.5 is chance.",
}


def render(study: Study) -> None:
    style_tables()
    view = _chosen_view(study)
    st.markdown(f"#### {plain(plain_result(view.results))}")
    if not view.analysis and (healthy := about_healthy_photos(study, view.results)):
        st.write(healthy)
    _lead_figures(view.results)
    _origin(study, view)
    if view.corrected is not None:
        st.info(
            "Test labels have changed since answers were shown. The figures above ignore that. "
            f"**Corrected:** {plain(plain_result(view.corrected))}"
        )
    tabs = st.tabs(list(TABS), key="metrics_tab", on_change="rerun")
    for tab, section in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab, shown_errors():
                section(study, view)


def _chosen_view(study: Study) -> View:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    names = analysis_names(study)
    models, name = list_models(study), None
    if models and st.session_state.get("frozen_analysis") not in names:
        with row:
            model, patients = scope.pick_model(study), scope.pick_patients(ELSEWHERE)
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
        return View(analysis.results, analysis=analysis)
    if not models:
        st.page_link(page("study"), label="Add a model from another study, to validate it on your photos")
        st.page_link(page("train"), label="There is no model of your own yet: train one")
        validation.render(study, None)
        st.stop()

    if patients == ELSEWHERE:
        validation.render(study, model)
        st.stop()
    if patients == Sample.TRAINING:
        results = scope.require_results(study, model, Sample.TRAINING)
        scope.stop_if_empty(results)
        return View(results)
    _require_final_evaluation(study, model)
    blind, corrected = (scope.require_results(study, model, one) for one in (Sample.TEST, Sample.CORRECTED))
    return View(blind, final.if_different(corrected, blind))


def _origin(study: Study, view: View) -> None:
    """Which model and which patients the figures are of, and whether they are up to date."""
    model, sample = view.results.model, view.results.sample
    if view.analysis:
        st.caption(plain(f"{view.analysis} The model {model.name}, on {sample.words}."))
        if view.analysis.loss:
            st.warning(plain(view.analysis.loss))
        return
    facts = [f"A {model.method} model for {model.kind}.", describe_split(study, model)]
    if model.settings.get("imported"):
        facts.insert(1, "It was trained in another study.")
    if everyone := model.settings.get("refers_everyone"):
        st.info(f"This model refers every photo. {plain(everyone)}")
    if sample is not Sample.TRAINING:
        facts.append(str(scorings_of(study, model)))
    st.caption(plain(" ".join(facts)))
    scope.warn_if_stale(study, model)


def _require_final_evaluation(study: Study, model: Model) -> None:
    scorings = scorings_of(study, model)
    if scorings.current:
        return
    if not has_test_photos(study, model):
        stop_with_next_step("No test patient has been labelled yet.", "label")
    st.info(
        f"The test photos, or the way that they are answered, have changed since the final evaluation of "
        f"{scorings.last_at[:10]}, so its scores are no longer current."
        if scorings.last_at
        else "Keep the test patients for the model that you will report. Each time that they are scored is "
        "counted in the report, and later changes to their labels no longer alter the headline."
    )
    st.caption(str(scorings))
    scope.warn_if_stale(study, model)
    scope.job_button(
        study, "Run the final evaluation", f"final {model.id}", final.final_evaluation, model_name=model.name
    )
    st.stop()


def _lead_figures(results: Results) -> None:
    for column, (name, score) in zip(st.columns(LEAD_FIGURES), lead_scores(results).items(), strict=False):
        figure, interval, count = cell_text(score.estimate())
        with column.container(border=True, gap=None):
            st.metric(name, figure, help=MEANINGS[name])
            st.caption(f"95% interval {interval[1:-1]} · {count}")
