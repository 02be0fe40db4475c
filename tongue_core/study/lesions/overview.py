"""Every patient's lesions and pending biopsies at once, from a few queries that read no pixels.

This is for lists of who needs care, so no rule of blinding or of the split applies.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tongue_core.domain.lesion_records.lesion_details import LesionDetails, State
from tongue_core.domain.sites import could_be_one_place
from tongue_core.domain.visit_names import visit_rank
from tongue_core.study.lesions.biopsies import PENDING, Biopsy, select_biopsies
from tongue_core.study.lesions.descriptions import described, located
from tongue_core.study.lesions.lesion_records import lesion_title
from tongue_core.study.photos.conditions import DAY, IN_RECORD
from tongue_core.study.photos.visits import Visit
from tongue_core.study.storage.database import Database


class Lesion(Protocol):
    """What a `LesionRecord` and a `FollowedLesion` have in common."""

    @property
    def details(self) -> LesionDetails: ...
    @property
    def is_new(self) -> bool: ...
    @property
    def first_visit(self) -> Visit: ...
    @property
    def photo_ids(self) -> frozenset[int]: ...


class OutlineRow(NamedTuple):
    outline_id: int
    photo_id: int
    revision_id: int
    """It changes whenever the outline is redrawn, so it can key a stored comparison."""
    day: str | None
    visit: str | None
    site: str | None
    mm_per_pixel: float | None
    measured_mm: float | None
    is_new: bool


@dataclass(frozen=True)
class FollowedLesion:
    """A `LesionRecord` without its photos and shapes. The two have the same `id` and `number`."""

    id: int
    patient_id: int
    number: int
    details: LesionDetails
    outlines: tuple[OutlineRow, ...]
    """Oldest first."""
    state: State
    """When someone last looked."""
    state_day: str | None

    @property
    def title(self) -> str:
        return lesion_title(self.number, self.details)

    @property
    def is_new(self) -> bool:
        return self.outlines[0].is_new

    @property
    def first_visit(self) -> Visit:
        return Visit(self.outlines[0].day, self.outlines[0].visit, ())

    @property
    def photo_ids(self) -> frozenset[int]:
        return frozenset(outline.photo_id for outline in self.outlines)


def could_repeat(later: Lesion, earlier: Lesion) -> bool:
    """Whether a lesion that nobody has called new may be one of an earlier visit again."""
    own, other = later.first_visit, earlier.first_visit
    return (
        not later.is_new
        and (own.day, own.name) != (other.day, other.name)
        and could_be_one_place(later.details.location, earlier.details.location)
        and later.photo_ids.isdisjoint(earlier.photo_ids)
    )


def followed_lesions(study: Database) -> list[FollowedLesion]:
    """Those of every record, patient by patient."""
    rows = study.rows(
        f"""SELECT photos.patient_id, record_id, outline_id, photos.id, revision_id, {DAY}, visit,
                photos.site, mm_per_pixel, measured_mm, is_new
            FROM lesion_outlines AS link JOIN outlines ON outlines.id = outline_id
            JOIN lesions ON lesions.id = lesion_id JOIN photos ON photos.id = link.photo_id
            WHERE standing AND {IN_RECORD.sql} ORDER BY captured_at, photos.id, y, x"""
    )
    ranks = {name: visit_rank(name) or ("~", 0) for name in {row[6] for row in rows}}
    rows.sort(key=lambda row: (row[0], row[5] or "~", ("", 0) if row[5] else ranks[row[6]]))
    outlines: dict[tuple[int, int], list[OutlineRow]] = defaultdict(list)
    for patient_id, record_id, *outline in rows:
        outlines[patient_id, record_id].append(OutlineRow(*outline))
    details, given = described(study, [record_id for _, record_id in outlines]), _latest_states(study)
    followed: list[FollowedLesion] = []
    for (patient_id, record_id), own in outlines.items():
        number = followed[-1].number + 1 if followed and followed[-1].patient_id == patient_id else 1
        state, day = given.get(record_id, (State.PRESENT, own[-1].day))
        outlined_on = own[-1].day or ""
        if day and (day < outlined_on or (day == outlined_on and state is State.HEALED)):
            state, day = State.PRESENT, own[-1].day
        full = located(details[record_id], [outline.site for outline in own])
        followed.append(FollowedLesion(record_id, patient_id, number, full, tuple(own), state, day))
    return followed


def unmatched_lesions(lesions: Sequence[FollowedLesion]) -> list[FollowedLesion]:
    """Of `followed_lesions`, those for which the Patient page asks whether they are an earlier one."""
    return [
        lesion
        for place, lesion in enumerate(lesions)
        if any(could_repeat(lesion, lesions[place - back]) for back in range(1, lesion.number))
    ]


def pending_biopsies(study: Database) -> list[Biopsy]:
    return select_biopsies(study, PENDING)


def _latest_states(study: Database) -> dict[int, tuple[State, str | None]]:
    rows = study.rows(
        f"""SELECT record_id, state, coalesce(day, {DAY}) AS on_day FROM lesion_states
            JOIN lesions ON lesions.id = lesion_id LEFT JOIN photos ON photos.id = photo_id
            WHERE state != 'not looked at' ORDER BY on_day NULLS LAST, lesion_states.rowid"""
    )
    return {record_id: (State(state), day) for record_id, state, day in rows}
