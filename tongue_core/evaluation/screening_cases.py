"""A screening model's results in the form that the metrics take, by photo or by patient."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np

from tongue_core.domain.arrays import Array, Probabilities
from tongue_core.evaluation.records import model_classes
from tongue_core.evaluation.results import Results
from tongue_core.metrics import screening
from tongue_core.metrics.intervals import Score, patient_index, share


@dataclass(frozen=True)
class ScreeningCases:
    classes: list[str]
    """The model's, and then any that the study has gained since."""
    referable_classes: list[str]
    photos: Array
    patients: Array
    truth: Array
    """Places in `classes`."""
    probabilities: Probabilities
    risk: Array
    referred: Array
    """A photo that was turned away counts as referred, as it is in use."""
    turned_away: Array

    @staticmethod
    @lru_cache(maxsize=4)
    def of(results: Results) -> "ScreeningCases":
        known, records, diagnoses = model_classes(results.model), results.records, results.diagnoses.tolist()
        classes = [*known, *sorted(set(diagnoses) - set(known))]
        return ScreeningCases(
            classes,
            list(results.model.settings["referable"]),
            results.photos,
            results.patients,
            np.array([classes.index(name) for name in diagnoses], int),
            np.pad(records["probabilities"], ((0, 0), (0, len(classes) - len(known)))),
            records["risk"],
            records["over_threshold"] | records["turned_away"],
            records["turned_away"],
        )

    @property
    def predicted(self) -> Array:
        return self.probabilities.argmax(axis=1)

    @property
    def referable(self) -> Array:
        return np.isin(self.classes, self.referable_classes)[self.truth]

    def by_patient(self) -> "ScreeningCases":
        """A patient has their most serious diagnosis and the answer for their most alarming photo.

        They are referred if any of their photos is.
        """
        index = patient_index(self.patients)

        def first_by(*keys: Array) -> Array:
            order = np.lexsort((*reversed(keys), index))
            return order[np.unique(index[order], return_index=True)[1]]

        alarming = first_by(-self.risk, self.predicted)
        return replace(
            replace(self, **{field.name: getattr(self, field.name)[alarming] for field in fields(self)[2:]}),
            truth=self.truth[first_by(~self.referable, self.truth)],
            referred=np.bincount(index, self.referred) > 0,
            turned_away=np.bincount(index, self.turned_away) > 0,
        )

    def confusion(self) -> Array:
        count = len(self.classes)
        return np.bincount(self.truth * count + self.predicted, minlength=count**2).reshape(count, count)

    def summary_scores(self) -> dict[str, Score]:
        return screening.summary_scores(self.truth, self.probabilities, self.patients)

    def class_scores(self, name: str) -> dict[str, Score]:
        column = self.classes.index(name)
        return {
            **screening.class_scores(self.truth, self.probabilities, column, self.patients),
            "referred_share": share(self.referred, self.truth == column, self.patients),
            "turned_away_share": share(self.turned_away, self.truth == column, self.patients),
        }

    def referral_scores(self) -> dict[str, Score]:
        """Empty where no class means referral."""
        if not self.referable_classes:
            return {}
        return screening.referral_scores(self.referable, self.referred, self.risk, self.patients)
