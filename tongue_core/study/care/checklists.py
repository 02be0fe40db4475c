"""A study's list of sites and red flags, and those that its earlier examinations began with."""

import json
from dataclasses import asdict
from functools import lru_cache

from tongue_core.domain.care.checklist import Checklist, RedFlag, View
from tongue_core.errors import TongueMapError
from tongue_core.study.storage.database import Database

_SETTING = "checklist"


def study_checklist(study: Database) -> Checklist:
    stored = study.value("SELECT checklist FROM checklists WHERE id = ?", (study.setting(_SETTING),))
    return parse_checklist(stored) if stored else Checklist()


def set_checklist(study: Database, checklist: Checklist) -> None:
    """For examinations that start from now on."""
    if not checklist.views:
        raise TongueMapError("An examination needs at least one site: add one to the list.")
    with study.transaction():
        study.set_setting(_SETTING, checklist_id(study, checklist))


def checklist_id(study: Database, checklist: Checklist) -> int:
    text = json.dumps(asdict(checklist))
    with study.transaction():
        known = study.value("SELECT id FROM checklists WHERE checklist = ?", (text,))
        return known or study.write("INSERT INTO checklists (checklist) VALUES (?)", (text,))


@lru_cache(maxsize=32)
def parse_checklist(text: str) -> Checklist:
    stored = json.loads(text)
    return Checklist(
        tuple(View(**view) for view in stored["views"]), tuple(RedFlag(**flag) for flag in stored["flags"])
    )
