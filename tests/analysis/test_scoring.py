import json
import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traces import (
    IN_THE_WAY,
    TRAILS,
    TWIN,
    ZIGZAG,
    in_a_row,
    invented,
    scores_right,
    scripted,
    trace_of,
)
from trailpen.analysis.trail.catalogue import all_names, built_in_sheet
from trailpen.analysis.trail.doubt import Doubt
from trailpen.analysis.trail.score import Conduct
from trailpen.analysis.trail.scorer import Scorer
from trailpen.analysis.trail.scoring import recognise, score_trace
from trailpen.analysis.trail.sheet import Shapes
from trailpen.app.files.sheets import find_sheet
from trailpen.app.files.traces import read_trace
from trailpen.drivers.simulation.drawing import draw
from trailpen.drivers.simulation.person import PROFILES, invent_person

EXPECTED = json.loads((TRAILS / "expected.json").read_text())


def load(name):
    return read_trace(TRAILS / f"{name}.csv"), find_sheet(str(TRAILS / f"{name}.sheet.json"))


def score(*steps, **conduct):
    return score_trace(scripted(*steps), ZIGZAG, Conduct(**conduct)).score


@pytest.mark.parametrize("name", EXPECTED)
def test_invented_recordings_score_as_constructed(name):
    found = score_trace(*load(name)).score.summary()
    assert {key: found[key] for key in EXPECTED[name]} == pytest.approx(EXPECTED[name], abs=0.25)


@settings(max_examples=25)
@given(st.sampled_from([name for name in EXPECTED if "sheet" not in name]), st.integers(0, 1000))
def test_live_scoring_agrees_with_the_stored_trace_however_it_is_cut(name, seed):
    trace, sheet = load(name)
    scorer = Scorer(sheet)
    for rows in np.split(np.arange(len(trace)), np.sort(np.random.default_rng(seed).choice(len(trace), 300))):
        scorer.feed(trace[rows])
    scorer.finish()
    assert scorer.score(Conduct()) == score_trace(trace, sheet).score


def test_the_clock_stops_2_mm_short_of_the_last_shape():
    last_stroke_mm = math.hypot(100, 40)
    assert score(1, 2, 3, 4, 5, 6).completion_s == pytest.approx(5 - 8 / last_stroke_mm, abs=0.01)


@pytest.mark.parametrize(
    ("steps", "kinds"),
    [
        pytest.param([1, 2, 3, 4, 5, 6], [], id="passing through a twin"),
        pytest.param([1, IN_THE_WAY, ("rest", 0.5), 2, 3, 4, 5, 6], ["set-shifting"], id="stopping on it"),
        pytest.param([1, 2, TWIN, 2, 3, 4, 5, 6], ["set-shifting"], id="turning on one without a pause"),
        pytest.param([1, 2, 5, 2, 3, 4, 5, 6], ["sequencing"], id="right shape, wrong number"),
        pytest.param([1, 2, TWIN, 6, 2, 3, 4, 5, 6], ["set-shifting"], id="one excursion"),
        pytest.param([1, 2, TWIN, 2, TWIN, 2, 3, 4, 5, 6], ["set-shifting"] * 2, id="two excursions"),
        pytest.param([1, 2, 3, 1, 3, 4, 5, 6], [], id="going back"),
        pytest.param([1, 2, 4, 5, 6], ["skip"], id="a skip"),
        pytest.param([1, 4, 5, 6], ["skip"], id="a leap"),
        pytest.param([1, 2, (51, 90), 4, 5, 6], [], id="a near miss"),
        pytest.param([1, 2, (54, 90), 4, 5, 6], ["skip"], id="too far for a near miss"),
        pytest.param([1, 2, 3, 4, 5, (140, 206)], [], id="a near miss at the end"),
    ],
)
def test_errors_follow_the_rules(steps, kinds):
    found = score(*steps)
    assert found.completed
    assert [mistake.kind for mistake in found.mistakes] == kinds


