"""The tables, the codebook and the versions as one workbook."""

import gc
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Any

import xlsxwriter

from trailpen.app.exports.codebook import about, codebook, made_by
from trailpen.app.exports.columns import Column, Table
from trailpen.app.exports.dataset import Dataset
from trailpen.app.exports.output import Output
from trailpen.app.progress import Progress

#: An export soon after a visit would otherwise give its date away.
_NO_DATE = datetime(1980, 1, 1, tzinfo=UTC)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A million cells pile up, which the garbage collector would look through again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collecting()
def write_excel(output: Output, data: Dataset, progress: Progress) -> None:
    # In memory, since the library's other ways put the cells in temporary files.
    book = xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "default_date_format": "yyyy-mm-dd"})
    book.set_properties({"created": _NO_DATE, "comments": made_by()})
    bold = book.add_format({"bold": True})
    notes = Table("about", [Column("about", "", "", "text")], [{"about": text} for text in about(data)])
    done, total = 0, len(data.wide.rows) + len(data.long.rows)
    for table in (data.wide, data.long, codebook([data.wide, data.long]), notes):
        sheet = book.add_worksheet(table.name)
        sheet.freeze_panes(1, 1)
        sheet.write_row(0, 0, table.names, bold)
        for at, name in enumerate(table.names):
            sheet.set_column(at, at, max(len(name) + 2, 14))
        writers = [_WRITERS[column.kind] for column in table.columns]
        for number, row in enumerate(table.cells(), 1):
            if (done := done + 1) % 500 == 0:
                progress("Writing the workbook", 0.5 * min(done / total, 1))
            for at, value in enumerate(row):
                if value is not None:
                    writers[at](sheet, number, at, value)
    book.close()
    output.write("tables.xlsx", file.getvalue())


def _text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # which the library would take for its own XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _date(sheet: Any, row: int, column: int, text: str) -> None:
    sheet.write_datetime(row, column, date.fromisoformat(text))


_WRITERS = {"text": _text, "date": _date, "number": xlsxwriter.worksheet.Worksheet.write_number}
