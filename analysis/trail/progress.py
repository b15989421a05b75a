"""The examiner's tally: the targets reached so far, and the errors made on the way."""

from dataclasses import replace

from trailpen.analysis.trail.score import Mistake, Reach
from trailpen.analysis.trail.sheet import Sheet, Target


class Progress:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self.reached: list[Reach] = []
        #: How far the pen had come before it last went back to make something good.
        self.earlier: list[Reach] = []
        #: The latest error has not been put right or passed over yet.
        self.is_astray = False
        self._mistakes: list[Mistake] = []
        #: For each error that the person carried on from, the first target that it left out.
        self._passed_over: dict[int, int] = {}

    @property
    def due(self) -> int:
        return len(self.reached)

    @property
    def is_at_end(self) -> bool:
        return self.due == len(self._sheet.route)

    @property
    def missing_lines(self) -> int:
        return sum(reach.missing_lines for reach in self.reached)

    @property
    def mistakes(self) -> list[Mistake]:
        """An error whose target was left out and never made good is a skip."""
        mistakes = self._mistakes.copy()
        for number, target in self._passed_over.items():
            if target < self.due and self.reached[target].how == "skipped":
                skipped = self._sheet.route[target]
                mistakes[number] = Mistake(mistakes[number].time_s, "skip", skipped)
        return mistakes

    def reach(self, reach: Reach) -> None:
        """The due target is reached, though never before the one before it."""
        latest_s = self.reached[-1].time_s if self.reached else reach.time_s
        self.reached.append(replace(reach, time_s=max(reach.time_s, latest_s)))

    def go_astray(self, wrong: Target, time_s: float) -> None:
        """One excursion is one error, however many wrong targets it takes in."""
        if not self.is_astray:
            due = self._sheet.route[self.due]
            is_other_set = wrong.shape != due.shape or wrong.label.isdigit() != due.label.isdigit()
            shifts = is_other_set and self._sheet.part == "B"
            self._mistakes.append(Mistake(time_s, "set-shifting" if shifts else "sequencing", wrong))
        self.is_astray = True

    def come_back(self, time_s: float) -> None:
        if self.is_astray:
            self._mistakes[-1] = replace(self._mistakes[-1], corrected_s=time_s)
        self.is_astray = False

    def carry_on(self) -> None:
        """The person leaves the latest error behind, and with it the due target."""
        self._passed_over[len(self._mistakes) - 1] = self.due
        self.is_astray = False

    def forgive(self) -> None:
        """The latest excursion was none."""
        if self.is_astray:
            self._mistakes.pop()
        self.is_astray = False

    def make_good(self, target: int, time_s: float) -> None:
        """The pen has called at a target that it left out, and the due target stays."""
        self.reached[target] = replace(self.reached[target], how="hit")
        for number, first in self._passed_over.items():
            if first == target:
                self._mistakes[number] = replace(self._mistakes[number], corrected_s=time_s)

    def go_back(self, due: int, time_s: float) -> None:
        """The pen has gone back to something that was missing, which is due again."""
        self.come_back(time_s)
        self.earlier = self.reached + self.earlier[self.due :]
        self.reached = self.reached[:due]
        for number, target in self._passed_over.items():
            if target >= due and self._mistakes[number].corrected_s is None:
                self._mistakes[number] = replace(self._mistakes[number], corrected_s=time_s)
        self._passed_over = {number: target for number, target in self._passed_over.items() if target < due}
