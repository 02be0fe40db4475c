"""Saying that two lesions are one. A match is a link and changes neither, so it can be taken back exactly."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tongue_core.errors import TongueMapError
from tongue_core.study.lesions.descriptions import record_of
from tongue_core.study.lesions.lesion_records import LesionAtVisit, LesionRecord
from tongue_core.study.lesions.outlines import SHOWN, photo_outlines
from tongue_core.study.storage.database import Database

NAME_LETTERS = 200


@dataclass(frozen=True)
class Confirmed:
    """What `confirm_together` did, so that it can be taken back."""

    match_ids: tuple[int, ...]
    new_ids: tuple[int, ...]


def confirm_together(
    study: Database, answers: Sequence[tuple[LesionRecord, LesionRecord | None]]
) -> Confirmed:
    """Each lesion with the one that it is, or with None if it is new. All are saved, or none."""
    with study.transaction():
        for record, other in answers:
            if other is None:
                confirm_new(study, record)
        return Confirmed(
            tuple(match_lesions(study, record, other) for record, other in answers if other),
            tuple(record.outlines[0].lesion_id for record, other in answers if other is None),
        )


def take_back_together(study: Database, confirmed: Confirmed) -> None:
    with study.transaction():
        for match_id in confirmed.match_ids:
            take_back(study, match_id)
        for lesion_id in confirmed.new_ids:
            set_new(study, lesion_id, False)


def match_lesions(study: Database, record: LesionRecord, other: LesionRecord) -> int:
    """Follow two lesions as one. Gives the match's id, for `take_back`."""
    with study.transaction():
        # As they are now, since either may have been matched or moved after it was read.
        ends = [one.outlines[0].lesion_id for one in (record, other)]
        photos = [_photos_of(study, record_of(study, lesion_id)) for lesion_id in ends]
        patients = study.value("SELECT count(DISTINCT patient_id) FROM lesions WHERE id IN (?, ?)", ends)
        if patients != 1 or not all(photos) or photos[0] & photos[1]:
            raise TongueMapError(
                f"Lesion {record.number} cannot be lesion {other.number}: "
                "only lesions on different photos of one patient can be the same."
            )
        return link(study, *ends)


def take_back(study: Database, match_id: int) -> None:
    """Leave both lesions as they were before this match."""
    with study.transaction():
        for (lesion_id,) in study.rows(
            "DELETE FROM lesion_matches WHERE id = ? RETURNING lesion_id", (match_id,)
        ):
            _regroup_around(study, lesion_id)


def split_off(study: Database, record: LesionRecord, outline: LesionAtVisit) -> None:
    """This photo shows another lesion. What was entered on it goes with it, and the rest stay matched."""
    if not (rest := [one for one in record.outlines if one.photo.id != outline.photo.id]):
        return
    with study.transaction():
        for part in outline.parts:
            unlink(study, part.lesion_id)
        for part in outline.parts[1:]:
            link(study, part.lesion_id, outline.lesion_id)
        later = rest[0] if outline.photo.id == record.outlines[0].photo.id else outline
        set_new(study, later.lesion_id, True)


def confirm_new(study: Database, record: LesionRecord, is_new: bool = True) -> None:
    """Say that it is none of the earlier lesions, so that no match is proposed for it."""
    set_new(study, record.outlines[0].lesion_id, is_new)


def name_lesion(study: Database, photo_id: int, name: str) -> bool:
    """Say which lesion a photo shows, as a table does. A patient's photos with one `name` show one lesion.

    The name waits for a photo that is not outlined yet. False if the photo has several lesions.
    """
    with study.transaction():
        study.settle()
        outlines = photo_outlines(study, photo_id)
        if len({outline.record_id for outline in outlines}) > 1:
            return False
        if outlines:
            give_name(study, outlines[0].lesion_id, name)
        else:
            study.write("INSERT OR REPLACE INTO awaited_lesions VALUES (?, ?)", (photo_id, _as_stored(name)))
        return True