def test_crossing_the_last_but_one_on_the_way_to_a_wrong_last_target_does_not_end_the_test():
    sheet = in_a_row(6)
    steps = (20, 50), (45, 50), (70, 50), ("rest", 1), (95, 90), (107, 57), (145, 50), ("rest", 1)
    mended = (70, 90), (70, 50), ("rest", 1), (95, 50), ("rest", 1), (120, 50), ("rest", 1), (145, 50)
    corrected, left = (score_trace(scripted(*steps, *more), sheet).score for more in (mended, ()))
    assert (corrected.completion_s > 14, [m.kind for m in corrected.mistakes]) == (True, ["sequencing"])
    assert (left.completed, [m.kind for m in left.mistakes]) == (True, ["skip"])


def test_a_searching_pen_that_crosses_three_later_targets_has_not_leapt_to_them():
    found = score_trace(scripted((20, 50), (60, 90), (82, 57), (158, 57), (100, 90)), in_a_row(8)).score
    assert (len(found.reached), found.mistakes) == (1, ())


def test_slowing_to_a_crawl_beside_the_due_target_is_a_near_miss():
    phase = np.linspace(0, 1, 40, endpoint=False)
    eased = 10 * phase**3 - 15 * phase**4 + 6 * phase**5
    points = np.concatenate(
        [a + (b - a) * eased for a, b in pairwise([20 + 50j, 45 + 60j, 70 + 50j, 95 + 50j])]
    )
    trace = trace_of(np.arange(120) / 100, np.column_stack([points.real, points.imag]), 0.5)
    found = score_trace(trace, in_a_row(4)).score
    assert (found.completed, found.mistakes, found.reached[1].how) == (True, (), "near miss")


def test_joining_only_the_numbers_of_classic_b_gets_nowhere_and_is_no_moved_sheet():
    sheet = built_in_sheet("classic-B")
    trace = scripted(*(step for t in sheet.route[::2] for step in ((t.x_mm, t.y_mm), ("rest", 0.5))))
    found = score_trace(trace, sheet).score
    assert (found.follows_sheet, found.mistakes[0].kind, len(found.reached) < 5) == (
        True,
        "set-shifting",
        True,
    )
    assert doubted_share(trace, sheet) == 0


@pytest.mark.parametrize(("seconds", "lifts"), [(0.09, 0), (0.1, 1), (3, 1)])
def test_a_lift_lasts_100_ms(seconds, lifts):
    assert score(1, 2, ("lift", seconds), 3, 4, 5, 6, ("lift", 1), ("rest", 1)).pen_lifts == lifts


def test_a_prompt_is_due_once_for_each_target():
    assert score(1, ("rest", 70), 2, ("rest", 28), 3, ("lift", 31)).counts.prompts_due == 2


def test_the_clock_starts_with_the_signal_or_when_the_pen_sets_off_before_it():
    steps = 1, ("lift", 1), ("rest", 1), 2, 3, 4, 5, 6
    on_time, early = score(*steps, signal_s=1.5), score(*steps, signal_s=4)
    assert (on_time.start_s, on_time.early_start, on_time.pen_lifts) == (1.5, False, 0)
    assert (early.start_s, early.early_start) == (pytest.approx(2.12, abs=0.02), True)
    assert score(1, ("rest", 40), signal_s=math.inf).summary()["prompts_due"] == 0


@pytest.mark.parametrize("sheet", ["shape-A", "shape-B", "classic-B"])
@pytest.mark.parametrize("seed", range(8))
def test_a_scribble_or_the_wrong_sheet_is_not_taken_for_a_moved_one(seed, sheet):
    corners = map(tuple, np.random.default_rng(seed).uniform(20, (190, 250), (60, 2)))
    for trace in (scripted(*corners), load(list(EXPECTED)[seed])[0]):
        found = score_trace(trace, built_in_sheet(sheet)).score
        assert (found.completed, found.sheet_moved, found.follows_sheet) == (False, False, False)


def test_simulated_errors_and_lifts_are_found():
    rng, sheet = np.random.default_rng(7), built_in_sheet("shape-B")
    for profile in list(PROFILES) * 8:
        drawn = draw(
            invent_person(profile, rng),
            *(Shapes(t).centres_mm for t in (sheet.route, sheet.distractors)),
            rng,
        )
        found = score_trace(trace_of(drawn.time_s, drawn.xy_mm, drawn.pressure), sheet).score
        assert (found.completed, len(found.mistakes), found.pen_lifts) == (True, drawn.errors, drawn.lifts)


