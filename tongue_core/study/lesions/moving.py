"""What becomes of a photo's lesions when the photo is cropped or goes to another patient."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tongue_core.study.lesions import matching
from tongue_core.study.lesions.biopsies import Biopsy, attach_biopsy, patient_biopsies, take_from_photo
from tongue_core.study.lesions.descriptions import described
from tongue_core.study.lesions.histology import all_visits, lesions_by_photo, sampled_photos
from tongue_core.study.lesions.outlines import StoredOutline, photo_outlines
from tongue_core.study.photos.conditions import with_ids
from tongue_core.study.photos.photo_records import select_photos
from tongue_core.study.readings import reading_log
from tongue_core.study.storage.database import Database

_ENTERED_ON = """SELECT biopsies.id, photo_id FROM biopsies JOIN lesion_outlines USING (lesion_id)
    WHERE patient_id = ?"""


def crop_lesions(study: Database, photo_id: int, top: int, left: int) -> None:
    """Follow a crop of the photo at this corner. Pairs of points would no longer hold, and go."""
    study.write("UPDATE outlines SET x = x - ?, y = y - ? WHERE photo_id = ?", (left, top, photo_id))
    study.write("DELETE FROM point_pairs WHERE ? IN (photo_id, other_id)", (photo_id,))


def biopsies_shown_by(study: Database, photo_ids: Sequence[int]) -> list[Biopsy]:
    """Those that were entered on these photos or speak for them. Before a move, ask whose they are."""
    found = []
    for patient_id in sorted({photo.patient_id for photo in select_photos(study, with_ids(photo_ids))}):
        if not (biopsies := patient_biopsies(study, patient_id)):
            continue
        visits, shown = all_visits(study, patient_id), lesions_by_photo(study, patient_id)
        entered_on = dict(map(tuple, study.rows(_ENTERED_ON, (patient_id,))))
        found += [
            biopsy
            for biopsy in biopsies
            if {entered_on.get(biopsy.id), *sampled_photos(biopsy, visits, shown)} & set(photo_ids)
        ]
    return found


@contextmanager
def carrying_lesions(
    study: Database, photo_id: int, patient_id: int, *, with_biopsies: bool, with_notes: bool = False
) -> Iterator[None]:
    """Move a photo to this patient inside. Its outlines go along, with their types and sites.

    Notes, states and matches were said of the first patient. They stay in that record, and count again if
    the photo comes back. So do the biopsies, unless they go too.
    """
    with study.transaction():
        study.settle()
        before = photo_outlines(study, photo_id)
        details = described(study, {one.record_id for one in before})
        going = biopsies_shown_by(study, [photo_id]) if with_biopsies else []
        sql = "SELECT lesion_id FROM biopsies WHERE id = ?"
        of_lesions = [one for one in going if study.value(sql, (one.id,))]
        # One that was given for photos stays with any others, and this photo takes the result along.
        given = [one for one in going if one not in of_lesions]
        for biopsy in given:
            take_from_photo(study, biopsy, photo_id)
        for biopsy in of_lesions:
            study.write(
                "UPDATE biopsies SET patient_id = ?, lesion_id = NULL WHERE id = ?", (patient_id, biopsy.id)
            )
            study.write(
                "DELETE FROM biopsy_photos WHERE biopsy_id = ? AND photo_id != ?", (biopsy.id, photo_id)
            )
        if not with_notes:
            _forget_words(study, photo_id)
        _drop_copies(study, before, patient_id)
        newest = study.value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'lesions'")
        yield
        study.settle()
        now = {one.id: one.lesion_id for one in photo_outlines(study, photo_id)}
        for outline in before:
            lesion_id, said = now[outline.id], details[outline.record_id]
            if lesion_id > newest:
                study.write(
                    "UPDATE lesions SET type = ?, site = ?, side = ?, note = ? WHERE id = ?",
                    (said.type, said.site, said.side, said.note if with_notes else None, lesion_id),
                )
                if not with_notes:
                    # By the first record's uid, so that only photos which move together stay matched.
                    matching.unlink(study, lesion_id)
                    matching.give_name(study, lesion_id, said.uid or "")
        arrived = {outline.record_id: now[outline.id] for outline in before}
        for biopsy in of_lesions:
            study.write(
                "UPDATE biopsies SET lesion_id = ? WHERE id = ?",
                (arrived.get(biopsy.lesion_id or 0), biopsy.id),
            )
        for biopsy in given:
            attach_biopsy(study, photo_id, biopsy.reader_id, biopsy.finding)


def _forget_words(study: Database, photo_id: int) -> None:
    """A reading travels with its photo, and a note in it may well name the first patient."""
    reading_log.forget_notes(study, photo_id)
    study.write("DELETE FROM awaited_lesions WHERE photo_id = ?", (photo_id,))
    study.write(
        """UPDATE outlines SET taken_over = json_set(taken_over, '$[1]', json((
               SELECT json_group_object(key, json(json_remove(value, '$.note')))
               FROM json_each(taken_over, '$[1]')))) WHERE photo_id = ?""",
        (photo_id,),
    )


def _drop_copies(study: Database, outlines: list[StoredOutline], home_id: int) -> None:
    """A patient who had the photo only by mistake keeps no lesion of it, unless they were told more of it."""
    for outline in outlines:
        if study.rows(
            """SELECT 1 FROM lesions WHERE id = :id AND note ISNULL
               AND name IN (SELECT uid FROM lesions WHERE patient_id = :home)
               AND NOT EXISTS (SELECT 1 FROM biopsies WHERE lesion_id = :id)
               AND NOT EXISTS (SELECT 1 FROM lesion_states WHERE lesion_id = :id)""",
            {"id": outline.lesion_id, "home": home_id},
        ):
            matching.unlink(study, outline.lesion_id)
            study.write("DELETE FROM lesions WHERE id = ?", (outline.lesion_id,))
