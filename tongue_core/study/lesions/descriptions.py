"""A lesion's type, site, side and note: reading them, and the one way to change them.

Lesions that were described before they were matched keep what was said of each, so that the match can be
taken back. While they are matched, the word of the latest visit counts.
"""

import json
from collections.abc import Iterable, Sequence

from tongue_core.domain.lesion_records.lesion_details import FACTS, LesionDetails, Said
from tongue_core.domain.lesion_records.lesion_types import DEFAULT_TYPES, type_name
from tongue_core.domain.sites import Location, MouthSide, Site, parse_site
from tongue_core.errors import TongueMapError
from tongue_core.study.lesions.outlines import SHOWN
from tongue_core.study.photos.conditions import DAY
from tongue_core.study.storage.database import Database


def fact_sql(fact: str) -> str:
    """SQL for one of a record's `FACTS`, in a query over `lesions AS said` that is grouped by record."""
    return f"""iif(min(said.{fact}) IS max(said.{fact}), min(said.{fact}), (
        SELECT entered.{fact} FROM lesions AS entered
        LEFT JOIN lesion_outlines AS link ON link.lesion_id = entered.id
        LEFT JOIN outlines ON outlines.id = link.outline_id LEFT JOIN photos ON photos.id = link.photo_id
        WHERE entered.record_id = said.record_id AND +entered.{fact} NOTNULL
        ORDER BY outlines.standing AND excluded ISNULL DESC, {DAY} DESC, photos.id DESC LIMIT 1))"""


def described(study: Database, record_ids: Iterable[int]) -> dict[int, LesionDetails]:
    """What has been said of each record. A site that only its photos give is left to `located`."""
    rows = study.rows(
        f"""SELECT record_id, max(iif(id = record_id, uid, NULL)), {", ".join(map(fact_sql, FACTS))}
            FROM lesions AS said WHERE record_id IN (SELECT value FROM json_each(?)) GROUP BY record_id""",
        (json.dumps(list(record_ids)),),
    )
    return {
        record_id: LesionDetails(uid, name, site and Site(site), side and MouthSide(side), note)
        for record_id, uid, name, site, side, note in rows
    }


def located(details: LesionDetails, photo_sites: Sequence[str | None]) -> LesionDetails:
    """With the site and side of the latest photo that names one, where nobody gave the lesion its own."""
    shown = next(filter(None, map(parse_site, filter(None, reversed(photo_sites)))), None)
    if not shown or (details.location and not details.location.could_be(shown)):
        return details
    site, side = details.site or shown.site, details.side or shown.side
    return LesionDetails(details.uid, details.type, site, side, details.note, details.measured_mm)


def full_details(study: Database, record_ids: Iterable[int]) -> dict[int, LesionDetails]:
    """Each record's details as every page shows them."""
    said = described(study, record_ids)
    sites: dict[int, list[str | None]] = {record_id: [] for record_id in said}
    for record_id, site in study.rows(
        f"""SELECT record_id, site FROM {SHOWN} JOIN photos ON photos.id = photo_id
            WHERE record_id IN (SELECT value FROM json_each(?)) ORDER BY excluded ISNULL, {DAY}, photos.id""",
        (json.dumps(list(said)),),
    ):
        sites[record_id].append(site)
    return {record_id: located(details, sites[record_id]) for record_id, details in said.items()}


def record_of(study: Database, lesion_id: int) -> int:
    """The id of the record that a lesion belongs to now."""
    if record_id := study.value("SELECT record_id FROM lesions WHERE id = ?", (lesion_id,)):
        return record_id
    raise TongueMapError("That lesion is no longer in the study: look at the patient again.")


def change_details(study: Database, lesion_id: int, changes: Said) -> None:
    """Correct what the record says. A lesion in it whose own word was outranked keeps that word."""
    with study.transaction() as db:
        record_id = record_of(study, lesion_id)
        before = described(study, [record_id])[record_id]
        for fact in set(FACTS) & set(changes):
            db.execute(
                f"""UPDATE lesions SET {fact} = :new
                    WHERE record_id = :record AND ({fact} IS :old OR :new ISNULL)""",
                {"record": record_id, "old": getattr(before, fact), "new": changes[fact]},
            )
            db.execute(
                """DELETE FROM disagreements
                   WHERE fact = ? AND lesion_id IN (SELECT id FROM lesions WHERE record_id = ?)""",
                (fact, record_id),
            )


def follow_photo_site(study: Database, photo_id: int, before: str) -> None:
    """A photo's site was corrected. So is that of each lesion on it which was said to be at the old one."""
    old, new = (
        parse_site(before),
        parse_site(study.value("SELECT site FROM photos WHERE id = ?", (photo_id,))),
    )
    if not (old and new):
        return
    for lesion_id, record_id in study.rows(
        f"SELECT lesion_id, record_id FROM {SHOWN} WHERE photo_id = ?", (photo_id,)
    ):
        details = full_details(study, [record_id])[record_id]
        if details.site and not Location(old.site).could_be(Location(details.site)):
            continue
        parts = {part: (getattr(old, part), getattr(new, part)) for part in ("site", "side")}
        changes = {
            part: now
            for part, (was, now) in parts.items()
            if was and now and was == getattr(details, part) != now
        }
        change_details(study, lesion_id, changes)


def lesion_types(study: Database) -> list[str]:
    """The study's list, and then any other type that a lesion has."""
    rows = study.rows(
        f"""SELECT in_use FROM (SELECT DISTINCT type AS in_use FROM lesions WHERE type NOTNULL) WHERE EXISTS (
                SELECT 1 FROM lesions AS typed JOIN {SHOWN} AS shown USING (record_id)
                WHERE typed.type = in_use) ORDER BY in_use"""
    )
    return list(dict.fromkeys([*study.setting("lesion_types", DEFAULT_TYPES), *(row[0] for row in rows)]))


def set_lesion_types(study: Database, names: Sequence[str]) -> None:
    """A type that some lesion has stays on offer, whether or not it is named here."""
    for name in names:
        if name.strip() and not type_name(name):
            raise TongueMapError(
                f"{name.strip()!r} tells no lesion from another: name a type, such as ulcer."
            )
    study.set_setting("lesion_types", list(dict.fromkeys(filter(None, map(type_name, names)))))
