"""Readings: each reader's append-only log for a photo, its finished paintings, and the ground truth."""

import hashlib
import json
import uuid
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from tongue_core.domain.arrays import Mask, resize_mask
from tongue_core.domain.classes import Label, as_finished
from tongue_core.domain.encoding import decode_mask, encode_png
from tongue_core.domain.lesions import Box
from tongue_core.domain.readings.marks import standing_boxes, standing_marks, untouched_boxes
from tongue_core.domain.readings.strokes import (
    Action,
    Entry,
    Mark,
    Opinion,
    mask_entry,
    opinion_of,
    paint,
    painting_steps,
)
from tongue_core.errors import TongueMapError
from tongue_core.study.readings import agreement, send_backs
from tongue_core.study.storage.database import Database, now

AGREED, REOPENED = "agreed", "reopened"
"""The sources of the masks that an adjudication starts from. They are nobody's work, and make no draft."""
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

    @property
    def answers_for(self) -> int | None:
        """The reader whose send-backs it answers. An adjudication answers everyone's."""
        return None if self.adjudication else self.reader_id


@dataclass(frozen=True)
class Revision:
    id: int
    uid: str
    reading: Reading
    help: tuple[str, ...]
    accepted_unedited: bool
    created_at: str


def load_log(study: Database, reading: Reading, start: int = 0) -> list[Entry]:
    """Without the first `start` entries."""
    rows = study.rows(
        f"SELECT uid, entry, mask FROM log WHERE reading_id = {_READING} AND position > ? ORDER BY position",
        (*reading.key, start),
    )
    return [_parse_entry(*row) for row in rows]


def log_length(study: Database, reading: Reading) -> int:
    return study.value(f"SELECT count(*) FROM log WHERE reading_id = {_READING}", reading.key)


def is_draft(study: Database, reading: Reading) -> bool:
    """Whether the reading differs from what its reader last finished."""
    return bool(study.value(f"SELECT draft FROM readings WHERE id = {_READING}", reading.key))


def is_finished(study: Database, reading: Reading) -> bool:
    """Whether it has been finished, and not changed since."""
    painted = _latest_revision(study, reading)
    return bool(painted or finished_opinion(study, reading)) and not is_draft(study, reading)


def painting_changed(
    study: Database, reading: Reading, log: list[Entry], ignored: Sequence[str] = ()
) -> bool:
    """Whether the log paints or marks otherwise than its last revision, but for the `ignored` sources."""
    finished = study.value(f"SELECT max(position) FROM revisions WHERE reading_id = {_READING}", reading.key)
    current, earlier = (
        [entry.uid for entry in painting_steps(part) if entry.source not in ignored]
        for part in (log, log[: finished or 0])
    )
    return current != earlier


def finished_opinion(study: Database, reading: Reading) -> Opinion | None:
    """The reading's diagnosis as it counts. A draft may say otherwise."""
    rows = study.rows(
        """SELECT diagnosis, basis FROM diagnoses WHERE photo_id = ? AND reader_id = ? AND adjudication = ?
           AND standing AND basis != 'histology'""",
        reading.key,
    )
    return Opinion(*rows[0]) if rows else None


def update_draft(study: Database, reading: Reading) -> None:
    """Call after changing the log, or what is finished of it."""
    log = load_log(study, reading)
    repainted = painting_changed(study, reading, log, (AGREED, REOPENED))
    draft = repainted or opinion_of(log) != finished_opinion(study, reading)
    study.write(f"UPDATE readings SET draft = ? WHERE id = {_READING}", (draft, *reading.key))


def append(study: Database, reading: Reading, entries: Sequence[Entry]) -> int:
    """Save entries for good and give the log's length. An entry that is sent again is kept once."""
    with study.transaction() as db:
        for entry in entries:
            db.execute(
                "INSERT OR IGNORE INTO readings (photo_id, reader_id, adjudication) VALUES (?, ?, ?)",
                reading.key,
            )
            position = log_length(study, reading) + 1
            db.execute(
                f"INSERT OR IGNORE INTO log VALUES ({_READING}, ?, ?, ?, ?, ?)",
                (*reading.key, position, entry.uid, _entry_text(entry), entry.mask_png, now()),
            )
        update_draft(study, reading)
        return log_length(study, reading)


def finish(
    study: Database,
    reading: Reading,
    *,
    help_had: Sequence[str] = (),
    accepted_unedited: bool = False,
    uid: str | None = None,
) -> int:
    """Make the log's paint, boxes and marks a revision, and give its id.

    A reader's Finish is `labelling.conclude`, which counts the diagnosis too.
    """
    with study.transaction():
        shape, log = _photo_shape(study, reading.photo_id), load_log(study, reading)
        if not painting_steps(log):
            raise TongueMapError("Nothing is painted yet: paint the photo, or exclude it.")
        mask = as_finished(paint(log, shape))
        revision_id = study.write(
            f"""INSERT INTO revisions
                (reading_id, uid, position, help, accepted_unedited, created_at, mask)
                VALUES ({_READING}, ?, ?, ?, ?, ?, ?)""",
            (
                *reading.key,
                uid or uuid.uuid4().hex,
                len(log),
                json.dumps(sorted(help_had)),
                accepted_unedited,
                now(),
                encode_png(mask),
            ),
        )
        _store_lesions(study, revision_id, log, mask)
        update_draft(study, reading)
        if _ground_truth(study, reading.photo_id) == revision_id:
            study.write("UPDATE photos SET revision_id = ? WHERE id = ?", (revision_id, reading.photo_id))
        agreement.compare_readers(study, reading.photo_id)
        send_backs.answer(study, reading.photo_id, reading.answers_for, "regions")
        return revision_id


