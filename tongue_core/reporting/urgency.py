"""Many photos' answers as one list, the most urgent first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tongue_core.domain.answers import ScreeningAnswer
from tongue_core.formats.spreadsheet import csv_bytes


@dataclass(frozen=True)
class Screened:
    name: str
    prediction: ScreeningAnswer | None
    """None for a file that could not be read."""
    failure: str | None = None

    @property
    def reason(self) -> str | None:
        return self.prediction.reason if self.prediction else self.failure

    @property
    def assessed(self) -> ScreeningAnswer | None:
        """The answer, if it may be shown."""
        return None if self.reason else self.prediction

    @property
    def decision(self) -> str:
        if self.assessed is None:
            return "Cannot assess"
        return "Refer" if self.assessed.refer else "No referral"


def urgency(screened: Screened) -> float:
    """A photo that was not assessed could be anything, so it comes before all others."""
    return screened.assessed.referral_score if screened.assessed else 2.0


def urgency_table(
    answers: Iterable[Screened], classes: Sequence[str]
) -> tuple[list[str], list[list[object]]]:
    """The header and the rows."""
    rows: list[list[object]] = []
    for answer in sorted(answers, key=urgency, reverse=True):
        shares = [answer.assessed and round(answer.assessed.probabilities[name], 4) for name in classes]
        rows.append([answer.name, answer.decision, *shares, answer.reason or ""])
    return ["Photo", "Decision", *(f"P({name})" for name in classes), "Reason"], rows


def urgency_csv(answers: Iterable[Screened], classes: Sequence[str]) -> bytes:
    return csv_bytes(*urgency_table(answers, classes))
