import json
import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shared import DATA, each_shared, needs_shared
from tests.traces import (
    CASES,
    IN_THE_WAY,
    TRAILS,
    TWIN,
    ZIGZAG,
    in_a_row,
    joining,
    judge_invented,
    scripted,
    trace_of,
)
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Conduct
from trailpen.analysis.trail.scoring import score_trace
from trailpen.analysis.trail.sheet import Shapes
from trailpen.analysis.trail.trace import Trace
from trailpen.app.files.sheets import find_sheet
from trailpen.app.files.traces import read_trace
from trailpen.drivers.simulation.drawing import draw
from trailpen.drivers.simulation.person import PROFILES, invent_person

EXPECTED = json.loads((TRAILS / "expected.json").read_text())


def load(name, folder=TRAILS):
    return read_trace(folder / f"{name}.csv"), find_sheet(str(folder / f"{name}.sheet.json"))


def score_case(name, **conduct):
    sheet = built_in_sheet(f"classic-{name[0]}")
    return score_trace(read_trace(CASES / f"{name}.csv"), sheet, Conduct(**conduct)).score


def score(*steps, **conduct):
    return score_trace(scripted(*steps), ZIGZAG, Conduct(**conduct)).score


@pytest.mark.parametrize("name", EXPECTED)
def test_invented_recordings_score_as_constructed(name):
    found = score_trace(*load(name)).score.summary()
    assert {key: found[key] for key in EXPECTED[name]} == pytest.approx(EXPECTED[name], abs=0.25)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "A-leap": {"completed": False, "completion_s": None, "left_out": 21, "targets_reached": 4},
        "B-six-left-out": {"completed": False, "left_out": 6},
        "B-dots-only": {"completed": False, "targets_reached": 1},
        "B-sent-back-twice": {"completed": True, "errors": 2, "left_out": 0},
        "A-stray-dot-first": {"completion_s": 45.9, "pen_lifts": 0},
        "A-taps-while-searching": {"completed": True, "errors": 0},
        "A-overshoot-through-wrong": {"completed": True, "errors": 1},
        "A-turn-7mm-short": {"completed": True, "errors": 0, "near_misses": 1},
        "B-stops-at-rims": {"completed": True, "sheet_moved": False},
        "A-rings-each-number": {"completed": True, "errors": 0, "sheet_moved": False},
        "A-light-pressure": {"completed": True, "pen_lifts": 0},
        "B-pen-raised-63s": {"completed": True, "pen_lifts": 1, "prompts_due": 1},
    }.items(),
)
def test_peoples_manners_are_scored_as_an_examiner_would_and_without_doubt(name, expected):
    found = score_case(name).summary()
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.05)
    assert (found["follows_sheet"], found["needs_review"]) == (True, [])


def test_pauses_that_all_but_touch_wrong_targets_are_no_errors_but_each_is_named_for_review():
    found = score_case("A-pauses-beside-wrong")
    assert found.mistakes == ()
    assert {d.question.target.label: d.other.errors for d in found.doubts} == {"19": 1, "24": 1, "25": 1}


def test_pointing_before_the_signal_is_no_part_of_the_test():
    """The file's pen comes within 2 mm of the last circle at 55.88 s."""
    found = score_case("A-examiner-points", signal_s=15.76)
    assert found.completion_s == pytest.approx(55.88 - 15.76, abs=0.02)
    assert (found.mistakes, found.pen_lifts, found.doubts) == ((), 0, ())


def test_pointing_with_no_signal_leaves_the_start_in_doubt():
    """The pen first touches 1 at 0.4 s, and lands there for good at 14.76 s."""
    found = score_case("A-examiner-points")
    (doubt,) = found.doubts
    assert (doubt.question.code, found.start_s) == ("start", 14.76)
    assert doubt.other.completion_s == pytest.approx(55.88 - 0.4, abs=0.02)


@each_shared("trails-real/*.csv")
def test_real_runs_have_the_labelled_errors_on_a_still_sheet(path):
    least, most = json.loads((path.parent / "expected.json").read_text())[path.stem]["errors"]
    found = score_trace(*load(path.stem, path.parent)).score
    assert least <= len(found.mistakes) <= most
    assert (found.sheet_moved, found.follows_sheet) == (False, True)


@needs_shared
def test_few_clean_real_runs_are_flagged():
    folder = DATA / "trails-real"
    labels = json.loads((folder / "expected.json").read_text())
    clean = [name for name, label in labels.items() if label["errors"] == [0, 0]]
    assert np.mean([bool(score_trace(*load(name, folder)).score.doubts) for name in clean]) <= 0.2


