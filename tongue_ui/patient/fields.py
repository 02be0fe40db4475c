"""The fields that the Patient page's forms share."""

import datetime

import streamlit as st

from tongue_core.domain.sites import Location, MouthSide, Site, parse_site

_EARLIEST = datetime.date(1950, 1, 1)


def pick_day(label: str, day: str | None) -> datetime.date | None:
    given = datetime.date.fromisoformat(day) if day else None
    # A camera's clock can be far off, and its date must still be shown to be corrected.
    bounds = [_EARLIEST, datetime.date.today(), *filter(None, [given])]
    return st.date_input(label, given, min(bounds), max(bounds), format="YYYY-MM-DD")


def pick_site(label: str, typed: str | None) -> str | None:
    """A site with its side, as text. What was `typed` comes back as it was, unless another is chosen."""
    names = [str(Location(site, side)) for side in (None, MouthSide.LEFT, MouthSide.RIGHT) for site in Site]
    if typed and parse_site(typed) and typed not in names:
        names.insert(0, typed)
    return st.selectbox(label, names, names.index(typed) if typed in names else None, placeholder="Any site")
