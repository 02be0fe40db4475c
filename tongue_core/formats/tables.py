"""The table that says whose each photo is, as people really save it: CSV or xlsx."""

import csv
import io
import locale
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, TypeAlias

import charset_normalizer

from tongue_core.errors import TongueMapError
from tongue_core.formats import limits
from tongue_core.formats.dates import dates_as_iso
from tongue_core.formats.spreadsheet import unguarded

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
HEADINGS = {
    "file": ("filename", "filepath", "path", "image", "imagename", "imagefile", "photo", "photoname"),
    "patient": ("patientid", "patientno", "patientnumber", "patientcode", "subject", "subjectid"),
    "split": (),
    "diagnosis": ("category", "class"),
    "basis": ("diagnosisbasis",),
    "visit": (),
    "consent": ("consented",),
}
"""The columns that mean something, and their other headings, in lower case and letters only."""
_NO_VALUE = {"n/a", "#n/a", "na", "nan", "null", "unknown", "-", "--", "–", "—", "?", "."}
_HEADER_WITHIN_ROWS = 50
_LAST_LINE = "end of table"

_Grid: TypeAlias = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    line: int
    fields: dict[str, str]
    """By the keys of `HEADINGS`. Empty cells are left out."""
    further: dict[str, str]
    """By heading, in lower case."""
    fault: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]
    notes: list[str]


def read_table(data: bytes, name: str) -> Table:
    limits.check_bytes(len(data), name, limits.MAX_TEXT_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise TongueMapError(
            f"{name} is an old or locked Excel file: save it as .xlsx or CSV, with no password."
        )
    grid = _sheet(data, name) if data.startswith(b"PK\x03\x04") else _delimited(data, name)
    (_, header), *body = grid
    known = _known_columns(header, name)
    body = [(line, cells) for line, cells in body if cells != header]
    rows = [_row(line, cells, header, known) for line, cells in body]
    rows = [row for row in rows if row.fields or row.further or row.fault]
    notes = []
    for heading in dict.fromkeys(heading for row in rows for heading in row.further):
        holders = [row.further for row in rows if heading in row.further]
        try:
            for further, value in zip(
                holders, dates_as_iso([one[heading] for one in holders], heading), strict=True
            ):
                further[heading] = value
        except TongueMapError as doubt:
            notes.append(f"{name}, column {heading}: {doubt}")
    return Table(name, rows, notes)


def _row(line: int, cells: Sequence[str], header: Sequence[str], known: dict[int, str]) -> Row:
    fields, further, fault = {}, {}, None
    for column, cell in enumerate(cells):
        if not cell or cell.casefold() in _NO_VALUE:
            continue
        if column in known:
            fields[known[column]] = _field(known[column], cell)
        elif column >= len(header):
            fault = (
                f"has more cells than the header ({cell!r}): put quotes around text with a separator in it"
            )
        elif header[column]:
            further[" ".join(header[column].split()).casefold()] = cell
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", fields.get("patient", ""), re.IGNORECASE):
        fault = (
            f"has the patient id {fields['patient']}, which a spreadsheet rounded: format the column as text"
        )
    return Row(line, fields, further, fault)


def _field(name: str, cell: str) -> str:
    if name == "file":
        return cell
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    # A program that took the column for numbers writes 12 as 12.0.
    text = re.sub(r"^(\d+)[.,]0$", r"\1", text)
    return text if name in ("patient", "visit") else text.removesuffix(".")


def _known_columns(header: Sequence[str], name: str) -> dict[int, str]:
    counts = Counter(heading.casefold() for heading in header if heading)
    if repeated := [heading for heading, count in counts.items() if count > 1]:
        raise TongueMapError(f"{name} has two columns headed {repeated[0]!r}: rename or remove one.")
    known = {}
    for field, others in HEADINGS.items():
        columns = [at for at, heading in enumerate(header) if _letters(heading) == field]
        columns = columns or [at for at, heading in enumerate(header) if _letters(heading) in others]
        if len(columns) > 1:
            first, second = (header[at] for at in columns[:2])
            raise TongueMapError(
                f"In {name}, {first!r} or {second!r} could be the {field}: head one {field!r}."
            )
        known.update(dict.fromkeys(columns, field))
    return known


def _from_header(grid: _Grid) -> _Grid:
    """The rows from the header on: the early row that has a file heading and most other headings."""
    every = {heading for field, others in HEADINGS.items() for heading in (field, *others)}
    scores = {
        at: len(every.intersection(map(_letters, cells)))
        for at, (_, cells) in enumerate(grid[:_HEADER_WITHIN_ROWS])
        if {"file", *HEADINGS["file"]}.intersection(map(_letters, cells))
    }
    return grid[max(scores, key=scores.__getitem__) :] if scores else []


def _delimited(data: bytes, name: str) -> _Grid:
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252", locale.getencoding()]
    ).best()
    if text is None:
        raise TongueMapError(f"{name} is not readable as text: save it as CSV UTF-8 or as .xlsx.")
    failure = _no_header(name)
    for separator in ",;\t|":
        # A quote that is never closed swallows all that follows it, down to this last line.
        lines = io.StringIO(f"{text}\n{_LAST_LINE}", newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        raw: _Grid = []
        with suppress(csv.Error):
            raw.extend((reader.line_num, [unguarded(cell) for cell in cells]) for cells in reader)
        if grid := _from_header(_filled(raw)):
            if grid[-1][1] == [_LAST_LINE]:
                return grid[:-1]
            failure = TongueMapError(f"{name} has a quote that is never closed: close it, or save as .xlsx.")
    raise failure


def _sheet(data: bytes, name: str) -> _Grid:
    import openpyxl  # slow to load

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(unpacked, f"{name}, unpacked,", limits.MAX_TEXT_BYTES)
        with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            grids = {sheet.title: _from_header(_filled(list(_cells(sheet)))) for sheet in shown}
    except TongueMapError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise TongueMapError(f"{name} is not a readable workbook: save it again as .xlsx or CSV.") from error
    titles = [title for title, grid in grids.items() if len(grid) > 1]
    if len(titles) > 1:
        raise TongueMapError(f"{name} lists photos on the sheets {titles[0]!r} and {titles[1]!r}: keep one.")
    if not titles:
        raise _no_header(name)
    return grids[titles[0]]


def _cells(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, [_as_shown(cell.value, cell.number_format) for cell in cells]


def _as_shown(value: object, number_format: str | None) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        # Patient 007 is often the number 7 in the format 000.
        return str(int(value)).zfill(len(number_format or "") if set(number_format or "") == {"0"} else 0)
    return "" if value is None else str(value)


def _filled(grid: _Grid) -> _Grid:
    tidied = [(line, [_tidy(cell) for cell in cells]) for line, cells in grid]
    return [(line, cells) for line, cells in tidied if any(cells)]


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", re.sub("[\x00\u200b\u200e\u200f\u2060\ufeff]", "", cell)).strip()
    # ="007" is how programs make Excel keep the zeros.
    return text[2:-1] if re.fullmatch(r'="[^"]*"', text) else text


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def _no_header(name: str) -> TongueMapError:
    return TongueMapError(f"{name} has no column headed 'file': add a header row with file and patient.")
