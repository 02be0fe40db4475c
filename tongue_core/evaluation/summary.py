"""All of a model's scores on a sample, as nested dictionaries of `Estimate`s and counts."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from tongue_core.domain.classes import CLASSES, Label
from tongue_core.domain.wording import counted
from tongue_core.evaluation.records import model_classes
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.screening_cases import ScreeningCases
from tongue_core.metrics.intervals import Estimate, Score, ratio, share
from tongue_core.metrics.lesions import SIZES
from tongue_core.metrics.regions import class_counts, detection_scores, overlap_scores
from tongue_core.study.models import Kind

Summary: TypeAlias = dict[str, Any]
SHOWN_CLASSES = tuple(reversed(CLASSES))
"""Abnormal comes first."""
LEADING = {
    Kind.REGIONS: ("Abnormal IoU", "Abnormal recall", "False alarms", "Normal IoU"),
    Kind.SCREENING: ("Referral sensitivity", "Referral specificity", "Balanced accuracy", "Macro AUROC"),
}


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
    """The scores by which models are compared. A learning curve follows the first."""
    if results.model.kind is Kind.REGIONS:
        dots = {label: overlap_scores(results.records["dots"], label, results.patients) for label in CLASSES}
        abnormal = dots[Label.ABNORMAL]
        return {
            **{f"{label.word.capitalize()} IoU": dots[label]["iou"] for label in SHOWN_CLASSES},
            "Abnormal precision": abnormal["precision"],
            "Abnormal recall": abnormal["recall"],
            "False alarms": abnormal["false_alarms"],
        }
    answers = ScreeningCases.of(results)
    overall, referral = answers.summary_scores(), answers.referral_scores()
    return {
        "Balanced accuracy": overall["balanced_accuracy"],
        "Macro AUROC": overall["macro_auroc"],
        **{f"Referral {name}": referral[name] for name in ("sensitivity", "specificity") if referral},
        "Accuracy": overall["accuracy"],
        "Brier score": overall["brier"],
    }


def lead_scores(results: Results) -> dict[str, Score]:
    """The few that open a page, and that subgroups show."""
    scores = key_scores(results)
    return {name: scores[name] for name in LEADING[results.model.kind] if name in scores}


@lru_cache(maxsize=2)
def baseline_of(results: Results) -> Results:
    """The same photos answered trivially: by the average map (dots only), or as the commonest class."""
    records = results.records.copy()
    records["turned_away"] = False
    if results.model.kind is Kind.REGIONS:
        records["dots"] = records["baseline"]
    else:
        referable = np.isin(model_classes(results.model), results.model.settings["referable"])
        records["probabilities"], records["risk"] = records["baseline"], records["baseline"] @ referable
        records["over_threshold"] = referable[records["baseline"].argmax(axis=1)]
    return replace(results, records=records)


def headline(results: Results) -> str:
    """The result in one or two plain sentences."""
    summary = summarise(results)
    scope = f"On {counted(len(results), 'photo')} of {counted(results.patient_count, 'patient')}"
    if not len(results):
        return "There are no photos to score."
    if results.model.kind is Kind.REGIONS:
        iou, alarms = (summary["classes"]["abnormal"][name] for name in ("iou", "false_alarms"))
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
    found, cleared = summary["referral"]["sensitivity"], summary["referral"]["specificity"]
    return (
        f"{scope}, the model referred {found.hits} of the {found.count} photos that needed it, "
        f"and {cleared.count - cleared.hits} of the {cleared.count} that did not. Its {balanced}"
    )


def estimates(scores: dict[str, Score]) -> dict[str, Estimate]:
    return {name: score.estimate() for name, score in scores.items()}


def _regions(results: Results) -> Summary:
    records, patients = results.records, results.patients
    dots, lesions = records["dots"].astype(np.int64), records["lesions"]

    def by_dots(label: Label) -> dict[str, Score]:
        return {
            **overlap_scores(dots, label, patients),
            **detection_scores(dots, records["confidence"][:, label], label, patients),
            "turned_away_share": share(records["turned_away"], class_counts(dots, label)[0] > 0, patients),
        }

    def found(place: int, column: int) -> Score:
        return ratio(lesions[:, place, column], lesions[:, place, 0], patients)

    return {
        "classes": {label.word: _class_row(by_dots(label)) for label in SHOWN_CLASSES},
        "pixels": {
            label.word: estimates(overlap_scores(records["pixels"], label, patients))
            for label in SHOWN_CLASSES
        },
        "lesions": {
            size: estimates({"found_by_dots": found(place, 1), "found_by_pixels": found(place, 2)})
            for place, size in enumerate(SIZES)
        },
        "confusion": _named([label.word for label in SHOWN_CLASSES], dots.sum(axis=0)[::-1, ::-1].tolist()),
    }


def _screening(answers: ScreeningCases) -> Summary:
    return {
        **estimates(answers.summary_scores()),
        "classes": {name: _class_row(answers.class_scores(name)) for name in answers.classes},
        "referral": estimates(answers.referral_scores()),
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
