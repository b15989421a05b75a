"""Traces whose answers are known by construction."""

from pathlib import Path

import numpy as np
import pytest

from tests.trail_cases import invent
from trailpen.analysis.trail.scoring import score_trace
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.analysis.trail.trace import Trace

TRAILS = Path(__file__).parent / "data" / "trails"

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
    """A trace from the independent simulator, its sheet, and its right answers."""
    case = invent(seed, moved)
    return trace_of(case.time_s, case.xy_mm, case.pressure), Sheet(**case.sheet), case.expected


def scores_right(seed, moved):
    """In every count, and with the time within 0.25 s."""
    trace, sheet, expected = invented(seed, moved)
    found = score_trace(trace, sheet).score.summary()
    return {key: found[key] for key in expected} == pytest.approx(expected, abs=0.25)


def scripted(*steps):
    """At 100 samples a second. A target's number or a point is a stroke of 1 s at constant speed;
    ("rest", s) and ("lift", s) stay in place. The pen starts on the first step.
    """
    here = np.array(PLACES.get(steps[0], steps[0]), float)
    points, pressure = [here], [0.5]
    for step in steps[1:]:
        if isinstance(step, tuple) and isinstance(step[0], str):
            count = round(step[1] * 100)
            points += [here] * count
            pressure += [0.5 * (step[0] == "rest")] * count
        else:
            points += list(np.linspace(here, PLACES.get(step, step), 101)[1:])
            pressure += [0.5] * 100
            here = points[-1]
    return trace_of(np.arange(len(points)) / 100, points, pressure)