def save_mask(
    study: Database,
    reading: Reading,
    mask: Mask,
    source: str,
    *,
    boxes: Sequence[Box] = (),
    marks: Sequence[Mark] = (),
    finished: bool = True,
) -> None:
    """Make a whole mask the reading, unless it has had it before. `boxes` must be blue in the mask.

    A bare mask, such as an export that was touched up elsewhere, leaves the reading's boxes and marks
    standing where they still fit. New marks on the same paint go into the revision that is there, so that
    its models, scores and verdicts still hold.
    """
    with study.transaction():
        if has_had(study, reading, mask, boxes=boxes, marks=marks):
            return
        latest, same_paint = _latest_revision(study, reading), False
        if latest:
            before, boxed = load_mask(study, latest), load_boxes(study, latest)
            if not (boxes or marks):
                boxes, marks = untouched_boxes(boxed, before, mask), load_marks(study, latest)
            same_paint = tuple(boxes) == boxed and np.array_equal(before, as_finished(mask))
        entry = replace(mask_entry(Action.REPLACE, mask, source), boxes=tuple(boxes), marks=tuple(marks))
        length = append(study, reading, [entry])
        if finished and latest and same_paint:
            study.write("UPDATE revisions SET position = ? WHERE id = ?", (length, latest))
            study.write("DELETE FROM records WHERE photo_id = ?", (reading.photo_id,))
            _store_lesions(study, latest, [entry], before)
            update_draft(study, reading)
        elif finished:
            finish(study, reading)


def has_had(
    study: Database, reading: Reading, mask: Mask, *, boxes: Sequence[Box] = (), marks: Sequence[Mark] = ()
) -> bool:
    """Whether `save_mask` would change nothing, so that importing again undoes no later correction."""
    if not (log := load_log(study, reading)):
        return False
    png = mask_entry(Action.REPLACE, mask, "").mask_png
    said = [(entry.boxes, entry.marks) for entry in log if entry.mask_png == png]
    return ((*boxes,), (*marks,)) in said if boxes or marks else bool(said)


def count_revisions(study: Database) -> int:
    return study.value("SELECT count(*) FROM revisions")


def list_revisions(study: Database, photo_id: int) -> list[Revision]:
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


def painting_reading(study: Database, photo_id: int) -> Reading | None:
    """Whose painting is the ground truth."""
    rows = study.rows(
        """SELECT reader_id, adjudication FROM photos JOIN revisions ON revisions.id = revision_id
           JOIN readings ON readings.id = reading_id WHERE photos.id = ?""",
        (photo_id,),
    )
    return Reading(photo_id, rows[0][0], bool(rows[0][1])) if rows else None


def load_mask(study: Database, revision_id: int) -> Mask:
    """A revision's labels in the photo's own pixels. For the ground truth, pass `Photo.revision_id`.

    Its boxes are filled blue. A mask with no green marks lesions only, and says nothing of the rest.
    """
    return decode_mask(_revision_value(study, revision_id, "mask"))


def load_boxes(study: Database, revision_id: int) -> tuple[Box, ...]:
    """The blue parts of a revision that are only boxes."""
    return _parse_boxes(_revision_value(study, revision_id, "boxes"))


def keys_and_boxes(study: Database, revision_ids: Sequence[int]) -> dict[int, tuple[str, tuple[Box, ...]]]:
    """For many revisions at once: a key that no other revision has, and `load_boxes`."""
    rows = study.rows(
        "SELECT id, uid, boxes FROM revisions WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(revision_ids),),
    )
    return {
        one: (hashlib.sha256(uid.encode()).hexdigest()[:32], _parse_boxes(boxes)) for one, uid, boxes in rows
    }


def load_marks(study: Database, revision_id: int) -> tuple[Mark, ...]:
    """Oldest first. Each lies on a blue pixel of the revision's mask."""
    rows = study.rows(
        "SELECT key, x, y, details FROM marks WHERE revision_id = ? ORDER BY rowid", (revision_id,)
    )
    return tuple(Mark(key, x, y, json.loads(details)) for key, x, y, details in rows)


def revision_entry(study: Database, revision_id: int, source: str) -> Entry:
    """An entry that lays down a revision's paint, boxes and marks."""
    entry = mask_entry(Action.REPLACE, load_mask(study, revision_id), source)
    return replace(entry, boxes=load_boxes(study, revision_id), marks=load_marks(study, revision_id))


