"""Which photo a reader should label next, and how far the study has come."""

import json
import random
from collections.abc import Collection
from dataclasses import dataclass

from tongue_core.domain.subsets import DEFAULT_SPLIT
from tongue_core.study.care.examinations import patient_examinations, photos_that_do_not_refer
from tongue_core.study.photos.conditions import (
    INCLUDED,
    PAINTED,
    SHOWS_LESION_GONE,
    Order,
    of_patient,
    with_ids,
)
from tongue_core.study.photos.photo_records import select_photos
from tongue_core.study.readings.agreement import OTHER_READINGS
from tongue_core.study.sharing.sent_packages import OUT_FOR_READING
from tongue_core.study.storage.database import Database

SECOND_READING_SHARE = 0.1
_PRIME = 2**31 - 1

_IN_PLAY = "excluded IS NULL AND photos.id NOT IN (SELECT value FROM json_each(:skipped))"
_AVAILABLE = (
    f"{_IN_PLAY} AND photos.id NOT IN (SELECT photo_id FROM diagnosed_only WHERE reader_id = :reader)"
)
_OWN_DRAFTS = "SELECT photo_id FROM readings WHERE draft AND reader_id = :reader"
_SENT_BACK = "SELECT photo_id FROM send_backs WHERE reader_id = :reader AND answered_at IS NULL"
_WITH_OTHERS = f"""(photos.id IN (SELECT photo_id FROM readings WHERE draft AND reader_id != :reader)
    OR {OUT_FOR_READING.sql})"""


def _shuffled(salt: int) -> str:
    """SQL for a photo's seeded random number below `_PRIME`. Adding photos never changes it."""
    spread = f"((photos.id * 2654435761 + (:seed % {_PRIME} + 1) * {salt}) % {_PRIME})"
    return f"({spread} * {spread} % {_PRIME})"


_PLACE = _shuffled(7_368_787)
_SECOND_READINGS = f"""FROM photos
    WHERE revision_id IS NOT NULL AND {_shuffled(1_000_003)} < :share * {_PRIME} AND {_AVAILABLE}
    AND NOT EXISTS (SELECT 1 FROM comparisons WHERE photo_id = photos.id)
    AND NOT EXISTS (SELECT 1 FROM help_shown
                    WHERE photo_id = photos.id AND reader_id = :reader AND source = '{OTHER_READINGS}')
    AND NOT EXISTS (SELECT 1 FROM readings JOIN revisions ON reading_id = readings.id
                    WHERE photo_id = photos.id AND (reader_id = :reader OR adjudication))"""

# A photo's turn is how many of its patient's photos have been taken up.
# Another reader's draft, or a photo that is out with a colleague, comes last.
_FIRST_READINGS = f"""
    WITH taken AS (
        SELECT patient_id, count(*) AS photos FROM photos
        WHERE excluded IS NULL
          AND (revision_id IS NOT NULL OR NOT ({_AVAILABLE}) OR {_WITH_OTHERS})
        GROUP BY patient_id),
    waiting AS MATERIALIZED (
        SELECT photos.id, side IS 'test' AS test, {_PLACE} AS place,
            iif({_WITH_OTHERS}, {_PRIME}, coalesce(taken.photos, 0)) AS turn
        FROM photos LEFT JOIN taken USING (patient_id)
        LEFT JOIN sides ON sides.patient_id = photos.patient_id AND split = :split
        WHERE revision_id IS NULL AND {_AVAILABLE}),
    due AS MATERIALIZED (SELECT * FROM waiting WHERE turn = (SELECT min(turn) FROM waiting))
    SELECT (SELECT count(*) FROM waiting), count(*), total(test),
        (SELECT id FROM due WHERE test ORDER BY place LIMIT 1),
        (SELECT id FROM due WHERE NOT test ORDER BY place LIMIT 1)
    FROM due"""


@dataclass(frozen=True)
class Standing:
    """Counts of photos. Only the first counts those that are excluded, and the last five are one reader's."""

    excluded: int
    photos: int
    painted: int
    diagnosed: int
    unread: int
    second_readings: int
    drafts: int
    sent_back: int
    unlabelled: int
    """Those of the unread photos that have no diagnosis either."""

    @property
    def waiting(self) -> int:
        """All that is in the reader's queue. No photo is counted twice."""
        return self.unread + self.second_readings + self.drafts + self.sent_back