def give_name(study: Database, lesion_id: int, name: str) -> None:
    """Match it with the patient's lesion that has this name or uid, in place of any other match."""
    name, record_id = _as_stored(name), record_of(study, lesion_id)
    before = study.value("SELECT name FROM lesions WHERE id = ?", (lesion_id,))
    named = {other_record: other_id for other_id, other_record in named_lesions(study, lesion_id, name)}
    if record_id not in named:
        if named or before:
            unlink(study, lesion_id)
        if named:
            link(study, lesion_id, named[min(named)])
    study.write("UPDATE lesions SET name = ? WHERE id = ?", (name, lesion_id))


def named_lesions(study: Database, beside_id: int, name: str) -> list[tuple[int, int]]:
    """The id and the record's id of each lesion of the same patient that has this name or uid."""
    rows = study.rows(
        """SELECT id, record_id FROM lesions
           WHERE patient_id = (SELECT patient_id FROM lesions WHERE id = ?) AND ? IN (name, uid)""",
        (beside_id, name),
    )
    return [(lesion_id, record_id) for lesion_id, record_id in rows]


def set_new(study: Database, lesion_id: int, is_new: bool) -> None:
    study.write("UPDATE lesions SET is_new = ? WHERE id = ?", (is_new, lesion_id))


def link(study: Database, lesion_id: int, other_id: int) -> int:
    match_id = study.write("INSERT INTO lesion_matches VALUES (NULL, ?, ?)", (lesion_id, other_id))
    _regroup_around(study, lesion_id)
    return match_id


def unlink(study: Database, lesion_id: int) -> None:
    """Take one lesion out of its record. Those that were matched through it stay matched with each other."""
    record_id = record_of(study, lesion_id)
    ends = study.rows(
        "DELETE FROM lesion_matches WHERE lesion_id = :id OR other_id = :id RETURNING lesion_id, other_id",
        {"id": lesion_id},
    )
    neighbours = sorted(
        one
        for one in {end for pair in ends for end in pair} - {lesion_id}
        if record_of(study, one) == record_id
    )
    for other_id in neighbours[1:]:
        study.write("INSERT INTO lesion_matches VALUES (NULL, ?, ?)", (other_id, neighbours[0]))
    study.write("UPDATE lesions SET name = NULL WHERE id = ?", (lesion_id,))
    _regroup_around(study, lesion_id)


def regroup(study: Database, patient_id: int) -> None:
    """Work out from the matches which of a patient's lesions are one record."""
    known = dict(
        map(tuple, study.rows("SELECT id, record_id FROM lesions WHERE patient_id = ?", (patient_id,)))
    )
    neighbours = defaultdict(list)
    for one, other in study.rows(
        """SELECT lesion_id, other_id FROM lesion_matches JOIN lesions ON lesions.id = lesion_id
           WHERE patient_id = ?""",
        (patient_id,),
    ):
        if other in known:
            neighbours[one].append(other)
            neighbours[other].append(one)
    records: dict[int, int] = {}
    for lowest in sorted(known):
        waiting = [lowest]
        while waiting:
            if (lesion_id := waiting.pop()) not in records:
                records[lesion_id] = lowest
                waiting += neighbours[lesion_id]
    with study.transaction() as db:
        db.executemany(
            "UPDATE lesions SET record_id = ? WHERE id = ?",
            [(record_id, one) for one, record_id in records.items() if known[one] != record_id],
        )


def _regroup_around(study: Database, lesion_id: int) -> None:
    patient_id = study.value("SELECT patient_id FROM lesions WHERE id = ?", (lesion_id,))
    regroup(study, patient_id)
    study.write("INSERT INTO unsettled VALUES ('patient', ?, NULL)", (patient_id,))


def _photos_of(study: Database, record_id: int) -> set[int]:
    return {row[0] for row in study.rows(f"SELECT photo_id FROM {SHOWN} WHERE record_id = ?", (record_id,))}


def _as_stored(name: str) -> str:
    return " ".join(name.split()).casefold()[:NAME_LETTERS]
