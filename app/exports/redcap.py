"""A REDCap dictionary and its records: a form for the person, and a repeating form for the visits."""

import html

from trailpen.app.exports.columns import PERSON, Column, Row, Table, Value
from trailpen.app.exports.dataset import Dataset
from trailpen.app.exports.delimited import csv_bytes, write_companions
from trailpen.app.exports.formats import REDCAP_WARNING
from trailpen.app.exports.output import Output

PERSON_FORM, VISIT_FORM = "trailpen_person", "trailpen_visit"
_COMPLETE = 2
_HEADINGS = (
    *("Variable / Field Name", "Form Name", "Section Header", "Field Type", "Field Label"),
    *("Choices, Calculations, OR Slider Labels", "Field Note", "Text Validation Type OR Show Slider Number"),
    *("Text Validation Min", "Text Validation Max", "Identifier?", "Branching Logic (Show field only if...)"),
    *("Required Field?", "Custom Alignment", "Question Number (surveys only)", "Matrix Group Name"),
    *("Matrix Ranking?", "Field Annotation"),
)
_STEPS = (
    f"Upload dictionary.csv, make {VISIT_FORM} a repeating instrument in the project's set-up, and then "
    "import records.csv. A visit's number is its instance, so importing again adds nothing. These files "
    "hold the wide table alone, and are not guarded against formulas: do not open them in a spreadsheet."
)


def write_redcap(output: Output, data: Dataset) -> None:
    key, *others = data.wide.columns
    forms = {
        PERSON_FORM: [column for column in others if column in PERSON],
        VISIT_FORM: [column for column in others if column not in PERSON],
    }
    fields = [_field(key._replace(identifies=data.identified), PERSON_FORM)]
    fields += [_field(column, form) for form, columns in forms.items() for column in columns]
    output.write("dictionary.csv", csv_bytes([_HEADINGS, *fields]))

    def record(row: Row, form: str) -> list[Value]:
        cells = [row[key.name], *((form, row["visit"]) if form == VISIT_FORM else (None, None))]
        for name, columns in forms.items():
            values = [*(row.get(column.name) for column in columns), _COMPLETE]
            cells += values if name == form else [None] * len(values)
        return cells

    header = [key.name, "redcap_repeat_instrument", "redcap_repeat_instance"]
    for form, columns in forms.items():
        header += [*map(_name, columns), f"{form}_complete"]
    records: list[list[Value]] = []
    for row in data.wide.rows:
        if not records or records[-1][0] != row[key.name]:
            records.append(record(row, PERSON_FORM))
        records.append(record(row, VISIT_FORM))
    output.write("records.csv", csv_bytes([header, *records]))
    described = Table("records", [column._replace(name=_name(column)) for column in data.wide.columns], [])
    write_companions(output, data, [described], REDCAP_WARNING, _STEPS)


def _name(column: Column) -> str:
    """Short enough for REDCap: `a_practice_errors` becomes `ap_errors`."""
    return (
        column.name.replace("_practice_", "p_") if column.name[1:].startswith("_practice_") else column.name
    )


def _field(column: Column, form: str) -> list[str]:
    """REDCap reads a label as HTML, and [name] in it as another field's value."""
    label = html.escape(column.label, quote=False).replace("[", "(").replace("]", ")")
    choices = " | ".join(f"{value}, {text}" for value, text in column.choices.items())
    kind = "dropdown" if choices else "notes" if column.name == "note" else "text"
    check = "" if choices else {"number": "number", "date": "date_ymd", "text": ""}[column.kind]
    label += f" ({column.unit})" * bool(column.unit)
    cells = [
        _name(column),
        form,
        "",
        kind,
        label,
        choices,
        column.meaning,
        check,
        "",
        "",
        "y" * column.identifies,
    ]
    return cells + [""] * (len(_HEADINGS) - len(cells))
