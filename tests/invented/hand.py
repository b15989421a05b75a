"""How a hand moves the pen: lines, rests and flights through the air. It knows nothing of the rules."""

from collections import namedtuple
from itertools import pairwise

import numpy as np

Move = namedtuple("Move", "time_s points touching in_range is_line")

STOP_S = 0.4  # a rest that anyone would call a stop
TURN_DEGREES = 80  # a corner that anyone would call a turn
FLIGHT_S = 0.5  # the least time in the air between two targets; well over a dropout


def chance(rng, probability):
    return bool(rng.random() < probability)


def spread(rng, low, high):
    """A value that is uniform on a logarithmic scale."""
    return low * (high / low) ** rng.random()


def any_direction(rng):
    return np.exp(2j * np.pi * rng.random())


class Hand:
    """One person's way of moving, and the moves so far. A shallow copy is a full snapshot."""

    def __init__(self, rng, start, is_plain):
        self.rng = rng
        self.pace = spread(rng, 0.55, 3.2)  # time for a line, relative to a healthy adult
        self.flows = chance(rng, 0.3)
        self.dwell_s = 0 if self.flows else spread(rng, 0.15, 1.3)
        self.glide = rng.uniform(0.1, 0.45) if self.flows else 0  # speed at a corner, over the mean speed
        self.scatter_mm = rng.uniform(0.8, 3)
        self.bows = not is_plain and chance(rng, 0.2)
        self.bow_spread = rng.uniform(0.08, 0.13) if self.bows else rng.uniform(0.01, 0.05)
        self.tremor_mm = 0  # the largest displacement
        if not is_plain and chance(rng, 0.25):
            self.tremor_mm = rng.uniform(0.3, 3)
        self.moves = (Move(np.array([0, 0.1]), np.array([start, start]), False, True, False),)
        self.owes_stop = False

    @property
    def at(self):
        return self.moves[-1].points[-1]

    @property
    def now_s(self):
        return float(self.moves[-1].time_s[-1])

    @property
    def heading(self):
        """The direction in which the latest line or flight ended, as a unit vector."""
        points = next(move.points for move in reversed(self.moves) if len(move.points) > 2)
        step = points[-1] - points[-2]
        return step / abs(step)

    def manners(self):
        shown = {
            "fast": self.pace < 0.8,
            "slow": self.pace > 2,
            "flows": self.flows,
            "dwells": not self.flows,
            "bowed_lines": self.bows,
            "tremor": self.tremor_mm > 0,
        }
        return {name for name, is_shown in shown.items() if is_shown}

    def rest(self, seconds, touching=True, in_range=True):
        time_s = self.now_s + np.array([0, seconds])
        self.moves += (Move(time_s, np.array([self.at, self.at]), touching, in_range, False),)
        if seconds >= STOP_S:
            self.owes_stop = False

    def stop(self):
        self.rest(self.rng.uniform(STOP_S, 0.8))

    def dwell(self):
        """Look for the next target with the pen on the paper, unless this hand flows."""
        if not self.flows:
            self.rest(self.dwell_s * min(self.rng.lognormal(0, 0.55), 5))

    def mark_corner(self):
        """Make sure that the pen plainly stops or turns here, whatever it does next."""
        self.owes_stop = True

    def draw(self, end, bow=None):
        """Draw a line. `bow` is its sideways bulge over its length. A flowing hand rounds its corners."""
        if bow is None:
            bow = np.clip(self.rng.normal(0, self.bow_spread), -0.2, 0.2)
        chord = end - self.at
        length_mm = abs(chord)
        along = self._progress(length_mm, self.glide)
        points = self.at + chord * (along + 1j * bow * np.sin(np.pi * along))
        setting_off = (points[1] - points[0]) / abs(points[1] - points[0])
        if self.owes_stop:
            if abs(np.angle(setting_off / self.heading, deg=True)) < TURN_DEGREES:
                self.stop()
        elif self.flows and self.moves[-1].is_line:
            gone_mm = along * length_mm
            fading = np.exp(-gone_mm / self.rng.uniform(1.5, 6)) * (1 - along)
            points += (self.heading - setting_off) * gone_mm * fading
        return self._add(points, self._seconds(length_mm), touching=True)

    def fly(self, end):
        """Carry the pen through the air, and hold it over the place for a moment."""
        chord = end - self.at
        along = self._progress(abs(chord), glide=0)
        points = self.at + chord * (along + 1j * self.rng.normal(0, 0.08) * np.sin(np.pi * along))
        self._add(points, max(self._seconds(abs(chord)), FLIGHT_S), touching=False)
        self.rest(spread(self.rng, 0.03, 0.5), touching=False)

    def ring(self, centre):
        """Go once round a centre, or a little more."""
        turns = self.rng.uniform(1, 1.4) * self.rng.choice([-1, 1])
        points = centre + (self.at - centre) * np.exp(2j * np.pi * turns * np.linspace(0, 1, 50))
        return self._add(points, self.pace * self.rng.uniform(0.5, 0.9), touching=True)

    def dot(self):
        self.rest(self.rng.uniform(0.08, 0.25))

    def lifts_after(self, time_s):
        """How often the pen came back to the paper after this time."""
        return sum(
            1
            for before, move in pairwise(self.moves)
            if move.touching and not before.touching and move.time_s[0] > time_s
        )

    def _progress(self, length_mm, glide):
        """The share of a line drawn at even steps of time: minimum jerk, mixed with a steady glide."""
        steps = int(length_mm) + 12
        u = np.arange(steps + 1) / steps
        return glide * u + (1 - glide) * u**3 * (10 - 15 * u + 6 * u * u)

    def _seconds(self, length_mm):
        return self.pace * 0.095 * length_mm**0.58 * self.rng.uniform(0.8, 1.25)

    def _add(self, points, seconds, touching):
        time_s = self.now_s + seconds * np.arange(len(points)) / (len(points) - 1)
        self.moves += (Move(time_s, points, touching, True, touching),)
        self.owes_stop = False
        return self.moves[-1]
