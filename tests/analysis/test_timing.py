from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.traces import trace_of
from trailpen.analysis.trail.clock import strokes, timing_of
from trailpen.analysis.trail.gaps import LiftFinder, with_lifts
from trailpen.analysis.trail.motion import motion_of
from trailpen.analysis.trail.trace import Trace

TRUE_S = np.arange(600) / 200


def line(time_s=TRUE_S, pressure=0.5):
    """At 80 mm/s, sampled 200 times a second, whatever the stamps say."""
    return trace_of(time_s, np.column_stack([80 * TRUE_S, 0 * TRUE_S]), pressure)


def without(trace, start, stop):
    return trace[np.r_[:start, stop : len(trace)]]


def test_bursts_and_repeated_or_backward_stamps_are_repaired_and_lose_nothing():
    stamps_s = np.ceil(TRUE_S / 0.016) * 0.016
    stamps_s[300] -= 0.03
    timing = timing_of(line(stamps_s))
    assert (timing.gaps, timing.lost_samples, timing.backward_stamps) == (0, 0, 1)
    assert timing.repeated_stamps > 400
    assert timing.rate_hz == pytest.approx(200, rel=0.01)
    assert motion_of(with_lifts(line(stamps_s))).speed_mm_s == pytest.approx(80, rel=0.02)


def test_a_devices_clock_is_used_in_the_computers_seconds_unless_it_is_stuck():
    uneven_s = TRUE_S + 0.002 * np.sin(np.arange(600))
    late = line(np.ceil(uneven_s / 0.016) * 0.016)
    (ticking,) = strokes(replace(late, ticks=uneven_s * 10_030))
    assert np.ptp(ticking.time_s - uneven_s) < 3e-4
    (stuck,) = strokes(replace(late, ticks=0 * uneven_s))
    assert np.diff(stuck.time_s) == pytest.approx(0.005, rel=0.03)


def test_a_stroke_that_goes_on_as_hard_has_lost_samples_and_was_not_lifted():
    trace = with_lifts(without(line(), 200, 260))
    timing = timing_of(trace)
    assert trace.down.all()
    assert (timing.gaps, timing.lost_samples, timing.longest_gap_s) == (1, 60, 0.305)


def test_a_pen_that_lightens_before_a_silence_was_lifted():
    pressure = np.interp(np.arange(600), [190, 199, 260, 270], [0.5, 0.05, 0.05, 0.5])
    trace = with_lifts(without(line(pressure=pressure), 200, 260))
    assert np.flatnonzero(~trace.down).tolist() == [200]
    assert timing_of(trace).lost_samples == 0


def test_a_silence_under_a_resting_pen_or_late_samples_are_neither():
    for stamps_s in (TRUE_S + (TRUE_S > 1) * 2, np.where((TRUE_S > 1) & (TRUE_S < 1.3), 1.3, TRUE_S)):
        trace = with_lifts(line(stamps_s))
        assert (trace.down.all(), timing_of(trace).lost_samples) == (True, 0)


@given(st.lists(st.integers(1, 500), unique=True), st.booleans())
def test_lifts_are_found_alike_however_the_samples_are_batched(cuts, any_silence):
    trace = without(without(line(pressure=np.abs(np.sin(TRUE_S * 3)) + 0.01), 400, 425), 200, 260)
    finder = LiftFinder(any_silence)
    pieces = [finder.feed(trace[rows]) for rows in np.split(np.arange(len(trace)), sorted(cuts))]
    whole = LiftFinder(any_silence).feed(trace)
    assert (~whole.down).sum() == 2
    np.testing.assert_array_equal(Trace.joined(pieces).time_s, whole.time_s)


def reaching(rate_hz):
    """Twenty times, the pen speeds up, slows down and rests for 0.4 s. The times, and the places."""
    time_s = np.arange(30 * rate_hz) / rate_hz
    done = np.minimum(time_s % 1.5 / 1.1, 1)
    points = 50 * np.exp(1j * (time_s // 1.5 + 10 * done**3 - 15 * done**4 + 6 * done**5))
    return time_s, np.column_stack([points.real, points.imag]).round(2)


@pytest.mark.parametrize("rate_hz", [30, 133, 250])
@pytest.mark.parametrize("jitter", [0, 0.2])
def test_single_lost_samples_are_counted(rate_hz, jitter):
    rng = np.random.default_rng(0)
    time_s, xy_mm = reaching(rate_hz)
    trace = trace_of(time_s + rng.uniform(-jitter, jitter, len(time_s)) / rate_hz, xy_mm, 0.5)
    kept = rng.random(len(trace)) > 0.1
    assert timing_of(trace[kept]).lost_samples == pytest.approx((~kept).sum(), rel=0.03)


@pytest.mark.parametrize("rate_hz", [30, 60, 100, 250])
@pytest.mark.parametrize(
    "fault", ["jitter", "delay", "timer of 8 ms", "timer of 15.6 ms", "bursts", "stalls"]
)
def test_poor_stamps_are_no_loss(rate_hz, fault):
    rng = np.random.default_rng(0)
    time_s, xy_mm = reaching(rate_hz)
    stamps_s = {
        "jitter": time_s + rng.uniform(-0.5, 0.5, len(time_s)) / rate_hz,
        "delay": time_s + rng.exponential(0.003, len(time_s)),
        "timer of 8 ms": np.ceil(time_s / 0.008) * 0.008,
        "timer of 15.6 ms": np.ceil(time_s / 0.0156) * 0.0156,
        "bursts": np.ceil(time_s / 0.04) * 0.04,
        "stalls": np.where(time_s % 2 > 1.9, np.ceil(time_s / 2) * 2, time_s),
    }[fault]
    assert timing_of(trace_of(stamps_s, xy_mm, 0.5)).lost_samples == 0


@pytest.mark.parametrize("rate_hz", [30, 133, 250])
@pytest.mark.parametrize("counts_per_mm", [4, 100])
def test_a_tablet_that_reports_changes_only_loses_nothing(rate_hz, counts_per_mm):
    time_s, xy_mm = reaching(rate_hz)
    xy_mm = np.rint(xy_mm * counts_per_mm) / counts_per_mm
    has_changed = np.append(True, np.diff(xy_mm, axis=0).any(axis=1))
    assert timing_of(trace_of(time_s, xy_mm, 0.5)[has_changed]).lost_samples == 0
