"""What comparing each lesion's visits found, kept so that photos are aligned once and not for every list.

A result is kept under a digest of all that it depends on. So a redrawn outline, a corrected scale or date, a
match, a move or a merge makes the lesion wait again, and nothing has to announce a change.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tongue_core.domain.lesion_records.lesion_details import State
from tongue_core.study.lesions.lesion_records import LesionRecord
from tongue_core.study.lesions.overview import FollowedLesion
from tongue_core.study.photos.photo_records import content_hash
from tongue_core.study.storage.database import Database
from tongue_core.study.worklist.entries import Reason, had_happened

REVISION = 1
"""Raise it when alignment, growth or redness would give another result."""


@dataclass(frozen=True)
class Worsening:
    """A lesion has grown or become redder between two photos."""

    reason: Reason
    earlier_photo_id: int
    later_photo_id: int
    sentence: str


@dataclass(frozen=True)
class Comparisons:
    """Of the lesions that are still there, and were outlined on more than one photo."""

    worsened: list[tuple[FollowedLesion, Worsening]]
    waiting: list[FollowedLesion]


class _Input(NamedTuple):
    outline_id: int
    photo_id: int
    sha256: str
    revision_id: int | None
    day: str | None
    visit: str | None
    mm_per_pixel: float | None
    measured_mm: float | None


def stored_comparisons(study: Database, lesions: Iterable[FollowedLesion], on: str) -> Comparisons:
    """With each lesion as it stood on that day."""
    comparable = [
        lesion
        for lesion in (_as_on(lesion, on) for lesion in lesions)
        if not lesion.state.is_gone and len(lesion.photo_ids) > 1
    ]
    photo_ids = json.dumps([photo_id for lesion in comparable for photo_id in lesion.photo_ids])
    sql = "SELECT id, sha256 FROM photos WHERE id IN (SELECT value FROM json_each(?))"
    hashes, pairs = dict(map(tuple, study.rows(sql, (photo_ids,)))), _point_pairs(study)
    found: dict[str, list[Worsening]] = {}
    for inputs, reason, *rest in study.rows(
        "SELECT inputs, reason, earlier_id, later_id, sentence FROM lesion_comparisons ORDER BY rowid"
    ):
        found.setdefault(inputs, []).extend([Worsening(Reason(reason), *rest)] if reason else [])
    comparisons = Comparisons([], [])
    for lesion in comparable:
        outlines = [
            _Input(
                one.outline_id,
                one.photo_id,
                hashes.get(one.photo_id, ""),
                one.revision_id,
                one.day,
                one.visit,
                one.mm_per_pixel,
                one.measured_mm,
            )
            for one in lesion.outlines
        ]
        if (worsenings := found.get(_digest(outlines, pairs))) is None:
            comparisons.waiting.append(lesion)
        else:
            comparisons.worsened.extend((lesion, one) for one in worsenings)
    return comparisons


def inputs_of(study: Database, record: LesionRecord) -> str:
    """The digest to save a comparison under. Take it before comparing."""
    outlines = [
        _Input(
            part.id,
            one.photo.id,
            one.photo.sha256,
            one.photo.revision_id,
            one.photo.day,
            one.photo.visit,
            one.photo.mm_per_pixel,
            part.shape.details.measured_mm,
        )
        for one in record.outlines
        for part in one.parts
    ]
    return _digest(outlines, _point_pairs(study))


def save_comparison(
    study: Database, record: LesionRecord, inputs: str, worsenings: Sequence[Worsening]
) -> None:
    """It replaces the one that ended with the same outline. Those up to earlier visits are kept."""
    first, last = record.outlines[0], record.outlines[-1]
    rows: list[tuple[int, int, Reason | None, str]] = [
        (one.earlier_photo_id, one.later_photo_id, one.reason, one.sentence) for one in worsenings
    ]
    with study.transaction() as db:
        db.execute(
            "DELETE FROM lesion_comparisons WHERE outline_id = ? OR inputs = ?", (last.parts[0].id, inputs)
        )
        db.executemany(
            "INSERT INTO lesion_comparisons SELECT id, ?, ?, ?, ?, ? FROM outlines WHERE id = ?",
            [(inputs, *row, last.parts[0].id) for row in rows or [(first.photo.id, last.photo.id, None, "")]],
        )


def _as_on(lesion: FollowedLesion, on: str) -> FollowedLesion:
    outlines = tuple(one for one in lesion.outlines if had_happened(one.day, on))
    state = lesion.state if had_happened(lesion.state_day, on) else State.PRESENT
    unchanged = len(outlines) == len(lesion.outlines) and state is lesion.state
    return lesion if unchanged else replace(lesion, outlines=outlines, state=state)


def _point_pairs(study: Database) -> dict[int, dict[int, str]]:
    """By one photo, and then by the other."""
    pairs: dict[int, dict[int, str]] = defaultdict(dict)
    for photo_id, other_id, points in study.rows("SELECT photo_id, other_id, pairs FROM point_pairs"):
        pairs[photo_id][other_id] = points
    return dict(pairs)


def _digest(outlines: Sequence[_Input], pairs: dict[int, dict[int, str]]) -> str:
    photo_ids = {one.photo_id for one in outlines}
    by_hand = sorted(
        (photo_id, other_id, points)
        for photo_id in photo_ids & pairs.keys()
        for other_id, points in pairs[photo_id].items()
        if other_id in photo_ids
    )
    return content_hash(json.dumps([REVISION, sorted(outlines), by_hand]).encode())
