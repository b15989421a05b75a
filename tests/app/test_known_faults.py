"""Failures that users of other pen software have reported, each named by its report.

Those that need the window are in tests/gui/test_pens.py.
"""

import math
import struct
import threading
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import result, start
from tests.recording import SHEET, recorder_of, start_recording, stored
from tests.tablet import DESCRIPTOR, report
from trailpen.analysis.trail.alignment import Alignment, fit_alignment
from trailpen.analysis.trail.clock import strokes
from trailpen.analysis.trail.features import trace_features
from trailpen.app.operations.scores import score_block
from trailpen.app.recording.check import examine
from trailpen.app.recording.pens import ON_PAGE, Pen
from trailpen.app.recording.tracing import Tracer, timing_of_samples
from trailpen.app.study.blocks import Setup
from trailpen.app.study.tablets import remembered
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.reports import Identity, Recording
from trailpen.drivers.source import open_hid, open_replay

#: The stand-in tablet's pen, followed by a 16-bit clock and Wacom's 16-bit report counter.
CLOCKED = DESCRIPTOR[:-2] + bytes.fromhex("0956 27ffff0000 8102 060dff 0a2002 8102 c0 c0")
NO_TIP = DESCRIPTOR.replace(b"\x09\x42", b"\x09\x44")


def raw(flags, x, y, pressure, *counters):
    return struct.pack(f"<BBHHH{len(counters)}H", 10, flags, x, y, pressure, *(n % 65536 for n in counters))


def decoded(reports, descriptor=DESCRIPTOR, times_s=None):
    decoder = HidDecoder(Identity("pen", 1, 2, descriptor))
    times_s = np.arange(len(reports)) / 200 if times_s is None else times_s
    return decoder.feed(list(zip(times_s, reports, strict=True))), Setup(
        "hid", decoder.device, Alignment.scaling(320, 220)
    )


def traced(*arguments):
    samples, setup = decoded(*arguments)
    return Tracer(setup).feed(samples)


def test_opentabletdriver_655_no_position_is_taken_from_an_out_of_range_report():
    trace = traced([raw(3, 9000, 9000, 99)] * 2 + [raw(1, 0, 0, 99), raw(0, 0, 0, 0), raw(0, 500, 500, 0)])
    assert np.isnan(trace.xy_mm[:, 0]).tolist() == [False, False, True, True, True]
    assert trace.down.tolist() == [True, True, False, False, False]


def test_opentabletdriver_433_and_456_a_battery_report_does_not_move_the_pen():
    trace = traced([raw(3, 9000, 9000, 99), b"\x13" + raw(3, 100, 100, 99)[1:], raw(3, 9000, 9000, 99)])
    assert (len(trace), np.ptp(trace.xy_mm, axis=0).tolist()) == (2, [0, 0])


@pytest.mark.parametrize("descriptor", [DESCRIPTOR, NO_TIP], ids=["with a switch", "without"])
def test_opentabletdriver_1428_pressure_that_flickers_in_hover_is_no_contact(descriptor):
    trace = traced([raw(2, 9, 9, pressure) for pressure in (0, 12, 0, 40)] + [raw(3, 9, 9, 900)], descriptor)
    assert trace.down.tolist() == [False] * 4 + [True]


def test_digimend_41_and_input_wacom_62_a_worn_nib_is_found_and_a_threshold_mends_it(study, tablet):
    process = start("check", "--study", study.access.folder, "--source", tablet.source, "--set-threshold")
    for pressures in ([0.08] * 100, np.linspace(0.2, 0.9, 100)):
        process.stderr.readline()
        tablet.send([report(50 + at / 5, 50, pressure) for at, pressure in enumerate(pressures)])
    assert '"worn_nib": true' in process.communicate()[0]
    samples, setup = decoded([report(50, 50, 0.08), report(50, 50, 0.3)])
    source = open_hid(tablet.path)
    source.close()
    threshold = remembered(study, source.device)[1]
    assert threshold == pytest.approx(0.1, abs=0.002)
    assert Tracer(replace(setup, threshold=threshold)).feed(samples).down.tolist() == [False, True]


