"""Where the pen stands on its way along the route, which every scoring rule reads and changes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trailpen.analysis.trail.doubt import Code, Judge, Question, Verdict
from trailpen.analysis.trail.lines import Lines, Stay, Touch
from trailpen.analysis.trail.progress import Progress
from trailpen.analysis.trail.score import Reach


class Claim(NamedTuple):
    """The pen has been to the due target, which counts only if it goes on from there."""

    reach: Reach
    row: int


@dataclass
class Leg:
    """What the pen has done since it was last on the last right target."""

    first_row: int
    #: It landed on the due target with no line, or crossed it while astray.
    claim: Claim | None = None
    #: Its nearest stay beside the due target.
    beside: Stay | None = None
    #: Its stays at later targets of the route, and those of its stays that were errors.
    ahead: list[Stay] = field(default_factory=list)
    strays: list[Stay] = field(default_factory=list)
    #: It crossed the last right target while astray, without a halt.
    crossing: Touch | None = None

    def has_strayed_since(self, row: int) -> bool:
        return bool(self.strays) and self.strays[-1].row > row


class Course:
    """Targets are known by their index: the route from 0, then the distractors."""

    def __init__(self, lines: Lines, judge: Judge, first_row: int) -> None:
        self.lines, self._judge = lines, judge
        self.last = len(lines.sheet.route) - 1
        self.leg = Leg(first_row)
        self.progress = Progress(lines.sheet)
        #: The targets that the pen went to out of their turn.
        self.out_of_turn: set[int] = set()

    @property
    def is_done(self) -> bool:
        """While something is missing, the person may still go back from the last target."""
        return self.progress.is_at_end and not self.progress.missing_lines

    def arrival(self, stay: Stay) -> Reach:
        """When and how the pen came to the stay's target."""
        touch = self.lines.touch_of(stay)
        return Reach(touch.time_s) if touch else Reach(stay.closest.time_s, "near miss")

    def reach(self, reach: Reach, row: int) -> None:
        """The due target is reached, and the next leg begins in this row."""
        self.progress.reach(reach)
        self.progress.come_back(reach.time_s)
        self.leg = Leg(row)

    def is_next(self, target: int, stay: Stay) -> bool:
        """Whether the pen's next halt after this stay is at that target."""
        after = self.lines.stay_after(stay)
        return after is not None and after.target == target

    def holds(self, verdict: Verdict, code: Code, time_s: float, target: int | None = None) -> bool:
        """Answers a question about one moment, and notes it if it is in doubt."""
        named = None if target is None else self.lines.targets[target]
        return self._judge.holds(verdict, Question(code, time_s, named))
