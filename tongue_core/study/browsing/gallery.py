"""Finding photos. A reader who reads blind finds none by what is hidden from them."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import and_

from tongue_core.domain.patient_ids import id_key
from tongue_core.domain.sites import Site, parse_site
from tongue_core.study.lesions.searching import with_lesion, with_lesion_words
from tongue_core.study.patients.patient_details import COLUMNS
from tongue_core.study.patients.people import OTHER_IDS, WAITING, look_up_patient
from tongue_core.study.photos import conditions as photos
from tongue_core.study.photos.conditions import EVERY_PHOTO, INCLUDED, Condition, SearchWord
from tongue_core.study.photos.sittings import Sitting
from tongue_core.study.readings import blinding
from tongue_core.study.splits.near_copies import HAS_NEAR_COPY
from tongue_core.study.storage.database import Database
from tongue_core.study.storage.text_search import has_denial

ALL = "All photos"
NO_PATIENT_YET = "No patient yet"
DRAFT = Condition("photos.id IN (SELECT photo_id FROM readings WHERE draft)")
STATUSES = {
    ALL: EVERY_PHOTO,
    NO_PATIENT_YET: Condition("excluded = ?", (WAITING,)),
    "Not painted": ~photos.PAINTED & INCLUDED,
    "Draft": DRAFT,
    "Painted": photos.PAINTED,
    "No diagnosis": ~photos.DIAGNOSED & INCLUDED,
    "Training": photos.TRAINING_SUBSET & INCLUDED,
    "Test": photos.TEST_SUBSET & INCLUDED,
    "Excluded": ~INCLUDED,
    "Near copies": Condition(HAS_NEAR_COPY),
    "Consented for publication": photos.CONSENTED,
}
MOST_WORDS = 8
_NO_PHOTO = ~EVERY_PHOTO
_OWN_COLUMNS = ("visit", "date", "site", "captured_at")


@dataclass(frozen=True)
class PhotoFilter:
    """A photo must match all that is given."""

    status: str = ALL
    search: str = ""
    patient: str = ""
    """A whole id."""
    diagnosis: str | None = None
    lesion_type: str | None = None
    site: Site | None = None
    """Of a lesion, or of the photo. A whole site, such as the tongue, takes in its parts."""
    column: tuple[str, str] | None = None
    """A heading and its value."""
    sitting: Sitting | None = None

    @property
    def may_miss_hidden_photos(self) -> bool:
        return any((self.search.strip(), self.diagnosis, self.lesion_type, self.site, self.column))

    def condition(self, study: Database, reader_id: int | None) -> Condition:
        wanted = [STATUSES[self.status], searching(study, self.search, reader_id)]
        if self.patient.strip():
            patient = look_up_patient(study, self.patient)
            wanted.append(photos.of_patient(patient.id) if patient else _NO_PHOTO)
        if self.sitting:
            wanted.append(Condition("captured_at BETWEEN ? AND ?", (self.sitting.first, self.sitting.last)))
        said = [
            *([photos.with_diagnosis(self.diagnosis)] if self.diagnosis else []),
            *([with_lesion("type", [self.lesion_type])] if self.lesion_type else []),
            *([_at_site(study, self.site)] if self.site else []),
            *([_with_value(*self.column)] if self.column else []),
        ]
        return reduce(and_, [*wanted, *said, visible_to(study, reader_id)] if said else wanted)


def visible_to(study: Database, reader_id: int | None) -> Condition:
    return Condition(blinding.visible_sql(study, reader_id))


def searching(study: Database, text: str, reader_id: int | None) -> Condition:
    """Each word must be in a photo's ids, file name, diagnosis, lesions, histology or columns.

    A word that is denied there, as in "no ulceration", counts only if the search has a denial too.
    """
    visible = visible_to(study, reader_id)
    # A study id counts only whole, or "007" would find another patient's photo-00007.
    if study_id := re.fullmatch(r"(photo|patient)-(\d{4,9})", text.strip().casefold()):
        by_word = _with_word(text.strip(), visible, denied_too=True)
        # In a colleague's copy it is the patient's own id, and its number is someone else's there.
        if look_up_patient(study, text):
            return by_word
        return Condition(f"{study_id[1]}s.id = ?", (int(study_id[2]),)) | by_word
    words = (_with_word(word, visible, denied_too=has_denial(text)) for word in text.split()[:MOST_WORDS])
    return reduce(and_, words, EVERY_PHOTO)


def column_values(study: Database, heading: str, limit: int) -> list[str]:
    """The commonest, in the order of the alphabet."""
    value = _value_of(heading)
    rows = study.rows(
        f"""SELECT {value.sql} AS cell FROM photos JOIN patients ON patients.id = patient_id
            GROUP BY cell HAVING cell NOTNULL ORDER BY count(*) DESC LIMIT ?""",
        (*value.values, limit),
    )
    return sorted(cell for (cell,) in rows)


def anywhere(text: str) -> str:
    """A GLOB pattern for `text` in either case. SQLite's own `lower` and LIKE know only English letters.

    >>> anywhere("ü*1")
    '*[Üü][*]1*'
    """
    cases = ("".join(sorted({letter, letter.lower()[0], letter.upper()[0]})) for letter in text[:200])
    return "*" + "".join(f"[{each}]" if each[1:] or each in "*?[" else each for each in cases) + "*"


def _with_word(word: str, visible: Condition, *, denied_too: bool) -> Condition:
    pattern = (anywhere(word),)
    # A number after "No" is no denial.
    finding = SearchWord(*pattern, denied_too or not word[0].isalpha())
    by_id = Condition(
        f"""instr(patients.id_key, ?)
           OR photos.patient_id IN (SELECT patient_id FROM {OTHER_IDS} WHERE instr(id_key, ?))""",
        (id_key(word),) * 2,
    )
    fields = "photos.name", "visit", "site", photos.DAY
    in_fields = " OR ".join(f"{field} GLOB ?" for field in fields)
    in_value = finding.said_in("value")
    said = (
        Condition(in_fields, pattern * len(fields))
        | finding.said_in("diagnosis")
        | Condition("EXISTS (SELECT 1 FROM json_each(patients.details) WHERE value GLOB ?)", pattern)
        | Condition(f"EXISTS (SELECT 1 FROM json_each(photos.columns) WHERE {in_value.sql})", in_value.values)
        | with_lesion_words(finding)
    )
    return by_id | (said & visible)


def _at_site(study: Database, site: Site) -> Condition:
    parts = [each for each in Site if site in (each, each.whole)]
    typed = [text for (text,) in study.rows("SELECT DISTINCT site FROM photos")]
    shown = [text for text in typed if (location := parse_site(text)) and location.site in parts]
    return _one_of("photos.site", shown) | with_lesion("site", parts)


def _one_of(sql: str, values: list) -> Condition:
    return Condition(f"{sql} IN ({', '.join('?' * len(values))})", tuple(values))


def _with_value(heading: str, value: str) -> Condition:
    cell = _value_of(heading)
    return Condition(f"{cell.sql} = ?", (*cell.values, value))


def _value_of(heading: str) -> Condition:
    """Not a condition yet, but the SQL for a photo's value under `heading`."""
    further = f"(SELECT value FROM json_each({COLUMNS}) WHERE key = ?)"
    return Condition(
        f"ifnull({further}, photos.{heading})" if heading in _OWN_COLUMNS else further, (heading,)
    )
