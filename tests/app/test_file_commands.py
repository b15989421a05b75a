import csv
import json

import numpy as np
import pytest

from tests.commands import output, refusal, result, start
from tests.shared import DATA, needs_shared
from tests.traces import TRAILS

CLEAN, SHEET = TRAILS / "clean.csv", TRAILS / "clean.sheet.json"
NO_PRESSURE = TRAILS.parent / "cases" / "no-pressure-column.csv"


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def told(*arguments):
    """What a command that goes well says on standard error."""
    process = start(*arguments)
    _, errors = process.communicate()
    assert process.returncode == 0, errors
    return errors


@pytest.fixture
def restarting(tmp_path):
    """The clean trail from a touch screen whose clock starts again halfway."""
    table = np.loadtxt(CLEAN, delimiter=",", skiprows=1)
    table = table[table[:, 3] > 0, :3]
    table[1500:, 0] -= table[1500, 0]
    np.savetxt(path := tmp_path / "touch.csv", table, "%.4f", ",", header="seconds,x_mm,y_mm", comments="")
    return path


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


def test_the_clock_starts_at_the_signal():
    time_s, pressure = np.loadtxt(CLEAN, delimiter=",", skiprows=1, usecols=(0, 3)).T
    wait_s = time_s[pressure > 0][0] - time_s[0]
    score = result("score", CLEAN, "--sheet", SHEET, "--signal", time_s[0])
    assert score["completion_s"] == pytest.approx(34.53 + wait_s)


@pytest.mark.parametrize("signal", ["nan", "inf", "-1", "500"])
def test_a_signal_outside_the_trace_is_refused(signal):
    assert "is not a time within" in refusal("score", CLEAN, "--sheet", SHEET, "--signal", signal)


def test_only_score_takes_positions_on_the_page_for_millimetres():
    assert "read as millimetres" in told("score", NO_PRESSURE, "--sheet", "classic-A")
    assert "its unit of length" in refusal("features", NO_PRESSURE, "--sheet", "classic-A")


def test_positions_off_the_page_are_not_taken_for_millimetres(tmp_path):
    (path := tmp_path / "pixels.csv").write_text("x,y,seconds\n20,30,0\n640,30,0.01\n")
    assert "its unit of length" in refusal("score", path, "--sheet", "classic-A")


def test_a_file_without_pressure_has_all_other_features():
    (row,) = rows(output("features", NO_PRESSURE, "--counts-per-mm", 1))
    assert row["samples"] == "200"
    assert [row[f"pressure_{name}"] for name in ("mean", "min", "max")] == [""] * 3
    assert float(row["preparation_s"]) == pytest.approx(1, abs=0.01)
    assert float(row["speed_mean_mm_s"]) == pytest.approx(np.hypot(20, 10), rel=0.05)


def test_a_clock_that_was_set_back_needs_review(restarting):
    printed = rows(output("features", CLEAN, restarting, "--sheet", SHEET, "--template", CLEAN))
    assert [list(row.items())[-1] for row in printed] == [("needs_review", "0"), ("needs_review", "1")]


def test_features_without_a_sheet_tell_of_a_clock_that_was_set_back(restarting):
    assert "touch.csv: its clock was set back once" in told("features", restarting)


def test_one_bad_file_prints_nothing_and_is_named(tmp_path):
    (bad := tmp_path / "bad.json").write_text(SHEET.read_text().replace('"order": 2', '"order": 1'))
    assert "absent.csv" in refusal("features", CLEAN, tmp_path / "absent.csv")
    assert "bad.json is not a valid sheet (the targets' `order`" in refusal("score", CLEAN, "--sheet", bad)
    assert "shape-A" in refusal("score", CLEAN, "--sheet", "shape-C")
    assert "bad.json: It has no report descriptor" in refusal("decode", bad)


def test_devices_lists_the_tablet(tablet):
    assert output("devices").splitlines()[0] == f"{tablet.source}\tStand-in tablet\tready"


def test_sheets_are_a_cover_and_four_a4_pages_and_overwrite_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    output("sheets", "--out", path := tmp_path / "sheets.pdf")
    assert path.read_bytes().count(b"/MediaBox [0 0 595.000000 842.000000]") == 5
    assert "already exists" in refusal("sheets", "--out", path)
