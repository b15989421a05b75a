"""Traces whose answers are known by construction."""

from pathlib import Path

import numpy as np
import pytest

from tests.invented.people import invent
from trailpen.analysis.trail.score import SAME_TIME_S, Conduct
from trailpen.analysis.trail.scoring import score_trace
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.analysis.trail.trace import Trace

TRAILS = Path(__file__).parent / "data" / "trails"
CASES = Path(__file__).parent / "data" / "cases"

#: Six targets in a zigzag, a twin off to the side, and another in the way from 1 to 2.
PLACES = {1: (30, 30), 2: (130, 50), 3: (40, 90), 4: (140, 130), 5: (50, 170), 6: (150, 210)}
TWIN, IN_THE_WAY = (180, 90), (80, 40)
ZIGZAG = Sheet(
    name="zigzag",
    test="shape",
    part="B",
    page_mm=(210, 297),
    targets=[
        Target(label=str(n), shape="square" if n % 2 else "circle", x_mm=x, y_mm=y, radius_mm=6, order=n)
        for n, (x, y) in PLACES.items()
    ]
    + [
        Target(label="3", shape="circle", x_mm=TWIN[0], y_mm=TWIN[1], radius_mm=6),
        Target(label="2", shape="square", x_mm=IN_THE_WAY[0], y_mm=IN_THE_WAY[1], radius_mm=6),
    ],
)


def in_a_row(count):
    """Circles 25 mm apart, from (20, 50) to the right."""
    targets = [
        Target(label=str(n + 1), shape="circle", x_mm=20 + 25 * n, y_mm=50, radius_mm=6, order=n + 1)
        for n in range(count)
    ]
    return Sheet(name="row", test="classic", part="A", page_mm=(210, 297), targets=targets)


def trace_of(time_s, xy_mm, pressure):
    pressure = np.broadcast_to(pressure, len(time_s)).astype(float)
    return Trace.of(np.asarray(time_s, float), np.asarray(xy_mm, float), pressure)


def invented(seed, moved=False):
    """An invented person's trace, sheet and examiner, and the case that holds the right answers."""
    case = invent(seed, moved)
    return trace_of(case.time_s, case.xy_mm, case.pressure), Sheet(**case.sheet), Conduct(case.signal_s), case


def judge_invented(seed, moved=False):
    """`right` in every count and the time; or else `flagged` for review, or `silently wrong`."""
    trace, sheet, conduct, case = invented(seed, moved)
    score, expected = score_trace(trace, sheet, conduct).score, dict(case.expected)
    lacks_review = expected.pop("must_review") and not score.doubts
    found = score.summary() | {"targets_reached": len(score.reached)}  # theirs is the furthest place
    is_right = {key: found[key] for key in expected} == pytest.approx(expected, abs=SAME_TIME_S)
    if is_right and score.follows_sheet and not lacks_review:
        return "right"
    return "flagged" if score.doubts else "silently wrong"


def joining(sheet, places, rest_s=0.5):
    """Lines between the centres of these places on the route, from 1, with a rest on each."""
    spots = [(sheet.route[place - 1].x_mm, sheet.route[place - 1].y_mm) for place in places]
    return scripted(*(step for spot in spots for step in (spot, ("rest", rest_s))))


def scripted(*steps):
    """At 100 samples a second. A target's number or a point is a stroke of 1 s at constant speed;
    ("rest", s) and ("lift", s) stay in place, and ("fly", step) goes there through the air in 1 s.
    The pen starts on the first step.
    """
    here = np.array(PLACES.get(steps[0], steps[0]), float)
    points, pressure = [here], [0.5]
    for step in steps[1:]:
        if isinstance(step, tuple) and step[0] == "fly":
            points += list(np.linspace(here, PLACES.get(step[1], step[1]), 101)[1:])
            pressure += [0] * 100
            here = points[-1]
        elif isinstance(step, tuple) and isinstance(step[0], str):
            count = round(step[1] * 100)
            points += [here] * count
            pressure += [0.5 * (step[0] == "rest")] * count
        else:
            points += list(np.linspace(here, PLACES.get(step, step), 101)[1:])
            pressure += [0.5] * 100
            here = points[-1]
    return trace_of(np.arange(len(points)) / 100, points, pressure)
