"""A table's dates as YYYY-MM-DD, which is what a hold-out by date compares."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from dateutil import parser

from tongue_core.errors import TongueMapError

_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?"
_YEAR_LAST = r"(\d\d?)([-/.])(\d\d?)\2(?:\d\d){1,2}"
_IN_WORDS = rf"\d\d?[- ]{_MONTH}[- ](?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}"
_DATE = re.compile(rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS})(?=$|[ T]\d\d?:)", re.IGNORECASE)


def dates_as_iso(column: Sequence[str], heading: str = "") -> list[str]:
    """A column of dates, rewritten. Any other column comes back as it is.

    The whole column decides whether day or month comes first. If it cannot, that is an error.
    """
    if re.search(r"(\b|_)date(\b|_)", heading) and all(re.fullmatch(r"[2-5]\d{4}", day) for day in column):
        return [(_SPREADSHEET_DAY_ZERO + timedelta(int(day))).isoformat() for day in column]
    found = [match for value in column if (match := _DATE.match(value))]
    if len(found) < len(column):
        return list(column)
    doubtful = [match for match in found if match[1] and int(match[1]) != int(match[3])]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in doubtful)
    month_first = any(int(match[3]) > 12 for match in doubtful)
    if doubtful and day_first == month_first:
        raise TongueMapError(
            f"{doubtful[0][0]} could be day or month first, so it stays text: write dates as YYYY-MM-DD."
        )
    try:
        return [_day(match, day_first).isoformat() + match.string[match.end() :] for match in found]
    except ValueError:
        return list(column)


def _day(match: re.Match[str], day_first: bool) -> date:
    return parser.parse(match[0], dayfirst=day_first and bool(match[1])).date()