@pytest.mark.parametrize(("moved", "share"), [(False, 0.98), (True, 0.95)])
def test_invented_people_are_right_in_every_count_and_hardly_ever_wrong_in_silence(moved, share):
    verdicts = Counter(judge_invented(seed, moved) for seed in range(70_000, 70_600))
    assert verdicts["right"] >= share * 600
    assert verdicts["silently wrong"] <= (1 - share) / 4 * 600


@pytest.mark.parametrize("hertz", [4, 6, 9])
@pytest.mark.parametrize("name", ["clean", "passes_through_twins", "errors"])
def test_tremor_of_3_mm_invents_no_error(name, hertz):
    trace, sheet = load(name)
    shaky = trace.at(trace.points + 3 * np.exp(2j * np.pi * hertz * trace.time_s))
    assert len(score_trace(shaky, sheet).score.mistakes) == EXPECTED[name]["errors"]


@pytest.mark.parametrize("row", [0, 150, 350, 420])
@pytest.mark.parametrize("spot", [(5, 290), (40, 90), TWIN])
def test_one_faint_stray_sample_changes_nothing(row, spot):
    """Before the start, within a line, in the middle of a lift, and later in it."""
    trace = scripted(1, ("lift", 1), 2, ("rest", 1), ("lift", 2), 3, 4, 5, 6)[1:]
    expected = score_trace(trace, ZIGZAG).score.counts
    trace.xy_mm[row], trace.pressure[row], trace.down[row] = spot, 0.03, True
    assert score_trace(trace, ZIGZAG).score.counts == expected


@pytest.mark.parametrize(
    ("steps", "completed", "doubts"),
    [
        pytest.param([1, 2, 4, 5, 6], True, ["left_out"], id="one left out"),
        pytest.param([1, 2, 3, 4, 6], True, ["left_out"], id="the last but one left out"),
        pytest.param([1, 4, 5, 6], False, [], id="two left out"),
        pytest.param([1, 2, ("fly", 3), 4, 5, 6], True, ["line_missing"], id="one line"),
        pytest.param([1, ("fly", 2), 3, ("fly", 4), 5, 6], True, ["line_missing"], id="two lines"),
        pytest.param([1, 2, (85, 70), ("lift", 1), 3, 4, 5, 6], True, [], id="a lift on the way"),
        pytest.param([1, 2, ("fly", 3), ("rest", 0.2), ("fly", 2), 3, 4, 5, 6], True, [], id="a dot ahead"),
    ],
)
def test_a_test_is_completed_with_little_missing_and_then_needs_review(steps, completed, doubts):
    found = score(1, ("rest", 0.2), *steps[1:], ("rest", 0.3))
    assert (found.completed, found.needs_review) == (completed, doubts)


def test_after_a_left_out_target_those_that_the_line_runs_straight_through_are_reached():
    steps = (20, 50), (45, 50), (70, 90), (95, 50), (145, 50), ("rest", 0.3), (195, 50), ("rest", 0.3)
    found = score_trace(scripted(*steps), in_a_row(8)).score
    assert (found.completed, found.left_out, len(found.mistakes)) == (True, 1, 1)


def test_doubling_back_to_a_target_that_was_only_crossed_is_a_doubt():
    spots = [(20 + 25 * place, 50) for place in (0, 1, 3, 2, 3, 4)]
    found = score_trace(
        scripted(*(step for spot in spots for step in (spot, ("rest", 0.4)))), in_a_row(5)
    ).score
    assert (found.mistakes, [doubt.other.errors for doubt in found.doubts]) == ((), [1])


def test_a_wrong_line_to_the_last_target_does_not_reach_it():
    found = score(1, 2, 6, ("rest", 1))
    assert (found.counts.targets_reached, found.left_out, len(found.mistakes)) == (2, 0, 1)


def test_a_gap_in_the_samples_that_breaks_the_route_is_a_doubt_and_not_just_the_persons_fault():
    whole = joining(ZIGZAG, range(1, 7))
    found = score_trace(whole[(whole.time_s <= 2.5) | (whole.time_s >= 5.5)], ZIGZAG).score
    (doubt,) = [doubt for doubt in found.doubts if doubt.question.code == "samples_lost"]
    assert (doubt.other.errors, doubt.other.completion_s) == (0, pytest.approx(7.43, abs=0.02))


