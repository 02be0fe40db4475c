"""How a lesion stands at a visit: present, healed, excised or not looked at, and its appearance."""

import json

from tongue_core.domain.dates import past_day
from tongue_core.domain.lesion_records.lesion_details import Appearance, State
from tongue_core.domain.sites import parse_site
from tongue_core.errors import TongueMapError
from tongue_core.study.lesions.descriptions import record_of
from tongue_core.study.lesions.lesion_records import LesionRecord
from tongue_core.study.photos.photo_records import Photo
from tongue_core.study.photos.visits import Visit, patient_visits
from tongue_core.study.storage.database import Database


def set_state(
    study: Database,
    record: LesionRecord,
    state: State | None,
    *,
    visit: Visit | None = None,
    day: str | None = None,
    appearance: Appearance | None = None,
    photo: Photo | None = None,
) -> None:
    """Say how the lesion stood at a visit, or on a day that need have no photos. None takes that back.

    `photo` is the visit's photo that shows it, where that is known.
    """
    with study.transaction():
        visit = visit or _visit_on(study, record, day)
        outlined = [one for one in record.outlines if one.visit == visit]
        if state in (State.HEALED, State.NOT_LOOKED_AT) and outlined:
            raise TongueMapError(
                f"The lesion is outlined at that visit ({visit.title}): choose another, or correct that."
            )
        if state and visit.is_before(record.outlines[0].visit):
            raise TongueMapError(
                f"The lesion was first seen later ({record.first_visit.title}): choose another visit."
            )
        study.write(
            """DELETE FROM lesion_states WHERE lesion_id IN (SELECT id FROM lesions WHERE record_id = ?)
               AND (day = ? OR photo_id IN (SELECT value FROM json_each(?)))""",
            (record_of(study, record.id), visit.day, json.dumps([one.id for one in visit.photos])),
        )
        if state is None:
            return
        # It is kept with the outline nearest before it, and so goes with that one if a match is taken back.
        earlier = [one for one in record.outlines if not visit.is_before(one.visit)]
        photos = [photo] if photo else [one.photo for one in outlined] or _best_first(record, visit)
        study.write(
            "INSERT INTO lesion_states VALUES (?, ?, ?, ?, ?)",
            (
                (outlined or earlier or record.outlines)[-1].lesion_id,
                photos[0].id if photos else None,
                None if photos else visit.day,
                state,
                appearance if state in (State.PRESENT, State.EXCISED) else None,
            ),
        )


def _visit_on(study: Database, record: LesionRecord, day: str | None) -> Visit:
    if not day:
        raise TongueMapError("Choose a visit, or give the date.")
    day = past_day(day)
    return {visit.day: visit for visit in patient_visits(study, record.patient_id)}.get(
        day, Visit(day, None, ())
    )


def _best_first(record: LesionRecord, visit: Visit) -> list[Photo]:
    """The visit's photos that may show the lesion's place: first those that say so, and the unpainted."""
    place = record.details.location
    sites = {photo.id: parse_site(photo.site) for photo in visit.photos}
    possible = [
        photo for photo in visit.photos if not (place and (site := sites[photo.id])) or site.could_be(place)
    ]
    if not (possible or visit.day):
        possible = list(visit.photos)
    return sorted(possible, key=lambda photo: (not sites[photo.id], bool(photo.revision_id), photo.name))
