from itertools import combinations, pairwise, permutations

import numpy as np
import pytest

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.alignment import TapFinder, fit_alignment
from trailpen.analysis.trail.sheet import SHAPE_TRAIL, Shapes, built_in_sheet

MARKS = np.array(built_in_sheet("shape-A").marks_mm)


def on_tablet(points_mm, degrees):
    turned = points_mm @ [1, 1j] * np.exp(1j * np.radians(degrees)) + 40 + 15j
    return np.column_stack([turned.real / 345, turned.imag / 216])


@pytest.mark.parametrize(
    ("name", "route", "twins"), list(zip(SHAPE_TRAIL, (8, 25, 8, 25), (0, 0, 7, 24), strict=True))
)
def test_sheets_follow_the_shape_trail_rules(name, route, twins):
    sheet = built_in_sheet(name)
    shapes = ["circle", "square"]
    assert [(t.label, t.shape) for t in sheet.route] == [(str(n), shapes[n % 2]) for n in range(1, route + 1)]
    assert [(t.label, t.shape) for t in sheet.distractors] == [
        (str(n), shapes[1 - n % 2]) for n in range(2, twins + 2)
    ]
    assert np.array_equal(sheet.marks_mm, MARKS)


@pytest.mark.parametrize("name", SHAPE_TRAIL)
def test_a_route_crosses_neither_itself_nor_another_target(name):
    sheet = built_in_sheet(name)
    shapes = Shapes(sheet.route + sheet.distractors)
    strokes = list(pairwise(shapes.centres_mm[: len(sheet.route)] @ [1, 1j]))

    def straddles(first, second):
        return np.prod([((end - first[0]) / (first[1] - first[0])).imag for end in second]) < -1e-9

    assert not any(straddles(a, b) and straddles(b, a) for a, b in combinations(strokes, 2))
    for at, (start, end) in enumerate(strokes):
        points = np.linspace(start, end, 200)
        gaps = shapes.gaps_mm(np.column_stack([points.real, points.imag])[:, None])
        assert np.delete(gaps, [at, at + 1], axis=1).min() > 3


@pytest.mark.parametrize("degrees", [0, 3, 90, 180, 270, 37])
def test_taps_map_an_oblong_tablet_to_millimetres_in_any_rotation(degrees):
    points = np.array([[0, 0], [105, 148.5], [210, 297]])
    alignment = fit_alignment(on_tablet(MARKS, degrees), MARKS)
    np.testing.assert_allclose(alignment.apply(on_tablet(points, degrees)), points, atol=1e-9)


def test_every_wrong_order_and_a_stray_tap_are_refused():
    wrong = [MARKS[list(order)] for order in permutations(range(4))][1:]
    for taps in [*wrong, MARKS + np.array([[0, 0], [0, 0], [6, 0], [0, 0]]), MARKS * [1, 0]]:
        with pytest.raises(AnalysisError, match="do not match"):
            fit_alignment(on_tablet(taps, 90), MARKS)


def test_a_tap_is_its_median_and_bounces_and_grazes_are_not_taps():
    x = np.array([0.1, 0.1, 0.3, 0, 0.1, 0.1, 0.1, 0, 0.5, 0, 0.9, 0.9, 0.9, 0])
    finder = TapFinder()
    finder.feed(np.column_stack([x, x]), x > 0)
    assert np.array(finder.taps).tolist() == [[0.1, 0.1], [0.9, 0.9]]
