import codecs
from datetime import date

import numpy as np
import openpyxl
import pytest

from tests.shared import each_shared
from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.app.errors import InputError
from trailpen.app.files.tables import read_table

CLEAN = "id,name,score\n007,王芳,12.5\n008,Li,1234\n"


def read(tmp_path, data):
    (path := tmp_path / "table.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_table(path)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(",", "\t"),
        "sep=;\n ID ;Name;SCORE\n007;王芳;12,5\n008;Li;1.234\n",
        'Scores of 2024,,,\n,,,\nid,name,score,\n\n007,王芳,12.5,\n008,Li,"1,234",\n,,,\n',
        '# exported\n"id", "name", "score"\n"007", "王芳", "12,5"\n"008", " Li ", "1234"',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, data):
    table = read(tmp_path, data)
    assert [cells.texts(table, name).tolist() for name in ("id", "name")] == [["007", "008"], ["王芳", "Li"]]
    assert cells.numbers(table, "score").tolist() == [12.5, 1234]


def test_a_workbook_keeps_shown_zeros_and_gives_iso_dates(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet()
    for row in (["Title"], [], ["id", "born", "score"], [7, date(1951, 3, 27), 0.1 + 0.2]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "table.xlsx")
    assert read_table(tmp_path / "table.xlsx").loc[4].tolist() == ["007", "1951-03-27", "0.3"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "holds no table"),
        ("id,score\n", "holds no table"),
        ("id,score\nP1,1\nP2,12,5\n", "row 3: it has 3 values"),
        ('id,score\nP1,"1\nP2,2\n', "row 2: a quotation mark"),
        ("id,Score,score \nP1,1,2\n", "two columns named"),
        (CLEAN.encode("gbk"), "not UTF-8"),
        ("x\n" + "1\n" * 500_001, "too large"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data)


@pytest.mark.parametrize(("cell", "cause"), [('"1,234"', "decimal or a thousands"), ("12a", "not a number")])
def test_a_doubtful_number_is_named_with_its_column_and_row(tmp_path, cell, cause):
    with pytest.raises(AnalysisError, match=f"'score', row 4: .*{cause}"):
        cells.numbers(read(tmp_path, f"id,score\nP1,NA\n\nP2,{cell}\n"), "score")


@each_shared("tables/**/*.?sv")
def test_real_tables_load_whole(path):
    table = read_table(path)
    assert len(table) == len(path.read_text().strip().splitlines()) - 1
    if "age" in table:
        assert np.nanmax(cells.ages(table, "age")) == 89
