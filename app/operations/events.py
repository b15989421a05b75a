"""A scored block's events in order of time, for whoever reviews it."""

from typing import Literal, NamedTuple

from trailpen.analysis.trail.score import Score
from trailpen.app.study.blocks import Block

_REACHED = {"hit": "reached", "added": "reached (added)", "moved on": "moved on by the examiner"}
_ACTIONS = {"pointed out": "pointed out an error", "prompted": "prompted", "warned": "warned of a lift"}


class Event(NamedTuple):
    time_s: float
    kind: Literal["start", "target", "error", "lift", "prompt due", "examiner", "end"]
    text: str
    #: Its place among the score's reached targets or errors, from 1.
    number: int = 0


def events_of(block: Block, score: Score) -> list[Event]:
    events = [] if score.start_s is None else [Event(score.start_s, "start", "Start")]
    for number, (target, reach) in enumerate(zip(block.sheet.route, score.reached, strict=False), 1):
        events.append(
            Event(reach.time_s, "target", f"{target.label}: {_REACHED.get(reach.how, reach.how)}", number)
        )
    for number, mistake in enumerate(score.mistakes, 1):
        where = f" at {mistake.target.label}" if mistake.target else ""
        mended = ", self-corrected" if mistake.self_corrected else ""
        events.append(Event(mistake.time_s, "error", f"Error: {mistake.kind}{where}{mended}", number))
    events += [
        Event(lost_s, "lift", f"Pen lifted for {back_s - lost_s:.1f} s")
        for lost_s, back_s in score.timed_lifts_s
    ]
    events += [Event(time_s, "prompt due", "Prompt due") for time_s in score.prompts_s]
    events += [
        Event(a.time_s, "examiner", f"Examiner {_ACTIONS[a.kind]}")
        for a in block.actions
        if a.kind in _ACTIONS
    ]
    events += [] if score.start_s is None else [Event(score.end_s, "end", "End")]
    return sorted(events, key=lambda event: event.time_s)