@pytest.mark.parametrize(("moved", "share"), [(False, 0.98), (True, 0.95)])
def test_an_independent_simulators_mixed_recordings_are_right_in_every_count(moved, share):
    right = [scores_right(seed, moved) for seed in range(7000, 7200)]
    assert np.mean(right) >= share


def test_the_sheet_that_was_really_drawn_on_is_named():
    other = built_in_sheet("shape-A-form3")
    scored = score_trace(scripted(*((t.x_mm, t.y_mm) for t in other.route)), built_in_sheet("shape-A"))
    assert not scored.score.follows_sheet
    assert recognise(scored, map(built_in_sheet, all_names())) == other.name


def test_a_sheet_that_slips_midway_is_scored_where_it_lay_before_and_after():
    sheet = built_in_sheet("shape-B")
    points = Shapes(sheet.route).points
    points[11:] = points[11:] * np.exp(0.03j) + 14 - 9j
    steps = [step for point in points for step in ((point.real, point.imag), ("rest", 0.5))]
    found = score_trace(scripted(*steps), sheet).score
    assert (found.completed, found.mistakes, found.sheet_moved) == (True, (), True)


def test_the_time_limit_cuts_the_block_off():
    found = score(1, 2, 3, ("rest", 9), TWIN, 3, 4, 5, 6, limit_s=10)
    assert (found.timed_out, found.completion_s, len(found.reached), found.mistakes) == (True, None, 3, ())
    assert found.elapsed_s == pytest.approx(10)


def test_the_examiner_can_move_the_due_target_on():
    found = score(1, 2, ("rest", 2), 4, 5, 6, signal_s=0, moved_on_s=(2.0,))
    assert (found.completed, found.mistakes, found.reached[2].how) == (True, (), "moved on")


@pytest.mark.parametrize(("keys_s", "self_corrected"), [((), True), ((2.5,), False), ((4.8,), True)])
def test_an_error_is_self_corrected_if_the_pen_went_back_before_the_key(keys_s, self_corrected):
    steps = 1, 2, TWIN, ("rest", 1), 2, ("rest", 1), 3, 4, 5, 6
    (mistake,) = score(*steps, signal_s=0, pointed_out_s=keys_s).mistakes
    assert mistake.self_corrected == self_corrected


def test_each_target_has_its_time_and_the_first_minute_its_count():
    found = score(1, 2, ("rest", 20), 3, 4, ("rest", 40), 5, 6).summary()
    assert found["target_times_s"] == pytest.approx([0, 1, 21, 1, 41, 1], abs=0.1)
    assert found["first_minute_targets"] == 4
    assert score(1, 2, 3).first_minute_targets is None


def doubted_share(trace, sheet):
    scorer, doubt, doubts = Scorer(sheet), Doubt(sheet), []
    for rows in np.array_split(np.arange(len(trace)), 100):
        scorer.feed(trace[rows])
        doubt.update(scorer.halts, scorer.score(Conduct()))
        doubts.append(doubt.seems_moved)
    return np.mean(doubts)


def test_a_moved_sheet_is_doubted_while_drawing_and_one_in_place_hardly_ever():
    in_place, moved = ([doubted_share(*invented(seed, m)[:2]) for seed in range(20)] for m in (False, True))
    assert np.mean(in_place) < 0.05
    assert np.median(moved) > 0.85


def test_a_small_slip_midway_leaves_the_earlier_ink_where_it_was():
    sheet = built_in_sheet("shape-A")
    spots = [(t.x_mm + 9 * (n >= 10), t.y_mm + 7 * (n >= 10)) for n, t in enumerate(sheet.route)]
    trace = scripted(*(step for spot in spots for step in (spot, ("rest", 0.4))))
    scored = score_trace(trace, sheet)
    assert (scored.score.completed, scored.score.sheet_moved) == (True, True)
    ends = [(target.x_mm, target.y_mm) for target in (sheet.route[0], sheet.route[-1])]
    np.testing.assert_allclose(scored.trace.xy_mm[[0, -1]], ends, atol=0.5)
