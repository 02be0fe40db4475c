"""The order of visits that have a name but no date."""

import re

_FIRST = re.compile(r"baseline|base line|bl|initial|first|screening|presentation|enrol+ment")
_DAYS = {"d": 1, "w": 7, "m": 30.4, "y": 365.25}
_UNIT = r"d|days?|w|wks?|weeks?|m|mo|mos|mths?|months?|y|yrs?|years?"


def visit_rank(name: str | None) -> tuple[str, float] | None:
    """What a visit's name counts, and how many. Baseline counts nothing. None if it tells no order.

    >>> visit_rank("Baseline"), visit_rank("2 weeks"), visit_rank("V3"), visit_rank("after biopsy")
    (('', -1), ('days', 14.0), ('visits', 3.0), None)
    """
    text = re.sub(r"follow.?up|review|visit|[\s_-]+", " ", (name or "").casefold()).strip()
    if _FIRST.fullmatch(text):
        return "", -1
    found = re.fullmatch(rf"(?:({_UNIT})|[vt]|fu)? *(\d{{1,4}}(?:\.\d+)?) *({_UNIT})?", text)
    if not found:
        return None
    unit = found[1] or found[3]
    return ("days", float(found[2]) * _DAYS[unit[0]]) if unit else ("visits", float(found[2]))
