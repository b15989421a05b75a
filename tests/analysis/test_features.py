import math
from dataclasses import replace

import numpy as np
import pytest

from tests.traces import ZIGZAG, scripted, trace_of
from trailpen.analysis.trail.features import block_features
from trailpen.analysis.trail.jerk import mean_jerk_mm_s3
from trailpen.analysis.trail.score import Conduct
from trailpen.analysis.trail.scoring import score_trace
from trailpen.analysis.trail.template import (
    clean_in_time,
    distances_between,
    figure_of,
    medoid,
    template_features,
)


def line(y_mm):
    return figure_of(scripted((0, y_mm), (2000, y_mm)))


def test_times_split_the_clock_into_pen_up_and_pen_down():
    trace = scripted(1, ("lift", 2), 2, ("lift", 0.5), 3, 4, 5, 6, ("rest", 1), ("lift", 1))
    score = score_trace(trace, ZIGZAG, Conduct(signal_s=1.01)).score
    measures = block_features(trace, score).measures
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
    measures = block_features(trace).measures
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("samples", [0, 1, 50])
def test_a_pen_that_never_touched_has_missing_features_not_zeros(samples):
    trace = trace_of(range(samples), np.zeros((samples, 2)), 0)
    for score in (None, score_trace(trace, ZIGZAG).score):
        features = block_features(trace, score)
        assert features.figure is None
        assert all(map(math.isnan, features.measures.values()))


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
    np.testing.assert_allclose(figure.key_points_mm[:, 0], np.arange(25, 2000, 50), atol=1.5)
    np.testing.assert_allclose(figure.weights, 1 / 40)


def test_a_parallel_line_is_as_far_as_its_offset_at_each_key_point():
    found = template_features(line(3), line(0).key_points_mm)
    assert found == pytest.approx(
        {"vq_dtw": 120, "vq_dtw_weighted": 3, "vq_euclidean": 120, "vq_euclidean_weighted": 3}
    )


def test_dtw_forgives_a_lag_that_euclidean_distance_does_not():
    figure = line(0)
    lagging = replace(figure, key_points_mm=figure.key_points_mm[[0, *range(39)]])
    found = template_features(lagging, figure.key_points_mm)
    assert (found["vq_dtw"], found["vq_euclidean"]) == pytest.approx((50, 39 * 50), rel=0.02)


def test_points_from_a_later_pass_leave_their_cluster():
    path = np.array([[x, 0.0] for x in (0, 1, 2, 10, 11, 12, 20, 21, 22, 5)])
    points, weights = clean_in_time(path, np.array([7, 7, 7, 3, 3, 3, 5, 5, 5, 7]), count=3)
    assert points[:, 0].tolist() == [1, 11, 21]
    assert weights.tolist() == [0.3, 0.3, 0.3]


def test_a_pen_that_never_moves_still_has_40_key_points():
    figure = figure_of(scripted((5, 5), ("rest", 2)))
    assert figure.key_points_mm.tolist() == [[5, 5]] * 40
    assert figure.weights.sum() == pytest.approx(1)


def test_the_medoid_is_the_trace_nearest_to_all_others():
    assert medoid(distances_between([line(y) for y in (0, 30, 2, 3, 1)])) == 2
