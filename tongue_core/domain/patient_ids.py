"""The one rule by which two patient ids are the same."""

import unicodedata


def tidy_id(text: str) -> str:
    """The id as it is kept and shown: plain letters and digits, single spaces, and nothing invisible.

    >>> tidy_id(" \\uff21B12\\u200b ")
    'AB12'
    """
    visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).split())


def id_key(text: str) -> str:
    """Equal for two spellings of one id. Letter case is ignored; accents and leading zeros are not.

    >>> id_key("MÜLLER-1") == id_key("müller-1")
    True
    """
    return tidy_id(tidy_id(text).casefold())