def test_a_clock_that_runs_on_in_the_middle_of_a_line_gives_no_silent_time():
    trace = scripted(1, 2, 3, 4, 5, 6)
    trace.time_s[250:] += 600
    assert score_trace(trace, ZIGZAG).score.needs_review == ["clock_lost_time"]


def test_one_sample_that_leaps_onto_a_wrong_target_is_no_error():
    trace = scripted(1, 2, 3, 4, 5, 6)[::4]
    trace.xy_mm[30] = TWIN
    assert score_trace(trace, ZIGZAG).score.mistakes == ()


def test_three_lines_not_drawn_are_too_many():
    dots = [step for target in (2, 3, 4) for step in (("fly", target), ("rest", 0.3))]
    assert not score(1, ("rest", 0.2), *dots, 5, 6).completed


def test_the_examiners_key_with_no_error_near_it_is_a_reason_for_review():
    (doubt,) = score(1, 2, 3, 4, 5, 6, signal_s=0, pointed_out_s=(2.5,)).doubts
    assert (doubt.question.code, doubt.question.time_s, doubt.other.errors) == ("pointed_out", 2.5, 1)
    assert score(1, 2, TWIN, 2, 3, 4, 5, 6, signal_s=0, pointed_out_s=(2.5,)).doubts == ()


def test_a_clock_that_stands_while_the_pen_is_lifted_gives_no_silent_time():
    trace = scripted(1, 2, 3, ("fly", (90, 110)), ("lift", 5), 4, 5, 6)
    drawn = trace[trace.down]
    found = score_trace(trace_of(np.arange(len(drawn)) / 100, drawn.xy_mm, 0.5), ZIGZAG).score
    assert "clock_lost_time" in found.needs_review
    assert found.time_in_doubt


def test_a_pen_that_is_lost_for_good_is_timed_by_the_examiners_keys():
    conduct = Conduct(0, pointed_out_s=(9.0,), finished_s=20.0, unseen_s=((2.5, math.inf),))
    found = score_trace(scripted(1, 2, 3, 4)[:251], ZIGZAG, conduct, end_s=20.0).score
    assert vars(found.counts) == {
        "completion_s": 20, "targets_reached": 6, "errors": 1, "pen_lifts": None, "prompts_due": None
    }  # fmt: skip
    assert (found.hand_timed, found.doubts) == (True, ())


def test_a_key_after_the_loss_of_the_pen_is_a_new_error_and_the_targets_reached_are_unknown():
    conduct = Conduct(0, pointed_out_s=(2.3, 5.0), unseen_s=((4.0, math.inf),))
    found = score_trace(scripted(1, 2, TWIN, 2, 3), ZIGZAG, conduct, end_s=20.0).score.summary()
    assert [found[key] for key in ("errors", "targets_reached", "sequencing_errors")] == [2, None, None]


def test_a_short_line_that_is_put_down_with_no_signal_never_becomes_the_test():
    found = score(1, 2, 3, ("lift", 20), signal_s=math.inf, limit_s=15)
    assert (found.start_s, found.timed_out) == (None, False)


def test_someone_sent_back_from_the_last_target_who_never_goes_runs_out_of_time():
    found = score(1, 2, 3, 4, 6, ("lift", 40), signal_s=0, limit_s=30, pointed_out_s=(4.5,))
    assert (found.timed_out, found.counts.targets_reached, found.doubts) == (True, 4, ())


def test_a_key_that_stops_the_clock_impossibly_soon_gives_no_time():
    conduct = Conduct(0, finished_s=0.8, unseen_s=((0, math.inf),))
    found = score_trace(Trace.empty(), ZIGZAG, conduct, end_s=0.8).score
    assert (found.completed, found.needs_review) == (False, ["finish"])


@settings(max_examples=100)
@given(
    st.lists(
        st.sampled_from([*range(1, 7), TWIN, (90, 150), ("rest", 0.3), ("lift", 0.3), ("fly", 1), ("fly", 4)])
    ),
    st.sampled_from([None, 0.5, 3.0]),
    st.sampled_from([(), ((2.0, 4.0),), ((2.0, math.inf),)]),
)
def test_any_drawing_reaches_its_targets_in_order_and_every_doubt_changes_something(
    steps, signal_s, unseen_s
):
    found = score(1, *steps, signal_s=signal_s, unseen_s=unseen_s)
    times_s = [reach.time_s for reach in found.reached]
    assert times_s == sorted(times_s)
    for doubt in found.doubts:
        assert doubt.question.code == "off_sheet" or not doubt.other or found.counts.differences(doubt.other)


