import csv
import json
import math
import signal
import threading
import time

import numpy as np
import pytest

from tests.commands import refusal, result, start
from tests.recording import SHEET, record, recorder_of, start_recording, stored
from tests.shared import DATA, needs_shared
from tests.tablet import report
from tests.traces import TRAILS
from trailpen.app.errors import StudyError
from trailpen.app.operations.scores import score_block
from trailpen.app.recording.pens import open_pen
from trailpen.app.study import blocks
from trailpen.app.study.participants import find_participant, list_participants
from trailpen.app.study.settings import Settings


@needs_shared
def test_every_pen_report_of_a_real_wacom_recording_is_stored(study):
    path = DATA / "hid" / "streams" / "wacom_pth660_pen_three_vertical_strokes.hid"
    assert result(*record(study, f"replay:{path}", "--speed", 50))["scored"] is False
    rows = csv.DictReader(path.with_suffix(".csv").read_text().splitlines())
    expected = [(float(row["t"]), int(row["x"]), int(row["y"]), int(row["pressure"])) for row in rows]
    assert stored(study)[1][["time_s", "x", "y", "pressure"]].tolist() == expected


@pytest.mark.parametrize("name", ["errors", "unfinished", "sheet_slipped"])
def test_a_replayed_trace_scores_as_constructed(study, name):
    source, sheet = f"replay:{TRAILS / name}.csv", TRAILS / f"{name}.sheet.json"
    found = result(*record(study, source, "--speed", 1000, "--consent", sheet=sheet))
    expected = json.loads((TRAILS / "expected.json").read_text())[name]
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.25)
    assert find_participant(study, "P1").research_consent


@needs_shared
@pytest.mark.parametrize("name", ["p1-04A", "p1-17B", "p1-20A"])
def test_a_real_run_is_recorded_with_the_score_of_its_file(study, name):
    run, sheet = (DATA / "trails-real" / f"{name}.{ending}" for ending in ("csv", "sheet.json"))
    study.change_settings(Settings.of("classic"))
    expected = result("score", run, "--sheet", sheet)
    del expected["file"]
    found = result(*record(study, f"replay:{run}", "--speed", 30, sheet=sheet))
    assert {key: found[key] for key in expected} == expected


def test_the_last_line_is_recorded_to_its_end(study):
    recorder = recorder_of(study, open_pen("simulate:mci", SHEET, speed=lambda: 20))
    assert recorder.wait(30)
    trace, last = score_block(study, stored(study)[0]).trace, SHEET.route[-1]
    assert math.dist(trace.xy_mm[trace.down][-1], (last.x_mm, last.y_mm)) < 4


def test_recording_ends_with_the_time(study):
    found = result(*record(study, "simulate:ad", "--seconds", 0.5))
    assert (found["status"], found["completed"]) == ("stopped", False)
    assert 50 <= found["samples"] < 100


def test_kill_9_loses_at_most_a_quarter_second_and_the_study_reopens(study, tablet):
    study.close()
    process = start_recording(study, tablet.source)
    sent_s = tablet.send([report(n / 10, 50, 0.5) for n in range(300)], period_s=0.005)
    process.kill()
    killed_s = time.perf_counter()
    process.communicate()  # returns only once the reader process has gone too
    found = result("verify", "--study", study.access.folder)
    (block,) = found["blocks"]
    assert (found["ok"], block["participant"], block["status"]) == (True, "P1", "interrupted")
    assert block["samples"] >= sum(time_s < killed_s - 0.25 for time_s in sent_s)


def test_a_second_program_neither_records_nor_interrupts_and_ctrl_c_stops(study, tablet):
    process = start_recording(study, tablet.source)
    assert "Another program is recording" in refusal(*record(study, "simulate:mci"))
    assert [block["status"] for block in result("verify", "--study", study.access.folder)["blocks"]] == [
        "recording"
    ]
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate()[0])["status"] == "stopped"


def test_ctrl_c_waits_until_the_block_is_on_disk(study):
    process = start_recording(study, "simulate:ad")
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    found = json.loads(process.communicate()[0])
    assert (found["status"], found["samples"]) == ("stopped", len(stored(study)[1]))


def test_a_path_or_an_id_that_the_system_refuses_gets_a_message(study):
    assert "File name too long" in refusal(*record(study, f"replay:{'s' * 300}.csv"))
    assert "not text" in refusal("register", "--study", study.access.folder, "--participant", "a\udcff")


def test_a_tablet_aligned_once_is_scored_in_millimetres_from_then_on(study, tablet):
    process = start("align", "--study", study.access.folder, "--source", tablet.source)
    for name, mark in zip("abcd", SHEET.marks_mm, strict=True):
        assert f"cross {name}" in process.stderr.readline()
        tablet.tap(*mark)
    assert json.loads(process.communicate()[0]) == {"aligned": "Stand-in tablet"}
    process = start_recording(study, tablet.source)
    tablet.draw(SHEET.route)
    found = json.loads(process.communicate()[0])
    assert (found["status"], found["targets_reached"], found["sheet_moved"]) == ("completed", 8, False)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("hid:/dev/no-such-tablet", "No tablet is connected at /dev/no-such-tablet"),
        ("replay:absent.hid", "absent.hid cannot be read"),
        (f"replay:{__file__}", "not a trace file"),
        ("simulate:robot", "healthy, mci, ad"),
        ("tablet", "not a source"),
    ],
)
def test_a_source_that_cannot_be_opened_leaves_nothing_behind(study, source, cause):
    assert cause in refusal(*record(study, source))
    assert list_participants(study) == []


def test_samples_wait_in_memory_while_the_disk_is_full(study, monkeypatch):
    full, failed, append = threading.Event(), threading.Event(), blocks.append_samples

    def append_unless_full(*arguments):
        append(*arguments)
        if full.is_set():
            failed.set()
            raise StudyError("The disk is full.")

    monkeypatch.setattr(blocks, "append_samples", append_unless_full)
    full.set()
    recorder = recorder_of(study, open_pen("simulate:mci", SHEET, speed=lambda: math.inf))
    assert failed.wait(10)
    assert not recorder.wait(0.3)
    assert "wait in memory" in recorder.fault
    full.clear()
    assert recorder.wait(10)
    block, samples = stored(study)
    assert (recorder.fault, block.status) == (None, "completed")
    np.testing.assert_allclose(samples["time_s"], np.arange(recorder.samples) / 100)
