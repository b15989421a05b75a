import codecs
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shared import each_shared
from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.app.errors import InputError
from trailpen.app.files.encodings import read_table_text
from trailpen.app.files.tables import read_table

CLEAN = "id,name,score\n007,王芳,12.5\n008,Li,1234\n"
WIDE_HEADER = ",".join(f"c{n}" for n in range(2_000)) + "\n"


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


@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "cp1252") for name in ("Zoë Müller", "José", "Müller", "François", "Søren", "Weiß")]
    + [(name, "gbk") for name in ("王芳", "李伟", "杨秀英")]
    + [
        (name, encoding)
        for name in ("Ann", "Zoë Müller", "José", "王芳", "Иван", "ÀÉÎÕÜ", "÷±")
        for encoding in ("utf-8", "utf-8-sig", "utf-16")
    ],
)
def test_a_name_reads_alike_in_each_of_excels_encodings(tmp_path, name, encoding):
    table = read(tmp_path, f"ID,name\r\nP1,{name}\r\n".encode(encoding))
    assert table.to_dict("list") == {"ID": ["P1"], "name": [name]}


@given(cell=st.text(st.characters(codec="utf-8", exclude_characters="\r")), rows=st.sampled_from([1, 500]))
def test_valid_utf8_is_never_read_as_anything_else(tmp_path_factory, cell, rows):
    text = "id,note\n" + f"P1,{cell}\n" * rows
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.encode())
    assert read_table_text(path) == text


def test_short_rows_are_filled_up(tmp_path):
    assert read(tmp_path, "id,name,score\nP1\nP2,Li\n").to_numpy().tolist() == [
        ["P1", "", ""],
        ["P2", "Li", ""],
    ]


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
        (b"id,name\nP1,\x81\n", "not text in UTF-8"),
        ("x\n" + "1\n" * 500_001, "too large"),
        (WIDE_HEADER + "P1\n" * 400_000, "10,000,000 cells, empty ones included"),
        (WIDE_HEADER + "P1\n" * 4_000, "4,000 rows of 2,000 columns, nearly all empty"),
        ("id,note\nP1," + "x" * 100_000 + "\n" + "P2,a\n" * 1_000, "row 2: a cell of 100,000 characters"),
    ],
    ids=range(10),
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
