import math
from dataclasses import replace

import numpy as np
import pytest

from tests.benchmarks.timing import simulated_trace
from tests.traces import PLACES, ZIGZAG, in_a_row, scripted, trace_of
from trailpen.analysis.trail.features import block_features, trace_features
from trailpen.analysis.trail.motion import motion_of
from trailpen.analysis.trail.score import Conduct
from trailpen.analysis.trail.scoring import score_trace
from trailpen.analysis.trail.template import (
    Medoids,
    clean_in_time,
    template_features,
)


def line(y_mm, recipe="stable"):
    time_s = np.arange(2001) / 100
    return trace_features(
        trace_of(time_s, np.column_stack([100 * time_s, 0 * time_s + y_mm]), 0.5), recipe
    ).figure


def measured(trace):
    return block_features(trace, score_trace(trace, ZIGZAG).score, ZIGZAG).measures


def mean_jerk_mm_s3(trace):
    return trace_features(trace).measures["jerk_mean_mm_s3"]


def test_times_split_the_clock_into_pen_up_and_pen_down():
    trace = scripted(1, ("lift", 2), 2, ("lift", 0.5), 3, 4, 5, 6, ("rest", 1), ("lift", 1))
    score = score_trace(trace, ZIGZAG, Conduct(signal_s=1.01)).score
    measures = block_features(trace, score, ZIGZAG).measures
    assert measures["preparation_s"] == pytest.approx(1 + 0.5)
    assert measures["execution_s"] == pytest.approx(measures["completion_s"] - 1.5)


def test_without_a_sheet_the_block_runs_from_first_to_last_contact():
    trace = trace_of(range(7), np.zeros((7, 2)), [0, 0.2, 0.9, 0, 0, 0.4, 0])
    expected = {
        "preparation_s": 2,
        "execution_s": 2,
        "pressure_mean": 0.5,
        "pressure_min": 0.2,
        "pressure_max": 0.9,
    }
    measures = trace_features(trace).measures
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("samples", [0, 1, 50])
def test_a_pen_that_never_touched_has_missing_features_not_zeros(samples):
    trace = trace_of(range(samples), np.zeros((samples, 2)), 0)
    for features in (trace_features(trace), block_features(trace, score_trace(trace, ZIGZAG).score, ZIGZAG)):
        assert features.figure is None
        known = {name for name, value in features.measures.items() if not math.isnan(value)}
        assert known <= {"errors", "pen_lifts", "prompts_due"}


@pytest.mark.parametrize("rate_hz", [100, 133, 200])
@pytest.mark.parametrize("turns_hz", [1, 2])
def test_jerk_on_a_circle_survives_noise_steps_and_bursts(rate_hz, turns_hz):
    time_s, omega = np.arange(6 * rate_hz) / rate_hz, 2 * math.pi * turns_hz
    xy_mm = 20 * np.column_stack([np.cos(omega * time_s), np.sin(omega * time_s)])
    xy_mm = (xy_mm + np.random.default_rng(0).normal(0, 0.02, xy_mm.shape)).round(2)
    jerk = mean_jerk_mm_s3(trace_of(np.ceil(time_s / 0.016) * 0.016, xy_mm, 0.5))
    assert jerk == pytest.approx(20 * omega**3, rel=0.1)


def test_a_jump_between_strokes_is_no_jerk():
    time_s = np.arange(300) / 100
    xy_mm = np.column_stack([50 * time_s, 40.0 * (time_s > 1.5)])
    assert mean_jerk_mm_s3(trace_of(time_s, xy_mm, abs(time_s - 1.5) > 0.1)) == pytest.approx(0, abs=1e-3)


def test_key_points_of_a_steady_line_are_evenly_spaced_and_weighted():
    figure = line(0)
    np.testing.assert_allclose(figure.key_points_mm[1:-1, 0], np.arange(75, 1950, 50), atol=1.5)
    np.testing.assert_allclose(figure.weights, 1 / 40, rtol=0.02)


def test_a_parallel_line_is_as_far_as_its_offset_at_each_key_point():
    found = template_features(line(3), line(0).key_points_mm)
    assert found == pytest.approx(
        {"vq_dtw": 120, "vq_dtw_weighted": 3, "vq_euclidean": 120, "vq_euclidean_weighted": 3}
    )


def test_dtw_forgives_a_lag_that_euclidean_distance_does_not():
    figure = line(0)
    lagging = replace(figure, key_points_mm=figure.key_points_mm[[0, *range(39)]])
    found = template_features(lagging, figure.key_points_mm)
    assert (found["vq_dtw"], found["vq_euclidean"]) == pytest.approx((50, 39 * 50), rel=0.05)


def test_points_from_a_later_pass_leave_their_cluster():
    path = np.array([[x, 0.0] for x in (0, 1, 2, 10, 11, 12, 20, 21, 22, 5)])
    points, weights = clean_in_time(path, np.array([7, 7, 7, 3, 3, 3, 5, 5, 5, 7]), count=3)
    assert points[:, 0].tolist() == [1, 11, 21]
    assert weights.tolist() == [0.3, 0.3, 0.3]


