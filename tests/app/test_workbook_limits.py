"""Small workbooks that stand for huge tables."""

import io
import zipfile

import pytest
import xlsxwriter

from trailpen.app.errors import InputError
from trailpen.app.files.tables import read_table

SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
PLAIN = {"id": ["P1"], "score": ["2"]}


def workbook(tmp_path, *additions):
    """The table PLAIN. Each addition names a part, a tag in it, and the XML to put before that tag."""
    plain = io.BytesIO()
    with xlsxwriter.Workbook(plain) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "score"])
        sheet.write_row(1, 0, ["P1", 2])
    with zipfile.ZipFile(plain) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for name, tag, xml in additions:
        parts[name] = parts[name].replace(tag, xml + tag)
    with zipfile.ZipFile(tmp_path / "table.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return tmp_path / "table.xlsx"


def rows(xml):
    return SHEET, "</sheetData>", xml


def after_rows(xml):
    return SHEET, "<pageMargins", xml


def row_reaching(column, number, value=""):
    return f'<row r="{number}"><c r="{column}{number}"><v>{value}</v></c></row>'


OVERSIZED = {
    "a value in XFD": ([rows(row_reaching("XFD", 3, 1))], "row 3: it has a value beyond column 2,000"),
    "row two billion": ([rows(row_reaching("A", 2_000_000_000, 1))], "beyond Excel's last row"),
    "far empty cells": ([rows("".join(row_reaching("XFD", n) for n in range(3, 5000)))], "as far as XFD"),
    "far values": ([rows("".join(row_reaching("BXX", n, 1) for n in range(3, 1500)))], "nearly all empty"),
    "empty cells": ([rows(f"<row>{'<c/>' * 400_000}</row>")], "once unpacked"),
    "one value repeated": ([rows("<row><c><v>1</v></c></row>" * 200_000)], "once unpacked"),
    "unused texts": (
        [(STRINGS, "</sst>", "".join(f"<si><t>{n}</t></si>" for n in range(200_000)))],
        "once unpacked",
    ),
    "one long text in every row": (
        [
            (STRINGS, "</sst>", f"<si><t>{'x' * 32_000}</t></si>"),
            rows('<row><c t="s"><v>3</v></c></row>' * 4000),
        ],
        "100,000,000 characters",
    ),
    "merged ranges": (
        [after_rows("<mergeCells>" + '<mergeCell ref="C1:D2"/>' * 100_000 + "</mergeCells>")],
        "once unpacked",
    ),
    "ranges of a rule": (
        [after_rows(f'<conditionalFormatting sqref="{"A1 " * 3_000_000}"/>')],
        "once unpacked",
    ),
    "styles": ([("xl/styles.xml", "</cellXfs>", "<xf/>" * 100_000)], "once unpacked"),
    "one sheet listed often": (
        [("xl/workbook.xml", "</sheets>", '<sheet name="again" sheetId="1" r:id="rId1"/>' * 5)],
        "damaged",
    ),
    "abbreviations": ([(STRINGS, "<sst", '<!DOCTYPE sst [<!ENTITY a "b">]>')], "damaged"),
    "a text that is not there": ([rows('<row><c t="s"><v>99</v></c></row>')], "damaged"),
}


@pytest.mark.parametrize("case", OVERSIZED)
def test_a_workbook_that_stands_for_too_much_is_refused(tmp_path, case):
    additions, cause = OVERSIZED[case]
    with pytest.raises(InputError, match=f"table.xlsx.*{cause}"):
        read_table(workbook(tmp_path, *additions))


@pytest.mark.parametrize(
    "addition",
    [
        rows(row_reaching("XFD", 3)),
        rows(row_reaching("A", 1_048_576)),
        after_rows('<mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'),
    ],
)
def test_formats_in_the_far_corners_do_no_harm(tmp_path, addition):
    assert read_table(workbook(tmp_path, addition)).to_dict("list") == PLAIN


def test_a_long_table_of_equal_values_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [f"item {n}" for n in range(50)])
        for row in range(1, 4001):
            sheet.write_row(row, 0, [1] * 50)
    assert read_table(tmp_path / "table.xlsx").shape == (4000, 50)
