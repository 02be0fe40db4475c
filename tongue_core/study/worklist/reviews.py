"""The reviews that are due or overdue."""

import datetime
import json
from collections.abc import Iterator, Sequence

from tongue_core.domain.wording import counted
from tongue_core.study.care.plans import Plan
from tongue_core.study.photos.conditions import DAY
from tongue_core.study.storage.database import Database
from tongue_core.study.worklist.entries import Entry, Reason, had_happened


def plans_made_by(study: Database, on: str) -> list[Plan]:
    """Every patient's, oldest first."""
    rows = study.rows("SELECT * FROM plans ORDER BY day NULLS FIRST, id")
    return [Plan(*row) for row in rows if had_happened(row["day"], on)]


def review_entries(study: Database, plans: Sequence[Plan], on: str) -> Iterator[Entry]:
    """A patient's latest plan counts. Its review is answered by a visit that did not come far too early."""
    latest = {plan.patient_id: plan for plan in plans}.values()
    due = [(plan, plan.next_review) for plan in latest if plan.next_review and plan.next_review <= on]
    last_seen = last_visit_days(study, [plan.patient_id for plan, _ in due], on)
    for plan, review in due:
        if last_seen.get(plan.patient_id, "") >= _earliest_answer(plan.day, review):
            continue
        late = (datetime.date.fromisoformat(on) - datetime.date.fromisoformat(review)).days
        detail = f"The review is {counted(late, 'day')} overdue." if late else "The review is due."
        if plan.plan:
            detail += f" Plan: {' '.join(plan.plan.split()).rstrip('.')}."
        yield Entry(plan.patient_id, Reason.OVERDUE if late else Reason.DUE, review, detail)


def last_visit_days(study: Database, patient_ids: Sequence[int], on: str) -> dict[int, str]:
    """By patient: the last day up to `on` with a photo, a finished examination or a look at a lesion."""
    among = "patient_id IN (SELECT value FROM json_each(:patients))"
    rows = study.rows(
        f"""SELECT patient_id, max(day) FROM (
                SELECT patient_id, {DAY} AS day FROM photos WHERE {among}
                UNION ALL SELECT patient_id, day FROM examinations WHERE {among} AND finished_at NOTNULL
                UNION ALL SELECT patient_id, day FROM lesion_states JOIN lesions ON lesions.id = lesion_id
                    WHERE {among} AND state != 'not looked at')
            WHERE day <= :on GROUP BY patient_id""",
        {"patients": json.dumps(list(patient_ids)), "on": on},
    )
    return dict(map(tuple, rows))


def _earliest_answer(planned_on: str | None, review: str) -> str:
    """Halfway to the review, so that having stitches out does not stand for a review in six months.

    >>> _earliest_answer("2026-01-01", "2026-01-21"), _earliest_answer("2026-01-01", "2026-01-02")
    ('2026-01-11', '2026-01-02')
    """
    last = datetime.date.fromisoformat(review)
    wait = (last - datetime.date.fromisoformat(planned_on or review)).days
    return (last - datetime.timedelta(days=max(wait, 0) // 2)).isoformat()
