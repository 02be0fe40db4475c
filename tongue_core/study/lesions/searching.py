"""Finding photos by their lesions. The caller asks `blinding` before showing what is found."""

import json
from collections.abc import Sequence
from functools import reduce
from operator import or_

from tongue_core.domain.lesion_records.lesion_details import FACTS
from tongue_core.study.lesions.descriptions import fact_sql
from tongue_core.study.lesions.outlines import SHOWN
from tongue_core.study.photos.conditions import Condition, SearchWord
from tongue_core.study.storage.database import Database


def types_by_photo(study: Database, photo_ids: Sequence[int]) -> dict[int, list[str]]:
    types: dict[int, list[str]] = {photo_id: [] for photo_id in photo_ids}
    for photo_id, name in study.rows(
        f"""SELECT DISTINCT photo_id, (
                SELECT {fact_sql("type")}
                FROM lesions AS said WHERE said.record_id = shown.record_id) AS called
            FROM {SHOWN} AS shown
            WHERE photo_id IN (SELECT value FROM json_each(?)) AND called NOTNULL ORDER BY called""",
        (json.dumps(list(photo_ids)),),
    ):
        types[photo_id].append(name)
    return types


def with_lesion(fact: str, values: Sequence[str]) -> Condition:
    """The photos of a lesion whose type, site or side is one of these."""
    among = f"{fact_sql(fact)} IN (SELECT value FROM json_each(?))"
    return _with_record(Condition(among, (json.dumps(list(values)),)))


def with_lesion_words(word: SearchWord) -> Condition:
    """The photos of a lesion whose details or biopsies have this word."""
    in_biopsy = word.said_in("result") | word.said_in("grade")
    found = Condition(
        f"""photos.id IN (
                SELECT photo_id FROM biopsies JOIN biopsy_photos ON biopsy_id = id WHERE {in_biopsy.sql})
            OR photos.id IN (SELECT photo_id FROM {SHOWN} WHERE record_id IN (
                SELECT record_id FROM biopsies JOIN lesions ON lesions.id = lesion_id
                WHERE {in_biopsy.sql}))""",
        in_biopsy.values * 2,
    )
    return found | _with_record(reduce(or_, (word.said_in(fact_sql(fact)) for fact in FACTS)))


def _with_record(test: Condition) -> Condition:
    return Condition(
        f"""photos.id IN (SELECT photo_id FROM {SHOWN} WHERE record_id IN (
                SELECT record_id FROM lesions AS said GROUP BY record_id HAVING {test.sql}))""",
        test.values,
    )
