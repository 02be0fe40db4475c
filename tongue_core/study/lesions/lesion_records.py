"""A patient's lesions, each followed across the photos that show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tongue_core.domain.lesion_records.change import Measurement
from tongue_core.domain.lesion_records.lesion_details import FACTS, Appearance, LesionDetails, State
from tongue_core.domain.lesion_records.measuring import Size
from tongue_core.domain.lesion_records.outlined import OutlinedLesion, union
from tongue_core.domain.sites import Location, MouthSide, parse_site
from tongue_core.study.lesions.descriptions import change_details, full_details
from tongue_core.study.lesions.outlines import SHOWN, StoredOutline, patient_outlines
from tongue_core.study.photos.conditions import DAY
from tongue_core.study.photos.photo_records import Photo, set_site
from tongue_core.study.photos.visits import Visit, patient_visits
from tongue_core.study.readings import blinding
from tongue_core.study.storage.database import Database


@dataclass(frozen=True, eq=False)
class LesionAtVisit:
    """A lesion as one photo shows it."""

    visit: Visit = field(repr=False)
    photo: Photo
    parts: tuple[StoredOutline, ...]
    """Nearly always one."""
    details: LesionDetails

    @property
    def lesion_id(self) -> int:
        """The lesion as it was entered on this photo, whatever it has been matched with since."""
        return self.parts[0].lesion_id

    @cached_property
    def lesion(self) -> OutlinedLesion:
        """With the record's details, and the length that was measured for this photo."""
        shape = union([part.shape for part in self.parts])
        return replace(shape, details=replace(self.details, measured_mm=shape.details.measured_mm))

    @property
    def size(self) -> Size | None:
        return self.lesion.size(self.photo.mm_per_pixel)

    @property
    def measurement(self) -> Measurement:
        return Measurement(self.lesion, (self.photo.height, self.photo.width), self.photo.mm_per_pixel)


@dataclass(frozen=True)
class StateAtVisit:
    visit: Visit = field(repr=False)
    """It has no photos if the state was given for a day on which none was taken."""
    state: State
    appearance: Appearance | None = None


@dataclass(frozen=True)
class LesionRecord:
    id: int
    number: int
    """From 1, in the order in which the patient's lesions were first seen."""
    details: LesionDetails
    outlines: tuple[LesionAtVisit, ...]
    """Oldest first, and one a photo."""
    states: tuple[StateAtVisit, ...]
    """For each visit at which it was outlined or given a state, oldest first."""
    is_new: bool
    """Whether someone has said that it is none of the earlier lesions."""

    @property
    def uid(self) -> str:
        return self.details.uid or ""

    @property
    def patient_id(self) -> int:
        return self.outlines[0].photo.patient_id

    @property
    def last_seen(self) -> StateAtVisit:
        """At the last visit at which someone looked."""
        return next(one for one in reversed(self.states) if one.state is not State.NOT_LOOKED_AT)

    @property
    def first_visit(self) -> Visit:
        return self.outlines[0].visit

    @property
    def title(self) -> str:
        return lesion_title(self.number, self.details)

    @cached_property
    def photo_ids(self) -> frozenset[int]:
        return frozenset(one.photo.id for one in self.outlines)

    def shares_a_photo(self, other: "LesionRecord") -> bool:
        return not self.photo_ids.isdisjoint(other.photo_ids)


def lesion_title(number: int, details: LesionDetails) -> str:
    words = ", ".join(str(part) for part in (details.type, details.location or details.side) if part)
    return f"Lesion {number}: {words}" if words else f"Lesion {number}"


def patient_lesions(study: Database, patient_id: int, reader_id: int | None = None) -> list[LesionRecord]:
    """From the ground truth of the photos that this reader may see."""
    visits = patient_visits(study, patient_id)
    hidden = blinding.hidden_from(study, reader_id, [photo.id for visit in visits for photo in visit.photos])
    return lesion_records(study, visits, hidden)


