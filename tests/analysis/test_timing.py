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