def next_photo_id(study: Database, reader_id: int, skipped: Collection[int] = ()) -> int | None:
    """What was sent back, then the reader's drafts, then a seeded mix of the rest.

    Each patient comes once before any comes again. Test patients and second readings are mixed in
    at random, in proportion to what is left. Skipping a photo
    leads to the same next photo as finishing it, so that one can be prepared meanwhile.
    """
    values = _values(study, reader_id, skipped)
    if unfinished := _sent_back(study, values) or _drafts(study, values):
        return unfinished[0]
    waiting, due, due_tests, test_id, training_id = study.rows(_FIRST_READINGS, values)[0]
    seconds, second_id, _ = study.rows(f"SELECT count(*), id, min({_PLACE}) {_SECOND_READINGS}", values)[0]
    draw = random.Random(f"{values['seed']} {waiting} {seconds}")
    if not waiting or draw.random() < seconds / (seconds + waiting):
        return second_id
    return test_id if draw.random() < due_tests / due else training_id


def next_of_patient(study: Database, patient_id: int, skipped: Collection[int]) -> int | None:
    """The patient's earliest photo that nobody has painted, unless an examination found nothing on it."""
    skipped = {*skipped, *photos_that_do_not_refer(patient_examinations(study, patient_id))}
    unpainted = of_patient(patient_id) & INCLUDED & ~PAINTED & ~SHOWS_LESION_GONE & ~with_ids(skipped)
    return next((photo.id for photo in select_photos(study, unpainted, order=Order.CAPTURED, limit=1)), None)


def standing(study: Database, reader_id: int | None) -> Standing:
    values = _values(study, reader_id or 0, ())
    not_begun = f"photos.id NOT IN ({_OWN_DRAFTS} UNION {_SENT_BACK})"
    waits = f"revision_id IS NULL AND {_AVAILABLE} AND {not_begun}"
    photos, painted, diagnosed, unread, unlabelled = study.rows(
        f"""SELECT count(*), count(revision_id), count(diagnosis_id),
                count(*) FILTER (WHERE {waits}), count(*) FILTER (WHERE diagnosis_id IS NULL AND {waits})
            FROM photos WHERE excluded IS NULL""",
        values,
    )[0]
    sent_back = set(_sent_back(study, values))
    return Standing(
        study.value("SELECT count(*) FROM photos") - photos,
        photos,
        painted,
        diagnosed,
        unread,
        second_readings=study.value(f"SELECT count(*) {_SECOND_READINGS} AND {not_begun}", values),
        drafts=len(set(_drafts(study, values)) - sent_back),
        sent_back=len(sent_back),
        unlabelled=unlabelled,
    )


def painted_counts(study: Database) -> tuple[int, int]:
    """How many photos are painted, and of how many, among those that are not excluded."""
    painted, photos = study.rows("SELECT count(revision_id), count(*) FROM photos WHERE excluded IS NULL")[0]
    return painted, photos


def _sent_back(study: Database, values: dict[str, object]) -> list[int]:
    rows = study.rows(
        """SELECT DISTINCT photo_id FROM send_backs CROSS JOIN photos ON photos.id = photo_id
           WHERE reader_id = :reader AND answered_at IS NULL AND excluded IS NULL
             AND photo_id NOT IN (SELECT value FROM json_each(:skipped)) ORDER BY send_backs.id""",
        values,
    )
    return [photo_id for (photo_id,) in rows]


def _drafts(study: Database, values: dict[str, object]) -> list[int]:
    rows = study.rows(f"SELECT id FROM photos WHERE id IN ({_OWN_DRAFTS}) AND {_IN_PLAY} ORDER BY id", values)
    return [photo_id for (photo_id,) in rows]


def _values(study: Database, reader_id: int, skipped: Collection[int]) -> dict[str, object]:
    return {
        "reader": reader_id,
        "skipped": json.dumps(list(skipped)),
        "seed": study.seed,
        "share": study.setting("second_reading_share", SECOND_READING_SHARE),
        "split": DEFAULT_SPLIT,
    }
