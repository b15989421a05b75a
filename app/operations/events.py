"""A scored block's events in order of time, for whoever reviews it."""

import math
from typing import Literal, NamedTuple

from trailpen.analysis.trail.score import Score
from trailpen.app.operations.doubts import question_text
from trailpen.app.study.blocks import Block

_REACHED = {
    "hit": "reached",
    "near miss": "near miss",
    "skipped": "left out",
    "not drawn": "no line drawn to it",
    "moved on": "moved on by the examiner",
    "added": "reached (added)",
}
_KEYS = {
    "pointed out": "Examiner pointed out an error",
    "prompted": "Examiner prompted",
    "warned": "Examiner warned of a lift",
    "finished": "Examiner stopped the clock",
}
_MISHAPS = {
    "pen lost": "The tablet lost the pen",
    "pen back": "The tablet has the pen again",
    "clock reset": "The file's clock was set back",
}


class Event(NamedTuple):
    time_s: float
    kind: Literal[
        "signal", "start", "target", "error", "doubt", "lift", "prompt due", "examiner", "tablet", "end"
    ]
    text: str
    #: Its place among the score's reached targets, errors or doubts, from 1.
    number: int = 0


def events_of(block: Block, score: Score) -> list[Event]:
    events, signal_s = [], block.conduct.signal_s
    if signal_s is not None and math.isfinite(signal_s):
        events.append(Event(signal_s, "signal", "Examiner's signal"))
    if score.start_s is not None:
        events.append(Event(score.start_s, "start", "Start"))
    for number, (target, reach) in enumerate(zip(block.sheet.route, score.reached, strict=False), 1):
        if reach.how != "unseen":
            events.append(Event(reach.time_s, "target", f"{target.label}: {_REACHED[reach.how]}", number))
    for number, doubt in enumerate(score.doubts, 1):
        events.append(Event(doubt.question.time_s, "doubt", f"Doubt: {question_text(block, doubt)}", number))
    for number, mistake in enumerate(score.mistakes, 1):
        where = f" at {mistake.target.label}" if mistake.target else ""
        mended = ", self-corrected" if mistake.self_corrected else ""
        named = mistake.kind if mistake.target or not score.partly_unseen else "by the examiner's key"
        events.append(Event(mistake.time_s, "error", f"Error: {named}{where}{mended}", number))
    events += [
        Event(lost_s, "lift", f"Pen lifted for {back_s - lost_s:.1f} s")
        for lost_s, back_s in score.timed_lifts_s
    ]
    events += [Event(time_s, "prompt due", "Prompt due") for time_s in score.prompts_s]
    for time_s, kind in block.actions:
        if kind in _KEYS:
            events.append(Event(time_s, "examiner", _KEYS[kind]))
        elif kind in _MISHAPS and block.source != "stopwatch":
            events.append(Event(time_s, "tablet", _MISHAPS[kind]))
    events += [] if score.start_s is None else [Event(score.end_s, "end", "End")]
    return sorted(events, key=lambda event: event.time_s)
