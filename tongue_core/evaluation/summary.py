"""All of a model's scores on a sample, as nested dictionaries of `Estimate`s and counts."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from tongue_core.domain.classes import CLASSES, Label
from tongue_core.domain.wording import counted
from tongue_core.evaluation.record_layout import model_classes
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.screening_cases import ScreeningCases
from tongue_core.metrics.intervals import Estimate, Score, ratio, share
from tongue_core.metrics.lesions import SIZES, Lesion, lesion_scores
from tongue_core.metrics.regions import class_counts, detection_scores, overlap_scores
from tongue_core.study.models import Kind

Summary: TypeAlias = dict[str, Any]
SHOWN_CLASSES = tuple(reversed(CLASSES))
"""Abnormal comes first."""
LEADING = {
    Kind.REGIONS: (
        "Lesions found",
        "Abnormal IoU",
        "Marked with no lesion",
        "Findings on a lesion",
        "Normal IoU",
    ),
    Kind.SCREENING: ("Referral sensitivity", "Referral specificity", "Balanced accuracy", "Macro AUROC"),
}
LEAD_FIGURES = 4
NOT_GIVEN = "not given"


@lru_cache(maxsize=8)
def summarise(results: Results) -> Summary:
    counts = {
        "photos": len(results),
        "patients": results.patient_count,
        "turned_away": int(results.records["turned_away"].sum()),
    }
    if results.model.kind is Kind.REGIONS:
        return counts | _regions(results)
    answers = ScreeningCases.of(results)
    return counts | _screening(answers) | {"by_patient": _screening(answers.by_patient())}


@lru_cache(maxsize=4)
def key_scores(results: Results) -> dict[str, Score]:
    """The scores by which models are compared. A learning curve follows the first that is defined."""
    if results.model.kind is Kind.REGIONS:
        dots = {label: overlap_scores(results.matrices(label), label, results.patients) for label in CLASSES}
        abnormal, detection = dots[Label.ABNORMAL], _detection(results)
        return {
            "Abnormal IoU": abnormal["iou"],
            "Lesions found": detection["found"],
            "Findings on a lesion": detection["findings_on_a_lesion"],
            "Marked with no lesion": detection["marked_without_lesion"],
            **{f"{label.word.capitalize()} IoU": dots[label]["iou"] for label in SHOWN_CLASSES[1:]},
            "Abnormal precision": abnormal["precision"],
            "Abnormal recall": abnormal["recall"],
            "False alarms": abnormal["false_alarms"],
        }
    answers = ScreeningCases.of(results)
    overall, referral = answers.summary_scores(), answers.decision_scores()
    return {
        "Balanced accuracy": overall["balanced_accuracy"],
        "Macro AUROC": overall["macro_auroc"],
        **{f"Referral {name}": referral[name] for name in ("sensitivity", "specificity") if referral},
        "Accuracy": overall["accuracy"],
        "Brier score": overall["brier"],
    }


def lead_scores(results: Results) -> dict[str, Score]:
    """The few that open a page and that subgroups show, of those that are defined for these photos."""
    scores = defined(key_scores(results))
    names = [name for name in LEADING[results.model.kind] if name in scores]
    return {name: scores[name] for name in names[:LEAD_FIGURES]}


@lru_cache(maxsize=2)
def baseline_of(results: Results) -> Results:
    """The same photos answered trivially: by the average map (dots only), or as the commonest class."""
    records = results.records.copy()
    records["turned_away"] = False
    if results.model.kind is Kind.REGIONS:
        records["dots"], records["findings"] = records["baseline"], np.nan
        records["lesions"].fill(())
    else:
        referable = np.isin(model_classes(results.model), results.model.settings["referable"])
        records["probabilities"] = records["baseline"]
        records["referral_score"] = records["baseline"] @ referable
        records["top_class"] = records["baseline"].argmax(axis=1)
        records["refer"] = referable[records["top_class"]]
    return replace(results, records=records)


def headline(results: Results) -> str:
    """The result in one or two sentences, with its main score. A frozen analysis keeps this text."""
    summary = summarise(results)
    scope = _scope(results)
    if not len(results):
        return "There are no photos to score."
    if results.model.kind is Kind.REGIONS:
        iou, alarms = (summary["classes"]["abnormal"][name] for name in ("iou", "false_alarms"))
        if not iou.count and summary["all_lesions"]["found"].count:
            return plain_result(results)
        found = (
            f"the model's abnormal region overlaps the reader's with a mean IoU of {iou} "
            f"in the {iou.count} that have one"
            if iou.count
            else "the readers marked no abnormal dot"
        )
        raised = f" It raised a false alarm on {alarms.hits} of the {alarms.count} that have none."
        return f"{scope}, {found}.{raised if alarms.count else ''}"
    balanced = f"balanced accuracy over the classes is {summary['balanced_accuracy']}."
    if not summary["referral"]:
        return f"{scope}, the {balanced}"
    return f"{scope}, the model {_referrals(summary)}. Its {balanced}"


def plain_result(results: Results) -> str:
    """The result in one sentence of counts, for a reader who wants no statistics."""
    summary = summarise(results)
    if results.model.kind is Kind.REGIONS:
        found, marked = (summary["all_lesions"][name] for name in ("found", "marked_without_lesion"))
        deeds = [
            found.count and f"found {found.hits:,} of the {counted(found.count, 'lesion')}",
            marked.count and f"marked {marked.hits:,} of the {counted(marked.count, 'photo')} with no lesion",
        ]
    elif summary["referral"]:
        deeds = [_referrals(summary)]
    else:
        deeds = [f"gave the right class to {summary['accuracy'].hits}"]
    if not len(results) or not any(deeds):
        return headline(results)
    return f"{_scope(results)}, the model {', and '.join(filter(None, deeds))}."


def defined(scores: dict[str, Score]) -> dict[str, Score]:
    return {name: score for name, score in scores.items() if not math.isnan(score.value)}


def estimates(scores: dict[str, Score]) -> dict[str, Estimate]:
    return {name: score.estimate() for name, score in scores.items()}


def _scope(results: Results) -> str:
    return f"On {counted(len(results), 'photo')} of {counted(results.patient_count, 'patient')}"


def _referrals(summary: Summary) -> str:
    found, cleared = summary["referral"]["sensitivity"], summary["referral"]["specificity"]
    return (
        f"referred {found.hits or 0} of the {found.count} photos that needed it, "
        f"and {cleared.count - (cleared.hits or 0)} of the {cleared.count} that did not"
    )


def _regions(results: Results) -> Summary:
    records, patients = results.records, results.patients

    def by_dots(label: Label) -> dict[str, Score]:
        dots = results.matrices(label)
        return {
            **overlap_scores(dots, label, patients),
            **detection_scores(dots, results.confidences(label), label, patients),
            "turned_away_share": share(records["turned_away"], class_counts(dots, label)[0] > 0, patients),
        }

    def by_group(group_of: Callable[[Lesion], str | None], names: Iterable[str] = ()) -> Summary:
        groups = [[(group_of(one) or NOT_GIVEN, one) for one in lesions] for lesions in records["lesions"]]
        met = {name for of_photo in groups for name, _ in of_photo}
        return {
            name: estimates(
                lesion_scores([[one for its, one in each if its == name] for each in groups], patients)
            )
            for name in names or sorted(met, key=lambda name: (name == NOT_GIVEN, name))
        }

    return {
        "classes": {label.word: _class_row(by_dots(label)) for label in SHOWN_CLASSES},
        "pixels": {
            label.word: estimates(overlap_scores(results.matrices(label, "pixels"), label, patients))
            for label in SHOWN_CLASSES
        },
        "all_lesions": estimates(_detection(results)),
        "lesions": by_group(attrgetter("size"), SIZES),
        "lesions_by_type": by_group(attrgetter("type")),
        "lesions_by_site": by_group(attrgetter("site")),
        "confusion": _named(
            [label.word for label in SHOWN_CLASSES], records["dots"].sum(axis=0)[::-1, ::-1].tolist()
        ),
    }


def _detection(results: Results) -> dict[str, Score]:
    records, patients = results.records, results.patients
    listed = ~np.isnan(records["findings"])
    findings, stray = (
        np.where(listed, records[name], 0).astype(int) for name in ("findings", "stray_findings")
    )
    without = listed & np.array([not lesions for lesions in records["lesions"]], bool)
    return {
        **lesion_scores(records["lesions"].tolist(), patients),
        "findings_on_a_lesion": ratio(findings - stray, findings, patients),
        "marked_without_lesion": share(stray > 0, without, patients),
    }


def _screening(answers: ScreeningCases) -> Summary:
    return {
        **estimates(answers.summary_scores()),
        "classes": {name: _class_row(answers.class_scores(name)) for name in answers.classes},
        "referral": estimates(answers.decision_scores()),
        "threshold_alone": estimates(answers.threshold_scores()),
        "confusion": _named(answers.classes, answers.confusion().tolist()),
    }


def _class_row(scores: dict[str, Score]) -> Summary:
    """Each share of the class's photos also stands as a plain count."""
    counts = {
        name.removesuffix("_share"): one.hits for name, one in scores.items() if name.endswith("_share")
    }
    return {"photos": scores["turned_away_share"].count, **estimates(scores), **counts}


def _named(classes: list[str], matrix: list[list[int]]) -> dict[str, dict[str, int]]:
    """Counts by true class, then by predicted class."""
    return {name: dict(zip(classes, row, strict=True)) for name, row in zip(classes, matrix, strict=True)}
