"""A patient's photos as visits, in the order in which they happened."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tongue_core.domain.visit_names import visit_rank
from tongue_core.study.photos.conditions import IN_RECORD, Order, of_patient
from tongue_core.study.photos.photo_records import Photo, select_photos
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class Visit:
    day: str | None
    """As 2025-03-31."""
    name: str | None
    photos: tuple[Photo, ...]

    @property
    def title(self) -> str:
        if self.day and self.name:
            return f"{written_day(self.day)} ({self.name})"
        return written_day(self.day) if self.day else self.name or "No date"

    def is_before(self, other: "Visit") -> bool:
        """Whether their dates, or else their names, show that this visit came first."""
        if self.day and other.day and self.day != other.day:
            return self.day < other.day
        own, theirs = visit_rank(self.name), visit_rank(other.name)
        return bool(own and theirs and own[0] in ("", theirs[0]) and own[1] < theirs[1])


def written_day(day: str) -> str:
    """In words, since 03/04 is March to some readers and April to others.

    >>> written_day("2025-03-04")
    '4 Mar 2025'
    """
    date = datetime.date.fromisoformat(day)
    return f"{date.day} {date:%b %Y}"


def patient_visits(study: Database, patient_id: int) -> list[Visit]:
    return as_visits(select_photos(study, of_patient(patient_id) & IN_RECORD, order=Order.CAPTURED))


def as_visits(photos: Iterable[Photo]) -> list[Visit]:
    """By date, and by name where there is none. Visits that tell no order come last."""
    by_day: dict[str | None, list[Photo]] = defaultdict(list)
    for photo in photos:
        by_day[photo.day].append(photo)
    visits: list[Visit] = []
    for day, of_day in sorted(by_day.items(), key=lambda item: item[0] or "~"):
        names = list(dict.fromkeys(photo.visit for photo in of_day))
        if day and len(named := [name for name in names if name]) <= 1:
            visits.append(Visit(day, next(iter(named), None), tuple(of_day)))
            continue
        for name in sorted(names, key=lambda name: (visit_rank(name) or ("~", 0), name or "~")):
            visit = Visit(day, name, tuple(photo for photo in of_day if photo.visit == name))
            place = next((at for at, known in enumerate(visits) if visit.is_before(known)), len(visits))
            visits.insert(place, visit)
    return visits
