"""Readings: each reader's append-only log for a photo, its finished revisions, and the ground truth."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label, as_finished
from tongue_core.domain.encoding import decode_mask, encode_png
from tongue_core.domain.strokes import Action, Entry, mask_entry, paint
from tongue_core.errors import TongueMapError
from tongue_core.study import agreement, send_backs
from tongue_core.study.photos import get_photo
from tongue_core.study.store import Study, now

_READING = "(SELECT id FROM readings WHERE photo_id = ? AND reader_id = ? AND adjudication = ?)"


@dataclass(frozen=True)
class Reading:
    """Names a reading. It exists in the study from its first log entry."""

    photo_id: int
    reader_id: int
    adjudication: bool = False

    @property
    def key(self) -> tuple[int, int, bool]:
        return self.photo_id, self.reader_id, self.adjudication


@dataclass(frozen=True)
class Revision:
    id: int
    uid: str
    reading: Reading
    help: tuple[str, ...]
    accepted_unedited: bool
    created_at: str


def load_log(study: Study, reading: Reading, start: int = 0) -> list[Entry]:
    """Without the first `start` entries."""
    entries = []
    for uid, text, mask_png in study.rows(
        f"SELECT uid, entry, mask FROM log WHERE reading_id = {_READING} AND position > ? ORDER BY position",
        (*reading.key, start),
    ):
        action, label, points, width, source = json.loads(text)
        points = tuple(map(tuple, points))
        entries.append(Entry(Action(action), Label(label), points, width, mask_png, source, uid))
    return entries


def log_length(study: Study, reading: Reading) -> int:
    return study.value(f"SELECT count(*) FROM log WHERE reading_id = {_READING}", reading.key)


def is_draft(study: Study, reading: Reading) -> bool:
    """Whether the log has gone on since the reading was last finished."""
    return bool(study.value(f"SELECT draft FROM readings WHERE id = {_READING}", reading.key))


def append(study: Study, reading: Reading, entries: Sequence[Entry]) -> int:
    """Save entries for good and give the log's length. An entry that is sent again is kept once."""
    with study.transaction() as db:
        for entry in entries:
            db.execute(
                "INSERT OR IGNORE INTO readings (photo_id, reader_id, adjudication) VALUES (?, ?, ?)",
                reading.key,
            )
            text = json.dumps([entry.action, entry.label, entry.points, entry.width, entry.source])
            added = db.execute(
                f"INSERT OR IGNORE INTO log VALUES ({_READING}, ?, ?, ?, ?, ?)",
                (*reading.key, log_length(study, reading) + 1, entry.uid, text, entry.mask_png, now()),
            )
            if added.rowcount:
                db.execute(f"UPDATE readings SET draft = 1 WHERE id = {_READING}", reading.key)
        return log_length(study, reading)


def finish(
    study: Study,
    reading: Reading,
    *,
    help_had: Sequence[str] = (),
    accepted_unedited: bool = False,
    uid: str | None = None,
) -> int:
    """Make the log as it stands a revision, and give its id."""
    photo = get_photo(study, reading.photo_id)
    with study.transaction():
        log = load_log(study, reading)
        if not log:
            raise TongueMapError("Nothing is painted yet: paint the photo, or exclude it.")
        mask_png = encode_png(as_finished(paint(log, (photo.height, photo.width))))
        revision_id = study.write(
            f"""INSERT INTO revisions (reading_id, uid, position, help, accepted_unedited, created_at, mask)
                VALUES ({_READING}, ?, ?, ?, ?, ?, ?)""",
            (
                *reading.key,
                uid or uuid.uuid4().hex,
                len(log),
                json.dumps(sorted(help_had)),
                accepted_unedited,
                now(),
                mask_png,
            ),
        )
        study.write(f"UPDATE readings SET draft = 0 WHERE id = {_READING}", reading.key)
        _settle_ground_truth(study, photo.id)
        agreement.compare_readers(study, photo.id)
        send_backs.answer(study, photo.id, None if reading.adjudication else reading.reader_id, "regions")
        return revision_id


def save_mask(study: Study, reading: Reading, mask: Mask, source: str, *, finished: bool = True) -> None:
    """Make a whole mask the reading. Saving a mask that the reading has had before changes nothing."""
    entry = mask_entry(Action.REPLACE, mask, source)
    with study.transaction():
        if study.rows(
            f"SELECT 1 FROM log WHERE reading_id = {_READING} AND mask = ?", (*reading.key, entry.mask_png)
        ):
            return
        append(study, reading, [entry])
        if finished:
            finish(study, reading)


def list_revisions(study: Study, photo_id: int) -> list[Revision]:
    """Every reader's, oldest first."""
    return [
        Revision(
            row["id"],
            row["uid"],
            Reading(photo_id, row["reader_id"], bool(row["adjudication"])),
            tuple(json.loads(row["help"])),
            bool(row["accepted_unedited"]),
            row["created_at"],
        )
        for row in study.rows(
            """SELECT revisions.id, uid, reader_id, adjudication, help, accepted_unedited, created_at
               FROM revisions JOIN readings ON readings.id = reading_id
               WHERE photo_id = ? ORDER BY revisions.id""",
            (photo_id,),
        )
    ]


def load_mask(study: Study, revision_id: int) -> Mask:
    """A revision's labels in the photo's own pixels. For the ground truth, pass `Photo.revision_id`."""
    png = study.value("SELECT mask FROM revisions WHERE id = ?", (revision_id,))
    if png is None:
        raise TongueMapError("That reading is no longer in the study: start again from the current photos.")
    return decode_mask(png)


def _settle_ground_truth(study: Study, photo_id: int) -> None:
    """The latest adjudication, else the latest revision by the reader who finished first."""
    revisions = list_revisions(study, photo_id)
    adjudicated = [revision for revision in revisions if revision.reading.adjudication]
    by_first_reader = [revision for revision in revisions if revision.reading == revisions[0].reading]
    study.write(
        "UPDATE photos SET revision_id = ? WHERE id = ?", ((adjudicated or by_first_reader)[-1].id, photo_id)
    )