def lesion_records(study: Database, visits: Sequence[Visit], hidden: set[int]) -> list[LesionRecord]:
    """Those on one patient's `visits`. It takes the same few queries, however many there are."""
    if not visits:
        return []
    study.settle()
    patient_id = visits[0].photos[0].patient_id
    on_photo: dict[int, dict[int, list[StoredOutline]]] = defaultdict(lambda: defaultdict(list))
    for outline in patient_outlines(study, patient_id):
        on_photo[outline.photo_id][outline.record_id].append(outline)
    details = full_details(study, {record_id for shown in on_photo.values() for record_id in shown})
    followed: dict[int, list[LesionAtVisit]] = defaultdict(list)
    for visit in visits:
        for photo in visit.photos:
            for record_id, parts in () if photo.id in hidden else on_photo[photo.id].items():
                followed[record_id].append(LesionAtVisit(visit, photo, tuple(parts), details[record_id]))
    given = _given_states(study, patient_id, visits)
    sql = "SELECT id FROM lesions WHERE patient_id = ? AND is_new"
    new = {lesion_id for (lesion_id,) in study.rows(sql, (patient_id,))}
    order = {id(visit): place for place, visit in enumerate(visits)}
    return [
        LesionRecord(
            record_id,
            number,
            details[record_id],
            tuple(outlines),
            _states(outlines, given[record_id], order),
            outlines[0].lesion_id in new,
        )
        for number, (record_id, outlines) in enumerate(followed.items(), 1)
    ]


def describe_lesion(study: Database, record: LesionRecord, details: LesionDetails) -> None:
    """Give the lesion this type, site, side and note. Only what differs from `record` is written."""
    changes = {
        fact: getattr(details, fact)
        for fact in FACTS
        if getattr(details, fact) != getattr(record.details, fact)
    }
    with study.transaction():
        change_details(study, record.outlines[0].lesion_id, changes)
        if {record.details.side, details.side} == {MouthSide.LEFT, MouthSide.RIGHT}:
            _correct_photos_side(study, record, details.side)


def _correct_photos_side(study: Database, record: LesionRecord, side: MouthSide | None) -> None:
    """A photo that shows only this lesion, and names the side that was wrong, is corrected with it."""
    for photo in (one.photo for one in record.outlines):
        shown, was = parse_site(photo.site), record.details.location
        alone = (
            study.value(f"SELECT count(DISTINCT record_id) FROM {SHOWN} WHERE photo_id = ?", (photo.id,)) == 1
        )
        if shown and was and alone and shown.side == was.side and shown.could_be(was):
            set_site(study, photo.id, str(Location(shown.site, side)))


def _given_states(study: Database, patient_id: int, visits: Sequence[Visit]) -> dict[int, list[StateAtVisit]]:
    by_photo = {photo.id: visit for visit in visits for photo in visit.photos}
    by_day = {visit.day: visit for visit in visits}
    given = defaultdict(list)
    for record_id, photo_id, day, state, appearance in study.rows(
        f"""SELECT record_id, photo_id, coalesce(day, {DAY}), state, appearance
           FROM lesions JOIN lesion_states ON lesion_id = lesions.id LEFT JOIN photos ON photos.id = photo_id
           WHERE lesions.patient_id = ? ORDER BY lesion_states.rowid""",
        (patient_id,),
    ):
        if visit := by_photo.get(photo_id) or (day and by_day.setdefault(day, Visit(day, None, ()))):
            given[record_id].append(StateAtVisit(visit, State(state), appearance and Appearance(appearance)))
    return given


def _states(
    outlines: Sequence[LesionAtVisit], given: Sequence[StateAtVisit], order: dict[int, int]
) -> tuple[StateAtVisit, ...]:
    """An outline shows that the lesion was there, though it may have been excised at that same visit."""
    states = {id(one.visit): one for one in given}
    for visit in (one.visit for one in outlines):
        said = states.get(id(visit), StateAtVisit(visit, State.PRESENT))
        states[id(visit)] = said if said.state is State.EXCISED else replace(said, state=State.PRESENT)
    listed = sorted(
        (one for one in states.values() if one.visit.photos), key=lambda one: order[id(one.visit)]
    )
    for one in (one for one in states.values() if not one.visit.photos):
        listed.insert(
            next((at for at, later in enumerate(listed) if one.visit.is_before(later.visit)), len(listed)),
            one,
        )
    return tuple(listed)
