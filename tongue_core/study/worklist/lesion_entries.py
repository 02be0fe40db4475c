"""The lesions that need attention: grown, redder, waiting for a biopsy's result, or not yet matched."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tongue_core.study.care.plans import Plan
from tongue_core.study.lesions.biopsies import Biopsy, select_biopsies
from tongue_core.study.lesions.overview import FollowedLesion, pending_biopsies, unmatched_lesions
from tongue_core.study.photos.conditions import DAY
from tongue_core.study.storage.database import Database
from tongue_core.study.worklist.comparisons import Comparisons
from tongue_core.study.worklist.entries import Entry, Reason, had_happened

_AMONG = "IN (SELECT value FROM json_each(?))"


def worsening_entries(
    study: Database, comparisons: Comparisons, plans: Sequence[Plan], on: str
) -> Iterator[Entry]:
    """A plan in words, or a biopsy of the lesion, answers a change if it is no earlier than that visit.

    A date of review alone is no answer, since a table gives one whatever the photos show.
    """
    planned_on = {plan.patient_id: plan.day for plan in plans if plan.plan and plan.day}
    patient_ids = json.dumps([lesion.patient_id for lesion, _ in comparisons.worsened])
    biopsies: dict[int | None, list[Biopsy]] = defaultdict(list)
    for biopsy in select_biopsies(study, f"patient_id {_AMONG}", patient_ids):
        if had_happened(biopsy.finding.date, on):
            biopsies[biopsy.lesion_id].append(biopsy)
    photo_ids = json.dumps([worsening.later_photo_id for _, worsening in comparisons.worsened])
    sql = f"SELECT id, {DAY}, date(imported_at, 'localtime') FROM photos WHERE id {_AMONG}"
    days = {photo_id: (day, added_on) for photo_id, day, added_on in study.rows(sql, (photo_ids,))}
    for lesion, worsening in comparisons.worsened:
        day, added_on = days.get(worsening.later_photo_id, (None, on))
        # A photo with no date was taken by the day on which it was added.
        seen_on = day or added_on
        biopsied = any(
            one.finding.date >= seen_on if one.finding.date else worsening.later_photo_id in one.photo_ids
            for one in biopsies[lesion.id]
        )
        if not biopsied and planned_on.get(lesion.patient_id, "") < seen_on:
            yield Entry(lesion.patient_id, worsening.reason, day, worsening.sentence, lesion.title)


def biopsy_entries(study: Database, lesions: Sequence[FollowedLesion], on: str) -> Iterator[Entry]:
    by_id: dict[int | None, FollowedLesion] = {lesion.id: lesion for lesion in lesions}
    for biopsy in pending_biopsies(study):
        if had_happened(biopsy.finding.date, on):
            title = by_id[biopsy.lesion_id].title if biopsy.lesion_id in by_id else ""
            detail = "The laboratory's result has not been entered."
            yield Entry(biopsy.patient_id, Reason.BIOPSY_PENDING, biopsy.finding.date, detail, title)


def unmatched_entries(lesions: Sequence[FollowedLesion], on: str) -> Iterator[Entry]:
    for lesion in unmatched_lesions(lesions):
        if had_happened(day := lesion.outlines[0].day, on):
            detail = "Say whether it is an earlier lesion again. Until then no change is measured."
            yield Entry(lesion.patient_id, Reason.UNMATCHED, day, detail, lesion.title)
