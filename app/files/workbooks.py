"""An Excel workbook's cells, as its owner sees them."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter
from openpyxl.workbook import Workbook

from trailpen.app.errors import InputError
from trailpen.app.files.disk import read_bytes
from trailpen.app.files.workbook_limits import LimitedArchive

#: Excel's own limits.
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
#: How many rows and cells the reader may step over, counting the gaps that it fills in.
_MOST_STEPS = 20_000_000
_STEPS_PER_ROW = 10
#: What the zip and workbook libraries raise for a file that they cannot read.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def workbook_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their numbers, of the first sheet on show that has any."""
    data = read_bytes(path)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),  # of styles, which are not read
            LimitedArchive(path, data) as archive,
        ):
            reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            reader.archive = archive
            reader.read()
            yield from _first_table(path, reader.wb)
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, has a password, or is no Excel workbook. Save it again as .xlsx."
        ) from error


def _first_table(path: Path, book: Workbook) -> Iterator[tuple[int, list[str]]]:
    steps, found = 0, False
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # some programs state them wrongly
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _LAST_ROW or len(cells) > _LAST_COLUMN:
                raise InputError(
                    f"{path} has a cell beyond Excel's last row or column. Save its table as CSV."
                )
            steps += _STEPS_PER_ROW + len(cells)
            if steps > _MOST_STEPS:
                raise InputError(
                    f"{path} is too large: its cells, with the empty ones, reach as far as "
                    f"{get_column_letter(len(cells) or 1)}{number}. "
                    "Copy its table into a new workbook, or save it as CSV."
                )
            if texts := _row_texts(cells):
                found = True
                yield number, texts
        if found:
            return


def _row_texts(cells: tuple[Any, ...]) -> list[str]:
    """Up to the last cell that holds anything."""
    texts = ["" if cell is EMPTY_CELL else _text(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, time) and "s" not in cell.number_format.lower():
        return f"{value.hour}:{value.minute:02}"  # Excel takes a typed 1:23 for hours and minutes
    if isinstance(value, int | float) and not isinstance(value, bool):
        padded = re.fullmatch(r"0{2,}", cell.number_format or "")  # an ID shown with leading zeros
        return f"{value:.15g}".zfill(len(padded[0]) if padded else 0)
    return "" if value is None else str(value)
