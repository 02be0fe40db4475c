"""The one rule for the date of something that has happened, and where such a date came from."""

import datetime
from enum import StrEnum

from tongue_core.errors import TongueMapError


class DateSource(StrEnum):
    """Where a photo's date came from. A photo with no date has no source."""

    ENTERED = "entered"
    TABLE = "table"
    """An import's table or folder name."""
    CAMERA = "camera"
    TAKEN_NOW = "taken now"
    """The photo was taken as it was added."""
    UNCONFIRMED = "unconfirmed"
    """An earlier version may have filled in the day on which the photo was added."""

    @property
    def sentence(self) -> str:
        return {
            DateSource.ENTERED: "The date was entered by hand.",
            DateSource.TABLE: "The date came with the import.",
            DateSource.CAMERA: "The date is the camera's.",
            DateSource.TAKEN_NOW: "The photo was taken as it was added.",
            DateSource.UNCONFIRMED: "The date may not be the visit's: correct it, or save it to confirm it.",
        }[self]


def today() -> str:
    """By this computer's clock and time zone, as YYYY-MM-DD."""
    return datetime.date.today().isoformat()


def is_future(day: str) -> bool:
    """`day` starts with YYYY-MM-DD, and may go on with a time."""
    return day[:10] > today()


def camera_day(captured_at: str | None) -> str | None:
    """The day that a camera recorded. One in the future shows that its clock is wrong, and does not count.

    >>> camera_day("2025-03-31T09:15:00"), camera_day("2999-01-01T00:00:00")
    ('2025-03-31', None)
    """
    return captured_at[:10] if captured_at and not is_future(captured_at) else None


def iso_day(day: str | datetime.date, what: str = "it") -> str:
    """A date that a user or a program gave, as YYYY-MM-DD. A time of day is dropped."""
    try:
        return datetime.datetime.fromisoformat(str(day)).date().isoformat()
    except ValueError as error:
        raise TongueMapError(f"{day!r} is not a date: write {what} as YYYY-MM-DD.") from error


def past_day(day: str | datetime.date, what: str = "visit") -> str:
    """The date of a visit, a biopsy or an examination, as YYYY-MM-DD. One that is yet to come is refused.

    >>> past_day("20250331")
    '2025-03-31'
    """
    checked = iso_day(day)
    if is_future(checked):
        raise TongueMapError(f"The date of the {what}, {checked}, is in the future: check it.")
    return checked
