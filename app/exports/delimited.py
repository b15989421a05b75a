"""Tables as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from trailpen.app.exports.codebook import codebook, readme
from trailpen.app.exports.columns import Table, Value
from trailpen.app.exports.dataset import Dataset
from trailpen.app.exports.output import Output
from trailpen.app.files.spreadsheets import as_text


def csv_bytes(rows: Iterable[Sequence[Value]], encoding: str = "utf-8") -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode(encoding)


def write_csv(output: Output, table: Table) -> None:
    """For spreadsheets: a quote keeps text from being a formula, and a byte-order mark says UTF-8."""
    rows, texts = table.cells(), [at for at, column in enumerate(table.columns) if column.kind == "text"]
    for row in rows:
        for at in texts:
            if isinstance(cell := row[at], str):
                row[at] = as_text(cell)
    output.write(f"{table.name}.csv", csv_bytes([table.names, *rows], "utf-8-sig"))


def write_companions(output: Output, data: Dataset, tables: Iterable[Table], *notes: str) -> None:
    write_csv(output, codebook(tables))
    output.write("README.txt", readme(data, *notes))