def test_a_pen_that_comes_back_is_followed_again_and_stops_the_clock_itself():
    whole = joining(ZIGZAG, range(1, 7))
    seen = whole[(whole.time_s <= 2.5) | (whole.time_s >= 5.5)]
    found = score_trace(seen, ZIGZAG, Conduct(0, unseen_s=((2.5, 5.5),))).score
    assert found.completion_s == pytest.approx(7.5 - 8 / math.hypot(100, 40), abs=0.02)
    assert (found.mistakes, found.left_out, found.hand_timed, found.doubts) == ((), 0, False, ())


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
        pytest.param([1, 2, 4, 2, 3, 4, 5, 6], ["set-shifting"], id="left out, and sent back"),
        pytest.param([1, 2, 4, 5, 2, 3, 4, 5, 6], ["set-shifting"], id="left out, and made good later"),
        pytest.param([1, 2, 3, 4, 6, 4, 5, 6], ["set-shifting"], id="sent back from the last target"),
        pytest.param([1, 2, (55, 90), 4, 5, 6], [], id="a near miss by 9 mm"),
        pytest.param([1, 2, (57, 90), 4, 5, 6], ["skip"], id="too far for a near miss"),
        pytest.param([1, 2, (186, 96), 2, 3, 4, 5, 6], ["set-shifting"], id="turning just beyond one"),
        pytest.param([1, 2, (173, 84), ("rest", 1), 3, 4, 5, 6], [], id="pausing beside one"),
        pytest.param([1, 2, ("fly", TWIN), ("rest", 0.2), ("fly", 2), 3, 4, 5, 6], [], id="a dot"),
        pytest.param([1, 2, 3, 4, 5, (140, 206)], [], id="a near miss at the end"),
    ],
)
def test_errors_follow_the_rules(steps, kinds):
    found = score(*steps)
    assert found.completed
    assert [mistake.kind for mistake in found.mistakes] == kinds


def test_crossing_the_last_but_one_on_the_way_to_a_wrong_last_target_does_not_end_the_test():
    sheet = in_a_row(6)
    steps = (20, 50), (45, 50), (70, 50), ("rest", 1), (95, 90), (112, 60), (145, 50), ("rest", 1)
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


@pytest.mark.parametrize(
    "places",
    [
        pytest.param(range(1, 26, 2), id="only the numbers"),
        pytest.param([place + 2 * (place % 2 == 0) for place in range(1, 24)], id="one letter ahead"),
    ],
)
def test_a_real_failure_in_classic_b_is_an_attempt_on_a_still_sheet(places):
    sheet = built_in_sheet("classic-B")
    found = score_trace(joining(sheet, places), sheet).score
    assert (found.follows_sheet, found.sheet_moved, found.completed) == (True, False, False)
    assert found.mistakes


@pytest.mark.parametrize(("seconds", "lifts"), [(0.09, 0), (0.1, 1), (3, 1)])
def test_a_lift_lasts_100_ms(seconds, lifts):
    assert score(1, 2, ("lift", seconds), 3, 4, 5, 6, ("lift", 1), ("rest", 1)).pen_lifts == lifts


def test_a_prompt_is_due_once_for_each_target():
    assert score(1, ("rest", 70), 2, ("rest", 28), 3, ("lift", 31)).counts.prompts_due == 2


def test_the_clock_starts_with_the_signal_or_when_the_pen_sets_off_before_it():
    steps = 1, ("lift", 1), ("rest", 1), 2, 3, 4, 5, 6
    on_time, early = score(*steps, signal_s=1.5), score(*steps, signal_s=4)
    assert (on_time.start_s, on_time.early_start, on_time.pen_lifts) == (1.5, False, 0)
    assert (early.start_s, early.early_start) == (pytest.approx(2, abs=0.1), True)
    assert score(1, ("rest", 40), signal_s=math.inf).summary()["prompts_due"] == 0


def test_a_line_that_only_showed_the_way_does_not_start_the_clock():
    found = score(1, 2, 3, ("fly", 1), ("rest", 2), 2, 3, 4, 5, 6, signal_s=4.5)
    assert (found.start_s, found.early_start, found.mistakes, found.pen_lifts) == (4.5, False, (), 0)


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
