"""A screening programme's counts for a period."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tongue_core.domain.care.decisions import Decision
from tongue_core.errors import TongueMapError
from tongue_core.study.care.examinations import Examination, examinations_between
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class ProgrammeCounts:
    """People, each counted once, by the day of their examination. An outcome counts whenever it came."""

    examined: int
    referred: int
    attended: int
    confirmed: int
    decisions: Counter[tuple[Decision, Decision]]
    """The examinations that a clinician reviewed, by the model's decision and then the clinician's."""

    @property
    def reviewed(self) -> int:
        return self.decisions.total()

    @property
    def agreed(self) -> int:
        return sum(self.decisions[decision, decision] for decision in Decision)


def first_examination_day(study: Database) -> str | None:
    return study.value("SELECT min(day) FROM examinations")


def programme_counts(study: Database, first_day: str, last_day: str) -> ProgrammeCounts:
    """Both days are in the period. An unfinished examination counts only if it refers."""
    if last_day < first_day:
        raise TongueMapError("The period ends before it begins: check both dates.")
    counting = [
        one for one in examinations_between(study, first_day, last_day) if one.finished or _referred(one)
    ]

    def people(chosen: Callable[[Examination], object]) -> int:
        return len({one.patient.id for one in counting if chosen(one)})

    return ProgrammeCounts(
        examined=len({one.patient.id for one in counting}),
        referred=people(_referred),
        attended=people(lambda one: one.outcome and one.outcome.attended),
        confirmed=people(lambda one: one.outcome and one.outcome.confirmed),
        decisions=Counter(
            (one.model_decision, one.conclusion.decision)
            for one in counting
            if one.reviewed and one.model_decision
        ),
    )


def _referred(examination: Examination) -> bool:
    """One with an outcome was referred, even if its finding has been dismissed since."""
    return bool(examination.outcome) or examination.conclusion.decision is Decision.REFER
