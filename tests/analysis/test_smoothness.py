import math
from dataclasses import replace

import numpy as np
import pytest

from tests.traces import trace_of
from trailpen.analysis.trail.clock import strokes
from trailpen.analysis.trail.smoothness import mean_jerk_mm_s3, tremor_power_mm2

RADIUS_MM, TURN_RAD_S = 30, math.pi
TREMOR_MM, TREMOR_HZ = 0.5, 7

each_rate = pytest.mark.parametrize("rate_hz", [30, 60, 133, 250])
each_clock = pytest.mark.parametrize("clock", ["true", "jittered", "coarse timer", "device"])
each_loss = pytest.mark.parametrize("run", [1, 3, 8], ids=["single", "runs of 3", "runs of 8"])


def circling(rate_hz, clock, tremor_mm=0.0):
    """Half a minute of circles, to a hundredth of a millimetre."""
    true_s = np.arange(30 * rate_hz) / rate_hz
    points = RADIUS_MM * np.exp(1j * TURN_RAD_S * true_s) + tremor_mm * np.sin(math.tau * TREMOR_HZ * true_s)
    stamps_s = true_s
    if clock == "jittered":
        stamps_s = true_s + np.random.default_rng(1).uniform(-0.3, 0.3, len(true_s)) / rate_hz
    elif clock != "true":
        stamps_s = np.ceil(true_s / 0.0156) * 0.0156
    trace = trace_of(stamps_s, np.column_stack([points.real, points.imag]).round(2), 0.5)
    return replace(trace, ticks=np.rint(true_s * 10_000)) if clock == "device" else trace


def a_tenth_lost(trace, run):
    run_of = np.arange(len(trace)) // run
    lost = np.random.default_rng(2).choice(run_of[-1], run_of[-1] // 10, replace=False)
    return trace[~np.isin(run_of, lost)]


@each_rate
@each_clock
def test_the_jerk_of_a_circle_is_its_radius_times_the_cube_of_its_turning_speed(rate_hz, clock):
    jerk = mean_jerk_mm_s3(strokes(circling(rate_hz, clock)))
    assert jerk == pytest.approx(RADIUS_MM * TURN_RAD_S**3, rel=0.05)


@each_rate
@each_clock
@each_loss
def test_jerk_holds_when_a_tenth_of_the_samples_is_lost(rate_hz, clock, run):
    jerk = mean_jerk_mm_s3(strokes(a_tenth_lost(circling(rate_hz, clock), run)))
    assert jerk == pytest.approx(RADIUS_MM * TURN_RAD_S**3, rel=0.1)


@each_rate
@each_clock
@each_loss
def test_tremor_holds_when_a_tenth_of_the_samples_is_lost(rate_hz, clock, run):
    power = tremor_power_mm2(strokes(a_tenth_lost(circling(rate_hz, clock, TREMOR_MM), run)))
    # Straight lines between samples, lost or not, keep this share of a sine's power.
    kept = np.sinc(TREMOR_HZ / rate_hz) ** 4
    assert power == pytest.approx(kept * TREMOR_MM**2 / 2, rel=0.1)


@each_rate
@each_clock
def test_lost_samples_make_no_tremor(rate_hz, clock):
    whole = circling(rate_hz, clock)
    power = tremor_power_mm2(strokes(a_tenth_lost(whole, 1)))
    assert power == pytest.approx(tremor_power_mm2(strokes(whole)), rel=0.1)


def test_true_stamps_are_believed_on_a_device_that_samples_unevenly():
    time_s = np.random.default_rng(3).uniform(0.003, 0.013, 2000).cumsum()
    points = RADIUS_MM * np.exp(1j * TURN_RAD_S * time_s)
    trace = trace_of(time_s, np.column_stack([points.real, points.imag]), 0.5)
    assert mean_jerk_mm_s3(strokes(trace)) == pytest.approx(RADIUS_MM * TURN_RAD_S**3, rel=0.1)