def crop_readings(study: Database, photo_id: int, top: int, left: int, bottom: int, right: int) -> None:
    """Crop every log and revision of a photo. Call it before the photo's own size is changed."""
    shape = _photo_shape(study, photo_id)

    def cropped(png: bytes) -> Mask:
        return resize_mask(decode_mask(png), *shape)[top:bottom, left:right]

    def moved(entry: Entry) -> Entry:
        return replace(
            entry,
            points=tuple((x - left, y - top) for x, y in entry.points),
            mask_png=entry.mask_png and encode_png(cropped(entry.mask_png)),
            boxes=tuple((x0 - left, y0 - top, x1 - left, y1 - top) for x0, y0, x1, y1 in entry.boxes),
            marks=tuple(replace(mark, x=mark.x - left, y=mark.y - top) for mark in entry.marks),
        )

    with study.transaction() as db:
        for reading_id, log in _rewrite_logs(study, photo_id, moved).items():
            for revision_id, position, png in study.rows(
                "SELECT id, position, mask FROM revisions WHERE reading_id = ?", (reading_id,)
            ):
                mask = cropped(png)
                db.execute("UPDATE revisions SET mask = ? WHERE id = ?", (encode_png(mask), revision_id))
                _store_lesions(study, revision_id, log[:position], mask)
        agreement.compare_readers(study, photo_id)


def forget_notes(study: Database, photo_id: int) -> None:
    """Take the lesions' notes out of every log and revision of a photo, undone steps included."""
    with study.transaction():
        _rewrite_logs(study, photo_id, lambda one: replace(one, marks=(*map(Mark.without_note, one.marks),)))
        for revision in list_revisions(study, photo_id):
            for mark in load_marks(study, revision.id):
                study.write(
                    "UPDATE marks SET details = ? WHERE revision_id = ? AND key = ?",
                    (json.dumps(mark.without_note().details), revision.id, mark.key),
                )


def _rewrite_logs(study: Database, photo_id: int, change: Callable[[Entry], Entry]) -> dict[int, list[Entry]]:
    """Gives each of the photo's logs as it now is, by its reading's id."""
    logs = {}
    with study.transaction() as db:
        for reading_id, reader_id, adjudication in study.rows(
            "SELECT id, reader_id, adjudication FROM readings WHERE photo_id = ?", (photo_id,)
        ):
            logs[reading_id] = list(map(change, load_log(study, Reading(photo_id, reader_id, adjudication))))
            db.executemany(
                "UPDATE log SET entry = ?, mask = ? WHERE reading_id = ? AND uid = ?",
                [(_entry_text(entry), entry.mask_png, reading_id, entry.uid) for entry in logs[reading_id]],
            )
    return logs


def _latest_revision(study: Database, reading: Reading) -> int | None:
    return study.value(f"SELECT max(id) FROM revisions WHERE reading_id = {_READING}", reading.key)


def _photo_shape(study: Database, photo_id: int) -> tuple[int, int]:
    for height, width in study.rows("SELECT height, width FROM photos WHERE id = ?", (photo_id,)):
        return height, width
    raise TongueMapError("That photo is no longer in the study: choose another.")


def _revision_value(study: Database, revision_id: int, column: str) -> bytes:
    value = study.value(f"SELECT {column} FROM revisions WHERE id = ?", (revision_id,))
    if value is None:
        raise TongueMapError("That reading is no longer in the study: start again from the current photos.")
    return value


def _store_lesions(study: Database, revision_id: int, log: list[Entry], mask: Mask) -> None:
    study.write(
        "UPDATE revisions SET boxes = ? WHERE id = ?", (json.dumps(standing_boxes(log, mask)), revision_id)
    )
    study.write("DELETE FROM marks WHERE revision_id = ?", (revision_id,))
    for mark in standing_marks(log, mask):
        row = (revision_id, mark.key, float(mark.x), float(mark.y), json.dumps(mark.details))
        study.write("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", row)


def _parse_boxes(text: str | bytes) -> tuple[Box, ...]:
    return tuple(map(tuple, json.loads(text)))


def _entry_text(entry: Entry) -> str:
    drawn = [entry.action, entry.label, entry.points, entry.width, entry.source]
    said = [entry.boxes, list(map(astuple, entry.marks)), entry.opinion]
    return json.dumps(drawn + said + list(entry.replaces) if any(said) or entry.replaces else drawn)


def _parse_entry(uid: str, text: str, mask_png: bytes | None) -> Entry:
    action, label, points, width, source, *said = json.loads(text)
    boxes, marks, opinion, *replaces = said or ((), (), None)
    return Entry(
        Action(action),
        Label(label),
        tuple(map(tuple, points)),
        width,
        mask_png,
        source,
        uid,
        tuple(map(tuple, boxes)),
        tuple(Mark(*fields) for fields in marks),
        opinion and Opinion(*opinion),
        tuple(replaces),
    )


def _ground_truth(study: Database, photo_id: int) -> int:
    """The latest adjudication, else the latest revision by the reader who finished first."""
    revisions = list_revisions(study, photo_id)
    adjudicated = [revision for revision in revisions if revision.reading.adjudication]
    by_first_reader = [revision for revision in revisions if revision.reading == revisions[0].reading]
    return (adjudicated or by_first_reader)[-1].id
