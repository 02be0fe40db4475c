"""Someone who only sees patients meets no blind reading: nothing in a record is hidden from them."""

from collections.abc import Collection

from tongue_core.study.readings.blinding import hidden_from, reveal
from tongue_core.study.readings.reading_log import Reading, is_draft, painting_reading
from tongue_core.study.sharing.received_package import received_package
from tongue_core.study.storage.database import Database


def is_second_reader(study: Database, reader_id: int | None) -> bool:
    """Whether this reader has read a photo after someone else, or works in a colleague's package."""
    after_another = """SELECT 1 FROM comparisons WHERE second_reader_id = :reader UNION ALL
        SELECT 1 FROM diagnoses AS own JOIN diagnoses AS other USING (photo_id)
        WHERE own.reader_id = :reader AND other.reader_id != :reader AND other.id < own.id
        AND NOT own.adjudication AND own.basis != 'histology' LIMIT 1"""
    return bool(reader_id and (received_package(study) or study.rows(after_another, {"reader": reader_id})))


def corrects_a_colleague(study: Database, photo_id: int, reader_id: int) -> bool:
    """Whether outlining from Patient changes the outlines that are there, in place of a second reading."""
    own = Reading(photo_id, reader_id)
    by_another = painting_reading(study, photo_id) not in (None, own)
    return by_another and not is_draft(study, own) and not is_second_reader(study, reader_id)


def hidden_in_clinic(study: Database, reader_id: int | None, photo_ids: Collection[int]) -> set[int]:
    """`hidden_from` for a patient's own record. Someone who only sees patients is shown all of it.

    That is recorded like any other sight of it, so it can never pass for a blind reading later.
    """
    if is_second_reader(study, reader_id):
        return hidden_from(study, reader_id, photo_ids)
    reveal(study, reader_id, photo_ids)
    return set()
