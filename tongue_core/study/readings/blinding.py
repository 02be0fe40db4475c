"""Who may see what. Every page, command and function asks here.

The rule: what others have said of a photo is hidden from a reader until they have finished a reading of it.
That is its paint, lesions, diagnosis and histology, and also its file name and table columns, which often
tell the diagnosis. A reader can choose to see it all. Whatever they are shown before they have painted it is
recorded: it is not offered to them as a second reading, and a reading that they make of it does not count
towards the agreement between readers.
"""

import json
from collections.abc import Collection

from tongue_core.study.readings.agreement import OTHER_DIAGNOSES, OTHER_READINGS
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database
from tongue_core.study.stored_answers import mark_shown

_UNBLINDED = "unblinded_readers"
_DIAGNOSED = "SELECT 1 FROM diagnoses AS said WHERE said.photo_id = photos.id AND said.standing"


def reads_blind(study: Database, reader_id: int | None) -> bool:
    """With no reader, as in a command, the study's owner is asking, and nothing is hidden."""
    return reader_id is not None and reader_id not in study.setting(_UNBLINDED, [])


def set_reads_blind(study: Database, reader_id: int, blind: bool) -> None:
    with study.transaction():
        others = [each for each in study.setting(_UNBLINDED, []) if each != reader_id]
        study.set_setting(_UNBLINDED, others if blind else [*others, reader_id])


def hidden_from(study: Database, reader_id: int | None, photo_ids: Collection[int]) -> set[int]:
    """Call with the photos that are about to be shown. Of those given back, show only the picture."""
    hidden = set()
    if reader_id is not None and reads_blind(study, reader_id):
        hidden = _unread(study, reader_id, photo_ids)
    reveal(study, reader_id, set(photo_ids) - hidden)
    return hidden


def visible_sql(study: Database, reader_id: int | None) -> str:
    """A condition on `photos`, so that a search or a filter finds nothing by what is hidden."""
    return f"NOT ({_unread_sql(reader_id)})" if reader_id and reads_blind(study, reader_id) else "1"


def is_blind(study: Database, reading: Reading) -> bool:
    """Whether this is a second reading under way. It is blind whatever its reader sees elsewhere."""
    return not reading.adjudication and bool(_unread(study, reading.reader_id, [reading.photo_id]))


def reveal(study: Database, reader_id: int | None, photo_ids: Collection[int]) -> None:
    """Call before work that is all about others' readings, such as reviewing or adjudicating them."""
    if reader_id is not None:
        note_help(study, reader_id, _among(study, photo_ids, _unpainted_sql(reader_id)), OTHER_READINGS)
        note_help(study, reader_id, _among(study, photo_ids, _undiagnosed_sql(reader_id)), OTHER_DIAGNOSES)


def has_seen_others(study: Database, reading: Reading) -> bool:
    """Whether the reader was shown what others said of the photo before they had painted it."""
    return OTHER_READINGS in help_shown(study, reading.reader_id, reading.photo_id)


def answers_allowed(study: Database, reader_id: int | None, photo_ids: Collection[int]) -> set[int]:
    """The photos whose models' answers may be shown unasked. They are recorded as shown.

    A reader who reads blind gets none for a hidden photo, nor for a test patient of any split.
    """
    allowed = set(photo_ids) - hidden_from(study, reader_id, photo_ids)
    if reads_blind(study, reader_id):
        allowed = _among(
            study, allowed, "patient_id NOT IN (SELECT patient_id FROM sides WHERE side = 'test')"
        )
    note_answers_shown(study, reader_id, allowed)
    return allowed


def note_answers_shown(study: Database, reader_id: int | None, photo_ids: Collection[int]) -> None:
    """Call before anyone sees a model's answer: what they then label is no longer blind to it."""
    mark_shown(study, photo_ids)
    if reader_id is not None:
        note_help(study, reader_id, photo_ids, "model")


def note_help(study: Database, reader_id: int, photo_ids: Collection[int], source: str) -> None:
    """Call before a reader sees a proposal: it counts as help even if they ignore it."""
    # Read first, so that looking again never waits for the write lock.
    if new := [one for one in photo_ids if source not in help_shown(study, reader_id, one)]:
        study.write(
            """INSERT OR IGNORE INTO help_shown
               SELECT id, ?, ? FROM photos WHERE id IN (SELECT value FROM json_each(?))""",
            (reader_id, source, json.dumps(new)),
        )


def help_shown(study: Database, reader_id: int, photo_id: int) -> set[str]:
    rows = study.rows(
        "SELECT source FROM help_shown WHERE photo_id = ? AND reader_id = ?", (photo_id, reader_id)
    )
    return {source for (source,) in rows}


def _unread(study: Database, reader_id: int, photo_ids: Collection[int]) -> set[int]:
    return _among(study, photo_ids, _unread_sql(reader_id))


def _unread_sql(reader_id: int) -> str:
    """Someone else has said something of the photo, and this reader has finished no reading of it."""
    return f"""{_unpainted_sql(reader_id)}
        AND NOT EXISTS ({_DIAGNOSED} AND said.reader_id = {reader_id:d} AND said.basis != 'histology')"""


def _unpainted_sql(reader_id: int) -> str:
    """Someone else has said something of the photo, and this reader has finished no painting of it."""
    painted = "SELECT 1 FROM readings JOIN revisions ON reading_id = readings.id WHERE photo_id = photos.id"
    return f"""(photos.revision_id IS NOT NULL OR EXISTS ({_DIAGNOSED} AND said.reader_id != {reader_id:d}))
        AND NOT EXISTS ({painted} AND readings.reader_id = {reader_id:d})"""


def _undiagnosed_sql(reader_id: int) -> str:
    """Someone else has diagnosed the photo, and this reader has not."""
    return f"""EXISTS ({_DIAGNOSED} AND said.reader_id != {reader_id:d})
        AND NOT EXISTS ({_DIAGNOSED} AND said.reader_id = {reader_id:d} AND NOT said.adjudication)"""


def _among(study: Database, photo_ids: Collection[int], condition: str) -> set[int]:
    rows = study.rows(
        f"SELECT id FROM photos WHERE id IN (SELECT value FROM json_each(?)) AND {condition}",
        (json.dumps(list(photo_ids)),),
    )
    return {photo_id for (photo_id,) in rows}
