import csv
import json

import pytest

from tests.commands import output, refusal
from tests.shared import DATA, needs_shared
from tests.traces import TRAILS

CLEAN, SHEET = TRAILS / "clean.csv", TRAILS / "clean.sheet.json"


def rows(text):
    return list(csv.DictReader(text.splitlines()))


@needs_shared
def test_decode_prints_all_37034_real_reports():
    paths = sorted(DATA.glob("hid/streams/*.hid"))
    columns = ("index", "x", "y", "pressure", "tip", "in_range")
    expected = [
        {"file": str(path)} | {name: row[name] for name in columns}
        for path in paths
        for row in rows(path.with_suffix(".csv").read_text())
    ]
    assert len(expected) == 37_034
    assert rows(output("decode", *paths)) == expected


def test_score_prints_a_line_for_each_trace():
    lines = [json.loads(line) for line in output("score", CLEAN, CLEAN, "--sheet", SHEET).splitlines()]
    assert [(line["file"], line["completion_s"]) for line in lines] == [(str(CLEAN), 34.53)] * 2


def test_a_trace_is_at_no_distance_from_itself():
    (row,) = rows(output("features", CLEAN, "--sheet", SHEET, "--template", CLEAN))
    assert int(row["samples"]) == len(CLEAN.read_text().splitlines()) - 1
    assert float(row["execution_s"]) + float(row["preparation_s"]) == pytest.approx(34.53)
    assert [row[name] for name in row if name.startswith("vq_")] == ["0"] * 4


def test_one_bad_file_prints_nothing_and_is_named(tmp_path):
    (bad := tmp_path / "bad.json").write_text(SHEET.read_text().replace('"order": 2', '"order": 1'))
    assert "absent.csv" in refusal("features", CLEAN, tmp_path / "absent.csv")
    assert "bad.json is not a valid sheet (the targets' `order`" in refusal("score", CLEAN, "--sheet", bad)
    assert "shape-A" in refusal("score", CLEAN, "--sheet", "shape-C")
    assert "bad.json: It has no report descriptor" in refusal("decode", bad)


def test_devices_lists_the_tablet(tablet):
    assert output("devices").splitlines()[0] == f"{tablet.source}\tStand-in tablet\tready"


def test_sheets_are_four_a4_pages_and_overwrite_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    output("sheets", "--out", path := tmp_path / "sheets.pdf")
    assert path.read_bytes().count(b"/MediaBox [0 0 595.000000 842.000000]") == 4
    assert "already exists" in refusal("sheets", "--out", path)
