"""The one reader of tables: CSV, TSV and Excel, as people save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd

from trailpen.analysis.table import key_of
from trailpen.app.errors import InputError
from trailpen.app.files.encodings import read_table_text

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 500_000, 2_000, 10_000_000
#: A table of more than a few cells must be in proportion to its file.
_FEW_CELLS, _MOST_CELLS_PER_BYTE = 2_000_000, 5
#: A workbook stores a text once, however many cells show it.
_MOST_CHARACTERS = 100_000_000
#: The analyses give each cell of a column the room of its longest. These bound that room, in characters.
_MOST_COLUMN_ROOM, _MOST_TABLE_ROOM = 50_000_000, 500_000_000
_MOST_TITLE_ROWS = 50
_COMMENT = re.compile(r"#(\s|$)")
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+\-\N{MINUS SIGN}]*(e[+-]?\d+)?", re.IGNORECASE)
#: By decimal mark, numbers that can be read with that mark. Some, such as 1,234, can be read with either.
_WRITTEN_WITH = {
    ",": re.compile(r"[+\-\N{MINUS SIGN}]?([1-9]\d{0,2}([.\s]\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?"),
    ".": re.compile(r"[+\-\N{MINUS SIGN}]?([1-9]\d{0,2}([,\s]\d{3})+|\d*)(\.\d+)?([eE][+-]?\d+)?"),
}

#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]


def read_table(path: Path) -> pd.DataFrame:
    """Every cell is text, so that 007 stays 007; numbers have a decimal point and dates from Excel are ISO.

    The index holds the rows' numbers in the file.
    """
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".sav"):
        raise InputError(f"{path} is in a format that Trailpen does not read. Save it as .xlsx or as CSV.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from trailpen.app.files.workbooks import workbook_rows

        rows, delimiter = _filled(path, workbook_rows(path)), ""
    else:
        text = read_table_text(path)
        delimiter = max("\t;|,", key=lambda mark: _header(_opening(text, mark))[1])
        rows = _filled(path, _text_rows(path, text, delimiter))
    at, _ = _header([cells for _, cells in rows[:_MOST_TITLE_ROWS]])
    if not (body := [row for row in rows[at + 1 :] if row[1] != rows[at][1]]):
        raise InputError(f"{path} holds no table. It needs a row of column names, and rows beneath it.")
    header = rows[at][1]
    for number, cells in body if delimiter else ():
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: it has {len(cells)} values under {len(header)} column names. "
                f"Name every column, and put quotes around any value that holds a {delimiter!r}."
            )
    width = max(len(cells) for _, cells in rows[at:])
    _check_padding(path, len(body), width)
    _check_room(path, body)
    padded = [cells + [""] * (width - len(cells)) for _, cells in body]
    table = pd.DataFrame(padded, [number for number, _ in body], range(width), dtype=object)
    return _with_decimal_points(_named(path, table, header), "," if delimiter == ";" else None)


def _opening(text: str, delimiter: str) -> list[list[str]]:
    lines = islice(filter(str.strip, io.StringIO(text[:1_000_000])), _MOST_TITLE_ROWS)
    return [next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def _header(rows: list[list[str]]) -> tuple[int, int]:
    """The first row with the most cells that are words, and how many that is."""
    words = [sum(not _NUMBER_OR_DATE.fullmatch(cell) for cell in cells) for cells in rows] or [0]
    return words.index(max(words)), max(words)


def _text_rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: a quotation mark is out of place, or never closed. Correct that row."
        ) from error


def _filled(path: Path, rows: Iterable[Row]) -> list[Row]:
    """Without empty rows and comments, and within the limits."""
    kept: list[Row] = []
    cell_count = characters = 0
    for number, raw in rows:
        if not any(raw):
            continue
        cell_count += len(raw)
        characters += sum(map(len, raw))
        if len(kept) >= MAX_ROWS or cell_count > MAX_CELLS:
            raise _too_large(path)
        if characters > _MOST_CHARACTERS:
            raise InputError(
                f"{path} holds more than {_MOST_CHARACTERS:,} characters. Leave out its longest texts."
            )
        cells = [cell and unicodedata.normalize("NFC", cell.strip()) for cell in raw]
        if not any(cells) or (_COMMENT.match(cells[0]) and not any(cells[1:])):
            continue
        if any(cells[MAX_COLUMNS:]):
            raise InputError(
                f"{path}, row {number}: it has a value beyond column {MAX_COLUMNS:,}, the last that a table "
                "may have. Delete that value, or leave out columns that are not needed."
            )
        del cells[MAX_COLUMNS:]
        kept.append((number, cells))
    return kept


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is too large. A table may have {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
        f"{MAX_CELLS:,} cells, empty ones included. Leave out what is not needed."
    )


def _check_padding(path: Path, height: int, width: int) -> None:
    """Refuse a table that is too large, or far larger than its file, once its short rows are filled up."""
    if height * width > MAX_CELLS:
        raise _too_large(path)
    if height * width > max(_FEW_CELLS, _MOST_CELLS_PER_BYTE * path.stat().st_size):
        raise InputError(
            f"{path} is too large for what it holds: {height:,} rows of {width:,} columns, nearly all empty. "
            "Delete the columns that are not used."
        )


def _check_room(path: Path, body: list[Row]) -> None:
    """Refuse a few very long cells in a long table, which would fill the memory when it is analysed."""
    columns = zip_longest(*(cells for _, cells in body), fillvalue="")
    longest = [max(map(len, column)) for column in columns]
    if max(longest) * len(body) > _MOST_COLUMN_ROOM or sum(longest) * len(body) > _MOST_TABLE_ROOM:
        number = next(number for number, cells in body if max(map(len, cells)) == max(longest))
        raise InputError(
            f"{path}, row {number}: a cell of {max(longest):,} characters is too long for a table of "
            f"{len(body):,} rows. Shorten it, or leave out its column."
        )


def _named(path: Path, table: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """A column with values and no name is called by its place."""
    given = dict(enumerate(" ".join(name.split()) for name in header))
    places = [at for at in range(table.shape[1]) if given.get(at) or any(table[at].tolist())]
    names = [given.get(at) or f"column {at + 1}" for at in places]
    counts = Counter(key_of(name) or name for name in names)
    if repeated := [name for name in names if counts[key_of(name)] > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}. Rename or delete one.")
    return table[places].set_axis(names, axis=1)


def _with_decimal_points(table: pd.DataFrame, usual_mark: str | None) -> pd.DataFrame:
    """A column's numbers show its decimal mark, or else the table's do. A doubtful 1,234 is left alone."""
    if not any("," in "".join(table[name].tolist()) for name in table):
        return table
    cells = {name: [cell for cell in set(table[name].tolist()) if not cell.isdigit()] for name in table}
    fitting = {
        name: {mark: set(filter(form.fullmatch, cells[name])) for mark, form in _WRITTEN_WITH.items()}
        for name in table
    }
    shown = {
        name: {mark for mark, other in (",.", ".,") if fits[mark] - fits[other]}
        for name, fits in fitting.items()
    }
    everywhere = set().union(*shown.values())
    for name, fits in fitting.items():
        marks = shown[name] or everywhere or {usual_mark or ""}
        plain = {}
        for mark, other in (",.", ".,"):
            for cell in fits[mark] if marks == {mark} else fits[mark] - fits[other]:
                plain[cell] = re.sub(rf"[\s{other}]", "", cell).replace(",", ".")
        if plain:
            column = [plain.get(cell, cell) for cell in table[name].tolist()]
            table[name] = pd.Series(column, table.index, dtype=object)
    return table