def test_a_pen_that_never_moves_still_has_40_key_points():
    figure = trace_features(scripted((5, 5), ("rest", 2))).figure
    np.testing.assert_allclose(figure.key_points_mm, [[5, 5]] * 40)
    assert figure.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("recipe", ["stable", "paper"])
def test_the_medoid_is_the_trace_nearest_to_the_others_that_may_be_chosen(recipe):
    medoids = Medoids([line(y, recipe) for y in (0, 30, 2, 3, 1)], recipe)
    assert (medoids.among(np.arange(5)), medoids.among(np.array([1, 2, 3]))) == (2, 3)


def test_the_papers_template_is_smoothed_and_its_other_traces_are_not():
    """Smoothing by 0.1 s leaves exp(-2 pi^2 0.1^2) of a circle that is drawn once a second."""
    time_s = np.arange(1000) / 100
    trace = trace_of(
        time_s, 50 * np.column_stack([np.cos(2 * np.pi * time_s), np.sin(2 * np.pi * time_s)]), 0.5
    )
    figure = trace_features(trace, "paper").figure
    radii = [np.median(np.hypot(*points.T)) for points in (figure.key_points_mm, figure.template_mm)]
    assert radii == pytest.approx([50, 50 * math.exp(-2 * math.pi**2 * 0.01)], rel=0.02)


def test_stable_template_features_repeat_and_survive_half_the_rate_with_noise():
    rng = np.random.default_rng(0)

    def distances(trace):
        return np.array([*template_features(trace_features(trace).figure, template).values()])

    first, *traces = (simulated_trace(rng, 12_000) for _ in range(41))
    template, moved = trace_features(first).figure.template_mm, []
    for trace in traces:
        coarse = replace(trace[::2], xy_mm=trace.xy_mm[::2] + rng.normal(0, 0.05, (6000, 2)))
        moved.append(abs(distances(coarse) / distances(trace) - 1))
    assert distances(traces[0]).tolist() == distances(traces[0]).tolist()
    assert distances(first).tolist() == [0] * 4
    assert np.median(moved, axis=0).max() <= 0.02
    assert np.percentile(moved, 95, axis=0).max() <= 0.1


@pytest.mark.parametrize("hz", [5, 8, 11])
def test_tremor_power_is_half_the_squared_amplitude_whatever_the_stroke_does(hz):
    time_s = np.arange(1200) / 200
    xy_mm = np.column_stack([40 * time_s + 5 * time_s**2, 0.4 * np.sin(2 * np.pi * hz * time_s)])
    power = trace_features(trace_of(time_s, xy_mm, 0.5)).measures["tremor_power_mm2"]
    assert power == pytest.approx(0.4**2 / 2, rel=0.05)
    assert trace_features(trace_of(time_s, xy_mm * [1, 0], 0.5)).measures["tremor_power_mm2"] < 1e-9


def test_rests_lengthen_dwell_on_a_target_and_hesitation_between_two():
    plain = measured(scripted(1, 2, 3, (90, 110), 4, 5, 6))
    slow = measured(scripted(1, 2, ("rest", 3), 3, ("lift", 1), (90, 110), ("rest", 2), 4, 5, 6))
    added = {name: slow[name] - plain[name] for name in ("dwell_s", "travel_s", "lift_s", "pauses")}
    assert added == pytest.approx({"dwell_s": 4, "travel_s": 2, "lift_s": 1, "pauses": 2}, abs=0.03)
    # Smoothing takes about 0.16 s from each pause that begins and ends as abruptly as these.
    assert (slow["hesitation_s"], slow["pause_s"]) == pytest.approx((2 - 0.16, 5 - 0.32), abs=0.08)
    assert slow["dwell_s"] + slow["travel_s"] == pytest.approx(slow["completion_s"], abs=0.02)


def test_speed_its_peaks_and_the_path_ratio_on_a_row_of_targets():
    sheet, rest = in_a_row(3), ("rest", 0.5)

    def on_row(*steps):
        trace = scripted((20, 50), *steps)
        return block_features(trace, score_trace(trace, sheet).score, sheet).measures

    straight = on_row((45, 50), rest, (70, 50))
    assert (straight["speed_peak_mm_s"], straight["speed_peaks"]) == pytest.approx((25, 1), rel=0.02)
    assert straight["path_ratio"] == pytest.approx(1, abs=0.02)
    # Down 60 mm and up again, then 17 mm to the last target's edge.
    detour = on_row((20, 110), rest, (45, 110), rest, (45, 50), rest, (70, 50))
    assert detour["path_ratio"] == pytest.approx((60 + 25 + 60 + 17) / (26.2 + 18.8), rel=0.03)
    assert detour["speed_peaks"] == 4 / 2


def test_a_silence_before_a_lift_is_a_rest_and_adds_no_ink():
    """The pen rests on 2 unreported from 1 s to 4 s, and then flies to 3."""
    trace = scripted(1, 2, ("rest", 3), ("lift", 0.1), ("fly", 3), 4)
    motion = motion_of(trace[(trace.time_s <= 1) | (trace.time_s > 4)])
    resting = motion.points[(motion.time_s > 1) & (motion.time_s < 4)]
    assert np.abs(resting - complex(*PLACES[2])).max() < 0.01
