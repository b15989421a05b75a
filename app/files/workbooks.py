"""An Excel workbook's cells, as its owner sees them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl

from trailpen.app.errors import InputError
from trailpen.app.files.disk import MAX_FILE_MB, read_bytes


def workbook_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Of the first sheet on show that holds anything."""
    data = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(data) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_FILE_MB * 1_000_000:
                raise InputError(f"{path} unpacks to more than {MAX_FILE_MB} MB. Save its table as CSV.")
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),  # of styles, which are not read
            closing(openpyxl.load_workbook(data, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = ([_text(cell) for cell in cells] for cells in sheet.iter_rows())
                filled = ((number, cells) for number, cells in enumerate(rows, 1) if any(cells))
                if sheet.sheet_state == "visible" and (first := next(filled, None)):
                    yield first
                    yield from filled
                    return
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, ParseError) as error:
        raise InputError(
            f"{path} is damaged, has a password, or is no Excel workbook. Save it again as .xlsx."
        ) from error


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
