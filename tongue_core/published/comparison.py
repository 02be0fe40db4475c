"""The screening paper's two experiments: the backbone comparison and the ablation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from tongue_core.domain.arrays import Array
from tongue_core.domain.examples import Diagnoses, ScreeningExample
from tongue_core.metrics.screening import class_scores, summary_scores
from tongue_core.published.networks.backbones import BACKBONES
from tongue_core.published.recipe import Recipe

SUMMARY_COLUMNS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f2": "F2",
    "balanced_accuracy": "Balanced accuracy",
}
CLASS_COLUMNS = {"sensitivity": "Recall", "precision": "Precision", "f2": "F2"}


def experiments(max_epochs: int) -> dict[str, list[Recipe]]:
    """Each table's runs. The plain EfficientNetB0 is in both."""
    plain = Recipe(augment=False, balance=False, fine_tune=False, max_epochs=max_epochs)
    augmented = replace(plain, augment=True)
    balanced = replace(augmented, balance=True)
    return {
        "Backbones": [replace(plain, backbone=backbone) for backbone in BACKBONES],
        "Ablation": [plain, augmented, balanced, replace(balanced, fine_tune=True)],
    }


def distinct_recipes(max_epochs: int) -> list[Recipe]:
    return list(dict.fromkeys(recipe for recipes in experiments(max_epochs).values() for recipe in recipes))


def score_run(
    logits: Array, validation: Sequence[ScreeningExample], classes: Sequence[str], diagnoses: Diagnoses
) -> dict[str, Any]:
    """One run's scores as JSON, by the most probable class. `classes` name the columns of `logits`."""
    probabilities = np.zeros((len(validation), len(diagnoses.classes)))
    probabilities[:, [diagnoses.classes.index(name) for name in classes]] = softmax(logits, axis=1)
    truth = np.array([diagnoses.classes.index(example.diagnosis) for example in validation])
    patients = [example.patient for example in validation]
    summary = summary_scores(truth, probabilities, patients)
    by_class = {
        name: class_scores(truth, probabilities, column, patients)
        for column, name in enumerate(diagnoses.classes)
        if name in classes or column in truth
    }
    return {
        "summary": {key: asdict(summary[key].estimate()) for key in SUMMARY_COLUMNS},
        "classes": {
            name: {key: asdict(scores[key].estimate()) for key in CLASS_COLUMNS}
            for name, scores in by_class.items()
        },
    }


@dataclass(frozen=True)
class Comparison:
    runs: dict[str, dict[str, Any]]
    """By recipe title: what `score_run` gave, and the `epochs` that ran."""
    max_epochs: int
    training_photos: int
    validation_photos: int
    ran_at: str

    def describe(self) -> str:
        return (
            f"Run on {self.ran_at[:10]} with {self.training_photos:,} training photos and at most "
            f"{self.max_epochs} epochs a stage. Scores, with 95% intervals, are on the "
            f"{self.validation_photos:,} validation photos. Those also stopped the training, so the "
            "scores flatter. DA is augmentation, WB weight balancing and FT fine-tuning."
        )
