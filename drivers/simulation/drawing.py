"""An invented participant draws a route: searching, bowed strokes, errors, lifts and tremor."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.simulation.person import Person

Points = NDArray[np.float64]
RATE_HZ = 100
_AIM_MM = 3.0  # the furthest that a stroke ends from a target's centre


@dataclass(frozen=True)
class Drawing:
    time_s: Points
    xy_mm: Points
    pressure: Points
    #: What the person did, known by construction.
    errors: int
    lifts: int


def draw(person: Person, route_mm: Points, distractors_mm: Points, rng: np.random.Generator) -> Drawing:
    """`route_mm` holds the targets' centres in order, one row each."""
    among_twins = len(distractors_mm) > 0
    search_s = person.search_s * (person.switch_cost if among_twins else 1)
    hand = _Hand(person, route_mm[0], rng)
    errors = lifts = 0
    hand.rest(0.4, down=False)
    for due in range(1, len(route_mm)):
        pause_s = search_s * rng.lognormal(0, 0.6)
        if rng.random() < person.lift_rate:
            lifts += 1
            hand.rest(0.15)
            hand.rest(0.2 + pause_s, down=False)
            pause_s = 0.1
        hand.rest(pause_s)
        wrong = np.vstack([distractors_mm, route_mm[due + 2 :]])
        if len(wrong) and rng.random() < person.error_rate * (2 if among_twins else 1):
            errors += 1
            hand.move(_plausible_mistake(route_mm[due - 1], route_mm[due], wrong))
            hand.rest(rng.uniform(1.0, 2.5))  # the examiner points it out
            lifted = bool(rng.random() < 0.5)
            lifts += lifted
            hand.move(route_mm[due - 1], down=not lifted)
            hand.rest(0.3 + search_s * rng.lognormal(0, 0.6))
        hand.move(route_mm[due])
    hand.rest(0.3)
    hand.rest(0.3, down=False)
    return Drawing(*hand.samples(), errors, lifts)


def usual_time_s(person: Person, route_mm: Points, among_twins: bool) -> float:
    """About how long `draw` takes on average, without drawing."""
    search_s = 1.2 * person.search_s * (person.switch_cost if among_twins else 1)
    lengths_mm = np.hypot(*np.diff(route_mm, axis=0).T)
    step_s = search_s + 0.2 + lengths_mm / person.speed_mm_s
    return float(step_s.sum() * (1 + 2 * person.error_rate * (1 + among_twins)))


def _plausible_mistake(here: Points, due: Points, wrong: Points) -> Points:
    """The nearest wrong target that is not reached by way of the due one."""
    ways = wrong - here
    lengths = np.hypot(*ways.T)
    along = np.clip(ways @ (due - here) / lengths**2, 0, 1)
    clearance = np.hypot(*(here + along[:, None] * ways - due).T)
    mistake: Points = wrong[np.argmin(lengths + 1000 * (clearance < 18))]
    return mistake


class _Hand:
    def __init__(self, person: Person, start_mm: Points, rng: np.random.Generator) -> None:
        self._person = person
        self._rng = rng
        self._here = self._aim(start_mm)
        self._paths: list[Points] = []
        self._contact: list[NDArray[np.bool_]] = []

    def rest(self, seconds: float, down: bool = True) -> None:
        self._add(np.tile(self._here, (max(1, round(seconds * RATE_HZ)), 1)), down)

    def move(self, target_mm: Points, down: bool = True) -> None:
        """A bowed stroke with the minimum-jerk speed profile (Flash and Hogan 1985)."""
        way = self._aim(target_mm) - self._here
        seconds = 0.2 + np.hypot(*way) / (self._person.speed_mm_s * self._rng.lognormal(0, 0.15))
        phase = np.linspace(0, 1, round(seconds * RATE_HZ))[1:, None]
        along = 10 * phase**3 - 15 * phase**4 + 6 * phase**5
        bow = np.array([-way[1], way[0]]) * self._rng.normal(0, self._person.curvature)
        self._add(self._here + along * way + 4 * along * (1 - along) * bow, down)

    def samples(self) -> tuple[Points, Points, Points]:
        person, rng = self._person, self._rng
        xy_mm, down = np.vstack(self._paths), np.concatenate(self._contact)
        time_s = np.arange(len(down)) / RATE_HZ
        turns = 2 * np.pi * person.tremor_hz * time_s[:, None] + rng.uniform(0, 2 * np.pi, 2)
        xy_mm += person.tremor_mm * np.sin(turns) + rng.normal(0, 0.015, xy_mm.shape)
        seconds = np.arange(time_s[-1] + 2)
        drift = np.interp(time_s, seconds, rng.normal(1, 0.1, len(seconds)))
        ramp = np.convolve(down, np.hanning(13) / np.hanning(13).sum(), "same") ** 3
        return time_s, xy_mm, np.clip(person.pressure * drift * ramp, 0.01, 1) * down

    def _aim(self, target_mm: Points) -> Points:
        miss = self._rng.normal(0, _AIM_MM / 2, 2)
        return target_mm + miss * min(1.0, _AIM_MM / float(np.hypot(*miss)))

    def _add(self, path: Points, down: bool) -> None:
        self._paths.append(path)
        self._contact.append(np.full(len(path), down))
        self._here = path[-1]
