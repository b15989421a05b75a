from itertools import combinations, pairwise, permutations

import numpy as np
import pytest

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.alignment import TapFinder, fit_alignment, place_sheet
from trailpen.analysis.trail.catalogue import (
    FORMS,
    TESTS,
    all_names,
    built_in_sheet,
    built_in_sheets,
    sheet_names,
)
from trailpen.analysis.trail.forms import new_form, route_length_mm
from trailpen.analysis.trail.sheet import Shapes
from trailpen.analysis.trail.teaching import placed, planned_targets, taught_sheet

MARKS = np.array(built_in_sheet("shape-A").marks_mm)


def on_tablet(points_mm, degrees):
    turned = points_mm @ [1, 1j] * np.exp(1j * np.radians(degrees)) + 40 + 15j
    return np.column_stack([turned.real / 345, turned.imag / 216])


@pytest.mark.parametrize(
    ("name", "route", "twins"), list(zip(sheet_names("shape"), (8, 25, 8, 25), (0, 0, 7, 24), strict=True))
)
def test_sheets_follow_the_shape_trail_rules(name, route, twins):
    sheet = built_in_sheet(name)
    shapes = ["circle", "square"]
    assert [(t.label, t.shape) for t in sheet.route] == [(str(n), shapes[n % 2]) for n in range(1, route + 1)]
    assert [(t.label, t.shape) for t in sheet.distractors] == [
        (str(n), shapes[1 - n % 2]) for n in range(2, twins + 2)
    ]
    assert np.array_equal(sheet.marks_mm, MARKS)


def test_the_classic_sheets_count_up_and_alternate_with_letters():
    labels = ["".join(t.label for t in sheet.route) for sheet in built_in_sheets("classic")]
    assert labels[0] == "12345678"
    assert labels[1] == "".join(map(str, range(1, 26)))
    assert labels[2:] == ["1A2B3C4D", "1A2B3C4D5E6F7G8H9I10J11K12L13"]


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("form", range(2, FORMS + 1))
def test_an_alternate_form_has_the_same_targets_elsewhere_on_a_route_as_long(test, form):
    for first, other in zip(built_in_sheets(test)[1::2], built_in_sheets(test, form)[1::2], strict=True):
        assert [(t.label, t.shape, t.order) for t in other.targets] == [
            (t.label, t.shape, t.order) for t in first.targets
        ]
        assert other.fingerprint != first.fingerprint
        assert route_length_mm(other) == pytest.approx(route_length_mm(first), rel=0.03)


@pytest.mark.parametrize("name", ["shape-B", "classic-B", "shape-A-practice"])
def test_the_generator_is_seeded_and_its_forms_are_sound(name):
    first = built_in_sheet(name)
    form = new_form(first, "new", seed=99)
    assert form == new_form(first, "new", seed=99)
    assert route_length_mm(form) == pytest.approx(route_length_mm(first), rel=0.03)
    assert_clear(form)


@pytest.mark.parametrize("name", all_names())
def test_a_route_crosses_neither_itself_nor_another_target(name):
    assert_clear(built_in_sheet(name))


def assert_clear(sheet):
    shapes = Shapes(sheet.route + sheet.distractors)
    assert min(abs(a - b) for a, b in combinations(shapes.points, 2)) > 2 * 6 * 2**0.5
    strokes = list(pairwise(shapes.centres_mm[: len(sheet.route)] @ [1, 1j]))

    def straddles(first, second):
        return np.prod([((end - first[0]) / (first[1] - first[0])).imag for end in second]) < -1e-9

    assert not any(straddles(a, b) and straddles(b, a) for a, b in combinations(strokes, 2))
    for at, (start, end) in enumerate(strokes):
        points = np.linspace(start, end, 200)
        gaps = shapes.gaps_mm(points[:, None])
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


def test_two_taps_find_a_new_sheet_and_catch_a_scaled_one():
    aligned, two = fit_alignment(on_tablet(MARKS, 90), MARKS), MARKS[[0, 2]]
    moved = place_sheet(aligned, on_tablet(two + 7, 94), two)
    np.testing.assert_allclose(moved.apply(on_tablet(MARKS + 7, 94)), MARKS, atol=1e-9)
    with pytest.raises(AnalysisError, match="94% of its size"):
        place_sheet(aligned, on_tablet(two * 0.94, 90), two)


@pytest.mark.parametrize("name", ["shape-B", "classic-B", "shape-A-practice"])
def test_teaching_asks_for_the_targets_of_the_test_and_aligns_on_them(name):
    sheet = built_in_sheet(name)
    planned = planned_targets(sheet.test, sheet.part, len(sheet.route))
    targets = [
        placed(p, t.x_mm, t.y_mm) for p, t in zip(planned, sheet.route + sheet.distractors, strict=True)
    ]
    taught = taught_sheet("ours", sheet.test, sheet.role, targets)
    assert (taught.fingerprint, taught.role, taught.marks_mm) == (sheet.fingerprint, sheet.role, ())
    assert len({anchor.target for anchor in taught.anchors}) == 4
    first, second = taught.quick_anchors
    assert np.hypot(first.x_mm - second.x_mm, first.y_mm - second.y_mm) > 100


def test_a_taught_form_that_lay_off_the_page_keeps_its_distances_and_overlaps_are_refused():
    planned = planned_targets("classic", "A", 4)
    spots = [(-20, 10), (240, 10), (240, 150), (30, 150)]
    sheet = taught_sheet("wide", "classic", "a", [placed(p, *s) for p, s in zip(planned, spots, strict=True)])
    np.testing.assert_allclose(np.diff(Shapes(sheet.route).centres_mm, axis=0), np.diff(spots, axis=0))
    with pytest.raises(AnalysisError, match="1 and 2 overlap"):
        taught_sheet("tight", "classic", "a", [placed(p, 50, 50 + at) for at, p in enumerate(planned)])
