"""The tables as SPSS files, with variable and value labels."""

from datetime import date

import pandas as pd
import pyreadstat

from trailpen.app.exports.codebook import made_by
from trailpen.app.exports.columns import Column, Table, Value
from trailpen.app.exports.dataset import Dataset
from trailpen.app.exports.delimited import write_companions
from trailpen.app.exports.output import Output
from trailpen.app.progress import Progress

#: Where the header says when the file was made, and what it says instead.
_CREATED_AT, _NO_DATE = 92, b"01 Jan 8000:00:00"


def write_spss(output: Output, data: Dataset, progress: Progress) -> None:
    tables = [_numbered(data.wide), _numbered(data.long)]
    for done, table in enumerate(tables):
        progress("Writing the SPSS files", done / len(tables))
        frame = pd.DataFrame(
            {c.name: _series(c, [row.get(c.name) for row in table.rows]) for c in table.columns}
        )
        pyreadstat.write_sav(
            frame,
            path := output.new_file(f"{table.name}.sav"),
            file_label=made_by(),
            column_labels=[f"{c.label} ({c.unit})" if c.unit else c.label for c in table.columns],
            variable_value_labels={c.name: dict(c.choices) for c in table.columns if c.choices},
            variable_measure={
                c.name: "nominal" if c.choices or c.kind == "text" else "scale" for c in table.columns
            },
            variable_format={c.name: "F2.0" for c in table.columns if c.choices},
        )
        with path.open("r+b") as file:
            file.seek(_CREATED_AT)
            file.write(_NO_DATE)
    write_companions(output, data, tables)


def _numbered(table: Table) -> Table:
    """SPSS's procedures want categories as numbers."""
    codes: dict[str, dict[Value, int]] = {
        column.name: {value: code for code, value in enumerate(column.choices, 1)}
        for column in table.columns
        if column.choices and column.kind == "text"
    }
    columns = [
        c._replace(kind="number", choices=dict(enumerate(c.choices.values(), 1))) if c.name in codes else c
        for c in table.columns
    ]
    rows = [row | {name: code.get(row.get(name)) for name, code in codes.items()} for row in table.rows]
    return Table(table.name, columns, rows)


def _series(column: Column, values: list[Value]) -> pd.Series:
    if column.kind == "number":
        return pd.Series(values, dtype=float)
    if column.kind == "date":
        return pd.Series([date.fromisoformat(str(value)) for value in values], dtype=object)
    return pd.Series([value or "" for value in values], dtype=object)
