"""Moments that can be read in two ways, and a reviewer's rulings on them."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, NamedTuple

from trailpen.analysis.trail.sheet import Target

#: Each code stands for a question about one moment, which is answered yes or no.
Code = Literal[
    "wrong_target",  # Did the line go to this wrong target?
    "near_miss",  # Did the line come near enough to this target?
    "went_back",  # Did the pen go back to this target, so that the next error is a new one?
    "lost_order",  # Is each wrong target of this long excursion an error of its own?
    "took_up",  # Did the person only take up the route again at this target?
    "line_drawn",  # Was the line to this target drawn?
    "left_out",  # Is the test completed, though this target was left out?
    "line_missing",  # Is the test completed, though the line to this target is missing?
    "start",  # Does the test begin only here?
    "lift",  # Was this light pen lifted?
    "pointed_out",  # Was there an error where the examiner pointed one out?
    "samples_lost",  # Did the pen draw on through this silence?
    "finish",  # Was the test finished here, though the tablet did not see it all?
    "sheet_moved",  # Had the sheet moved?
    "off_sheet",  # Is the drawing on another sheet, or no attempt at all?
    "clock_lost_time",  # Is the time right, though the file's clock jumped?
    "rescored",  # Does the new score stand, though the block was given under earlier rules?
]


class Verdict(IntEnum):
    """How plainly the ink answers a question. Of several conditions that must all hold, take the least."""

    NO = 0
    UNLIKELY = 1
    LIKELY = 2
    YES = 3

    @classmethod
    def at_most(cls, value: float, yes: float, likely: float, unlikely: float) -> Verdict:
        """Each limit is the greatest value that still earns its verdict."""
        if value <= yes:
            return cls.YES
        if value <= likely:
            return cls.LIKELY
        return cls.UNLIKELY if value <= unlikely else cls.NO

    @classmethod
    def at_least(cls, value: float, yes: float, likely: float, unlikely: float) -> Verdict:
        """Each limit is the least value that still earns its verdict."""
        return cls.at_most(-value, -yes, -likely, -unlikely)


class Question(NamedTuple):
    code: Code
    time_s: float
    target: Target | None = None


Rulings = Mapping[Question, bool]


class Judge:
    """Answers questions by the reviewer's rulings, or else by the likelier reading."""

    def __init__(self, rulings: Rulings) -> None:
        self._rulings = rulings
        #: The doubtful questions that nobody has ruled on, each with the answer that was taken.
        self.unsure: dict[Question, bool] = {}

    @property
    def has_rulings(self) -> bool:
        return bool(self._rulings)

    def holds(self, verdict: Verdict, question: Question) -> bool:
        if question in self._rulings:
            return self._rulings[question]
        answer = verdict >= Verdict.LIKELY
        if verdict in (Verdict.LIKELY, Verdict.UNLIKELY):
            self.unsure[question] = answer
        return answer