def test_input_wacom_281_a_pen_that_stays_down_is_warned_of_and_its_flags_are_kept():
    pressures = [900] * 100 + [0] * 101 + [900] * 100
    samples, setup = decoded([raw(3, 20 * at + 1, 9, pressure) for at, pressure in enumerate(pressures)])
    found = examine(samples[:0], samples, setup, SHEET)
    assert (found.timing.longest_stuck_s, found.ok) == (0.5, False)
    assert (samples["flags"] == 3).all()


@pytest.mark.parametrize("descriptor", [DESCRIPTOR, CLOCKED], ids=["by the jump", "by the counter"])
def test_hidapi_787_and_371_reports_that_vanish_are_counted(descriptor):
    kept = np.r_[:200, 230:400]
    samples, setup = decoded(
        [raw(3, 40 * n + 1, 9, 900, 50 * n, 65400 + n) for n in kept], descriptor, kept / 200
    )
    timing = timing_of_samples(samples, setup)
    assert (timing.gaps, timing.lost_samples, timing.rate_hz) == (1, 30, 200)


def test_infinipaint_96_samples_with_equal_times_are_all_kept_in_order():
    trace = traced([raw(3, 40 * n + 1, 9, 900) for n in range(400)], DESCRIPTOR, np.arange(400) // 4 / 50)
    assert (np.diff(trace.xy_mm[:, 0]) > 0).sum() == 399
    assert math.isfinite(trace_features(trace).measures["jerk_mean_mm_s3"])


def test_microsoft_ui_xaml_3606_both_clocks_are_kept_and_the_computers_times_the_test():
    fast_ticks = np.arange(2001) * 55  # 10% fast, and wrapping round once
    samples, setup = decoded([raw(3, 9 + n, 9, 900, tick, n) for n, tick in enumerate(fast_ticks)], CLOCKED)
    trace = Tracer(setup).feed(samples)
    assert samples["scan_time"].tolist() == (fast_ticks % 65536).tolist()
    assert trace.ticks.tolist() == fast_ticks.tolist()
    assert trace_features(trace).measures["execution_s"] == 10
    assert np.ptp(strokes(trace)[0].time_s) == pytest.approx(10)


def test_xf86_input_wacom_21_a_circle_stays_round_on_an_oblong_tablet():
    marks = np.array(SHEET.marks_mm)
    taps = traced([report(*mark, 0.5) for mark in marks]).xy_mm / (320, 220)
    circle = 105 + 148j + 60 * np.exp(1j * np.linspace(0, 6.28, 100))
    samples, setup = decoded([report(point.real, point.imag, 0.5) for point in circle])
    trace = Tracer(replace(setup, alignment=fit_alignment(taps, marks))).feed(samples)
    assert np.abs(trace.points - (105 + 148j)) == pytest.approx(60, abs=0.02)


def test_openhandwrite_229_a_long_recording_is_saved_as_it_goes(study):
    count, reached = 150_000, threading.Event()
    reports = [(n / 200, raw(3, 100 + n % 1000, 100, 900)) for n in range(count)]
    source = open_replay(
        Recording(Identity("pen", 1, 2, DESCRIPTOR), reports), lambda: 0.01 if reached.is_set() else 1e9
    )
    recorder = recorder_of(study, Pen(source, Setup("replay", source.device, ON_PAGE)))
    while recorder.samples < 100_000:
        assert not recorder.wait(0.01)
    reached.set()
    while (block := stored(study)[0]).samples < 100_000:
        assert not recorder.wait(0.05)
    assert block.status == "recording"
    reached.clear()
    assert recorder.wait(60)
    assert stored(study)[1]["x"].tolist() == [100 + n % 1000 for n in range(count)]


def test_hidapi_756_and_node_hid_559_unplugging_during_a_read_keeps_the_block(study, tablet):
    process = start_recording(study, tablet.source)
    tablet.send([report(n, 50, 0.5) for n in range(100)])
    tablet.unplug()
    _, errors = process.communicate()
    block, samples = stored(study)
    assert (process.returncode, block.status, len(samples), errors.count("unplugged")) == (
        2,
        "interrupted",
        100,
        1,
    )
    assert (score_block(study, block).stop_reason, block.setup.device.name) == (
        "equipment",
        "Stand-in tablet",
    )
    assert block.timing.rate_hz > 50
    assert result("verify", "--study", study.access.folder)["ok"]
