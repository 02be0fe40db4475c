"""Bytes to text, for every file that a person or a tool may have saved."""

import locale

from bs4 import UnicodeDammit


def decode_text(data: bytes) -> str:
    """By its byte-order mark, else as UTF-8 if it is that, else in the Windows code page.

    >>> decode_text("П5".encode()), decode_text("Søren".encode("cp1252"))
    ('П5', 'Søren')
    """
    encodings = ["utf-8", locale.getencoding(), "cp1252"]
    return (data and UnicodeDammit(data, user_encodings=encodings).unicode_markup) or ""
