"""Whether a drawing belongs to its sheet, and where that lay."""

import numpy as np
import pytest

from tests.traces import TRAILS, joining, scripted
from trailpen.analysis.trail.catalogue import all_names, built_in_sheet
from trailpen.analysis.trail.fit import recognise
from trailpen.analysis.trail.score import Conduct
from trailpen.analysis.trail.scoring import Scorer, score_trace
from trailpen.analysis.trail.sheet import Shapes
from trailpen.app.files.traces import read_trace


@pytest.mark.parametrize("sheet", ["shape-A", "shape-B", "classic-B"])
@pytest.mark.parametrize("seed", range(8))
def test_a_scribble_or_the_wrong_sheet_is_not_taken_for_a_moved_one(seed, sheet):
    corners = map(tuple, np.random.default_rng(seed).uniform(20, (190, 250), (60, 2)))
    for trace in (scripted(*corners), read_trace(sorted(TRAILS.glob("*.csv"))[seed])):
        found = score_trace(trace, built_in_sheet(sheet)).score
        assert (found.completed, found.sheet_moved, found.follows_sheet) == (False, False, False)


def test_the_sheet_that_was_really_drawn_on_is_named():
    other = built_in_sheet("shape-A-form3")
    scorer = Scorer(joining(other, range(1, 26), 0), built_in_sheet("shape-A"), Conduct())
    assert not scorer.likeliest.follows_sheet
    assert recognise(scorer.tapped.places, map(built_in_sheet, all_names())) == other.name


def test_a_sheet_that_slips_midway_is_scored_where_it_lay_before_and_after():
    sheet = built_in_sheet("shape-B")
    points = Shapes(sheet.route).points
    points[11:] = points[11:] * np.exp(0.03j) + 14 - 9j
    steps = [step for point in points for step in ((point.real, point.imag), ("rest", 0.5))]
    found = score_trace(scripted(*steps), sheet).score
    assert (found.completed, found.mistakes, found.sheet_moved) == (True, (), True)


def test_a_small_slip_midway_leaves_the_earlier_ink_where_it_was():
    sheet = built_in_sheet("shape-A")
    spots = [(t.x_mm + 9 * (n >= 10), t.y_mm + 7 * (n >= 10)) for n, t in enumerate(sheet.route)]
    trace = scripted(*(step for spot in spots for step in (spot, ("rest", 0.4))))
    scored = score_trace(trace, sheet)
    assert (scored.score.completed, scored.score.sheet_moved) == (True, True)
    ends = [(target.x_mm, target.y_mm) for target in (sheet.route[0], sheet.route[-1])]
    np.testing.assert_allclose(scored.trace.xy_mm[[0, -1]], ends, atol=0.5)


@pytest.mark.parametrize("short_mm", [6, 9, 12])
@pytest.mark.parametrize("name", ["classic-A", "shape-A", "shape-A-practice"])
def test_stopping_short_of_every_target_is_a_habit_and_no_move(name, short_mm):
    sheet = built_in_sheet(name)
    route = Shapes(sheet.route).points
    legs = np.diff(route)
    points = [route[0], *(route[1:] - short_mm * legs / np.abs(legs))]
    steps = [step for point in points for step in ((point.real, point.imag), ("rest", 0.5))]
    found = score_trace(scripted(*steps), sheet).score
    assert (found.completed, found.mistakes, found.sheet_moved) == (True, (), False)
