"""How a visit ends: a plan, and the date of the next review. A patient's latest plan counts."""

from dataclasses import dataclass

from tongue_core.domain.dates import iso_day, past_day
from tongue_core.errors import TongueMapError
from tongue_core.study.storage.database import Database

_OLDEST_FIRST = "day NULLS FIRST, id"


@dataclass(frozen=True)
class Plan:
    id: int
    patient_id: int
    day: str | None
    """Of the visit, if that is known."""
    plan: str
    next_review: str | None


def set_plan(study: Database, patient_id: int, day: str | None, plan: str, next_review: str | None) -> None:
    """The plan of the visit on `day`, in place of any that it had. With no words and no date, it has none."""
    day = past_day(day) if day else None
    next_review = _review_day(next_review, day) if next_review else None
    with study.transaction():
        study.write("DELETE FROM plans WHERE patient_id = ? AND day IS ?", (patient_id, day))
        if plan.strip() or next_review:
            study.write(
                "INSERT INTO plans VALUES (NULL, ?, ?, ?, ?)", (patient_id, day, plan.strip(), next_review)
            )


def set_next_review(study: Database, patient_id: int, day: str | None, next_review: str) -> None:
    """Keep the words of that visit's plan, and change its date of review."""
    with study.transaction():
        known = {plan.day: plan.plan for plan in patient_plans(study, patient_id)}
        set_plan(study, patient_id, day, known.get(day, ""), next_review)


def patient_plans(study: Database, patient_id: int) -> list[Plan]:
    """Oldest first, so the last one counts."""
    rows = study.rows(f"SELECT * FROM plans WHERE patient_id = ? ORDER BY {_OLDEST_FIRST}", (patient_id,))
    return [Plan(*row) for row in rows]


def latest_plans(study: Database) -> dict[int, Plan]:
    """By patient."""
    rows = study.rows(f"SELECT * FROM plans ORDER BY {_OLDEST_FIRST}")
    return {row["patient_id"]: Plan(*row) for row in rows}


def _review_day(text: str, visit_day: str | None) -> str:
    review = iso_day(text, "the next review")
    if visit_day and review <= visit_day:
        raise TongueMapError(f"The next review, {review}, is not after its visit on {visit_day}: check both.")
    return review
