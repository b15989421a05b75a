"""The right score, counted while a person's actions are planned."""

from collections import namedtuple
from dataclasses import dataclass

# The limits in the scoring rules, and how far a case keeps from them.
REACH_MM = 2.0
NEAR_MM = 10.0
MARGIN_MM = 1.0
PROMPT_S = 30.0
MARGIN_S = 2.5

Arrival = namedtuple("Arrival", "time_s is_sure")
Touch = namedtuple("Touch", "target move")


class Disputed(Exception):
    """What was just drawn could be read in two ways, or does not fit here, and must be drawn again."""


def require(condition):
    if not condition:
        raise Disputed


@dataclass
class Tally:
    """What an examiner has seen so far. No field is changed in place, so a shallow copy is a snapshot."""

    due: int = 1  # the place on the route, from 0, and so also the furthest place counted from 1
    first_contact_s: float = 0.0
    start_s: float = 0.0
    signal_s: float | None = None
    stray_s: float | None = None
    arrivals: tuple = ()
    touches: tuple = ()  # the lines that must show within reach of a target in the recording
    settled: tuple = ()  # one time for each error
    left_out: tuple = ()
    lines_not_drawn: int = 0
    prompts: int = 0
    is_void: bool = False  # too little of the route was drawn, wherever the pen ends
    manners: frozenset = frozenset()
    unfixed: frozenset = frozenset()  # the measures that the rules leave open

    def note(self, *manners):
        self.manners |= set(manners)

    def err(self, time_s):
        self.settled += (time_s,)

    def void(self, *unfixed):
        self.is_void = True
        self.unfixed |= set(unfixed)

    def reach(self, target, time_s, is_sure=True):
        """Move on past a target. `is_sure` is false if the rules do not say when that happened."""
        self.end_wait(time_s, is_sure)
        self.arrivals += (Arrival(time_s, is_sure),)
        self.due = target + 1

    def end_wait(self, time_s, is_sure=True):
        """Count a prompt if the due target has waited too long.

        A near miss, a left-out target and a line not drawn show only when the next line ends, so the wait
        may restart at either moment. Both lines together are then kept short of a prompt.
        """
        if "prompts_due" in self.unfixed:
            return
        latest = self.arrivals[-1]
        earliest = latest if latest.is_sure else self.arrivals[-2]
        waited_s = time_s - earliest.time_s
        if waited_s > PROMPT_S - MARGIN_S:
            require(is_sure and latest.is_sure and waited_s > PROMPT_S + MARGIN_S)
            self.prompts += 1

    def is_completed(self, route_length):
        too_little = self.is_void or len(self.left_out) > 1 or self.lines_not_drawn > 2
        return self.due == route_length and not too_little

    def expected(self, route_length, pen_lifts, finish_s, moved):
        completed = self.is_completed(route_length)
        measures = {
            "completed": completed,
            "targets_reached": self.due,
            "errors": len(self.settled),
            "left_out": len(self.left_out),
            "pen_lifts": pen_lifts,
            "prompts_due": self.prompts,
            "completion_s": round(finish_s - self.start_s, 4) if completed else None,
            "sheet_moved": moved,
            "must_review": completed and bool(self.left_out or self.lines_not_drawn),
        }
        return {name: value for name, value in measures.items() if name not in self.unfixed}
