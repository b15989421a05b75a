"""A person at a sheet: draws lines, and takes back any that the scoring rules could read in two ways."""

from collections import namedtuple
from copy import copy

import numpy as np

from tests.invented.hand import Hand
from tests.invented.tally import MARGIN_MM, NEAR_MM, REACH_MM, Disputed, Tally, Touch, require

Line = namedtuple("Line", "move gaps")  # gaps: the closest approach to each shape

TRIES = 8
STRAIGHT_DEGREES = 25  # the most that a line bends inside a wrong target that it only passes through
WELL_BEYOND_MM = 12  # a stop this far past a wrong target is not "just beyond" it


class Person:
    """One attempt at a sheet. Every distance limit is widened by the margin and by the hand's tremor."""

    def __init__(self, rng, layout, is_plain):
        self.rng = rng
        self.layout = layout
        self.hand = Hand(rng, complex(rng.uniform(40, 170), rng.uniform(50, 250)), is_plain)
        self.tally = Tally()
        self.habit = None  # how lines end at right targets, if not simply inside them
        self.goal = layout.route_length  # how many targets the person means to reach
        self.slack_mm = MARGIN_MM + self.hand.tremor_mm
        self.out_of_reach_mm = REACH_MM + self.slack_mm
        self.far_mm = NEAR_MM + self.slack_mm

    @property
    def due(self):
        return self.tally.due

    def attempt(self, action, tries=TRIES):
        """Do an action, again and again until it is beyond dispute. Returns whether it was done."""
        for _ in range(tries):
            hand, tally = copy(self.hand), copy(self.tally)
            try:
                action(self)
            except Disputed:
                self.hand, self.tally = hand, tally
            else:
                return True
        return False

    def wrong_targets(self):
        """The shapes that are neither behind the person on the route nor due."""
        return np.arange(self.due + 1, self.layout.count)

    def pick_nearby(self, targets, among=4):
        """One of the few targets that are nearest the pen."""
        require(len(targets) > 0)
        distances = abs(self.layout.centres[targets] - self.hand.at)
        nearest = np.asarray(targets)[distances.argsort()[:among]]
        return int(self.rng.choice(nearest))

    def inside(self, target):
        """A point that is surely inside this target."""
        while True:
            offset = complex(*self.rng.normal(0, self.hand.scatter_mm, 2))
            point = self.layout.centres[target] + offset
            if self.layout.gaps(point, target) < -self.slack_mm:
                self.require_only_near(target, point, self.out_of_reach_mm)
                return point

    def require_only_near(self, target, points, gap_mm):
        """No other shape lies within this distance of the points."""
        gaps = self.layout.gaps(np.atleast_1d(points)).min(axis=0)
        gaps[target] = np.inf
        require(gaps.min() > gap_mm)

    def line_to(self, end, bow=None):
        """Draw a line that keeps off the left-out targets, and does not turn in those that it crosses."""
        require(abs(end - self.hand.at) > 3)
        move = self.hand.draw(end, bow)
        require(self.layout.holds(move.points, margin_mm=6))
        gaps = self.layout.gaps(move.points)
        line = Line(move, gaps.min(axis=0))
        self.require_out_of_reach(line, *self.tally.left_out)

        at_ends = np.minimum(gaps[0], gaps[-1])
        crossed = (line.gaps < self.slack_mm) & (at_ends > self.slack_mm)
        crossed[: self.due + 1] = False
        for target in np.flatnonzero(crossed):
            steps = np.diff(move.points)[gaps[1:, target] < self.slack_mm]
            require(abs(np.angle(steps[-1] / steps[0], deg=True)) < STRAIGHT_DEGREES)
            if line.gaps[target] < -1 and at_ends[target] > 5:
                self.tally.note("passes_through")
        return line

    def line_away(self, end, bow=None):
        """Draw a line that surely does not reach the due target."""
        line = self.line_to(end, bow)
        self.require_out_of_reach(line, self.due)
        return line

    def require_out_of_reach(self, line, *targets):
        for target in targets:
            require(line.gaps[target] > self.out_of_reach_mm)

    def require_open_space(self, line):
        """The line ends neither in a wrong target, nor just beyond one, nor back at a left-out stretch."""
        gaps = self.layout.gaps(line.move.points[-1])
        wrong = self.wrong_targets()
        entered = wrong[line.gaps[wrong] < self.slack_mm]
        require((gaps[wrong] > self.slack_mm).all())
        require((gaps[entered] > WELL_BEYOND_MM + self.hand.tremor_mm).all())
        for target in self.tally.left_out:
            require(gaps[target] > self.far_mm and gaps[target - 1] > self.out_of_reach_mm)

    def require_far_from_due(self):
        """A stop here is no near miss."""
        require(self.layout.gaps(self.hand.at, self.due) > self.far_mm)

    def arrive(self, line, target, is_sure=True):
        """Count a target as reached when this line comes within reach of it."""
        in_reach = self.layout.gaps(line.move.points, target) <= REACH_MM
        require(in_reach.any())
        self.tally.reach(target, line.move.time_s[in_reach.argmax()], is_sure)
        self.tally.touches += (Touch(target, line.move),)

    def lift_to(self, point):
        """Stop, lift the pen, and put it down somewhere else."""
        self.hand.stop()
        self.hand.fly(point)
        self.hand.rest(self.rng.uniform(0.15, 0.6))
