"""Grouping the photos that wait for a patient by when they were taken."""

from dataclasses import dataclass

from tongue_core.study.patients.people import NO_PATIENT
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class Sitting:
    """Photos taken one soon after another, which are probably one patient's."""

    first: str
    last: str
    photos: int


def propose_sittings(study: Database, gap_minutes: float, limit: int) -> list[Sitting]:
    """The first groups among the photos that wait for a patient, cut wherever the camera paused."""
    rows = study.rows(
        """WITH paused AS (
               SELECT captured_at, julianday(captured_at)
                   - julianday(lag(captured_at) OVER (ORDER BY captured_at)) > :gap / 1440.0 AS after_pause
               FROM photos WHERE captured_at IS NOT NULL
                   AND patient_id = (SELECT id FROM patients WHERE code = :nobody)),
           numbered AS (
               SELECT captured_at, total(after_pause) OVER (ORDER BY captured_at) AS sitting FROM paused)
           SELECT min(captured_at), max(captured_at), count(*) FROM numbered
           GROUP BY sitting ORDER BY sitting LIMIT :limit""",
        {"gap": gap_minutes, "nobody": NO_PATIENT, "limit": limit},
    )
    return [Sitting(*row) for row in rows]
