"""What, if anything, the examiner should do at this moment of a block."""

import math
from typing import Literal, NamedTuple

from trailpen.analysis.trail.score import EARLY_KEY_S, PROMPT_S, Score
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.app.recording.live import Live, just_left_out
from trailpen.app.study.blocks import Action, ActionKind, times_of

_LINGER_S = 3.0  # an examiner watches the patient, and only glances at the screen
_LEFT_OUT_S = 8.0


class Cue(NamedTuple):
    kind: Literal["limit", "unplugged", "unseen", "wrong", "left out", "stuck", "silent", "lifted", "moved"]
    #: The wrong, left-out or due target, and the last right one.
    target: Target | None = None
    back_to: Target | None = None


def due_cue(sheet: Sheet, live: Live, actions: tuple[Action, ...], is_silent: bool = False) -> Cue | None:
    """The most pressing one. With `is_silent`, the tablet has gone quiet with the pen on the paper."""
    score = live.score
    if score is None or score.start_s is None:
        return None
    if score.timed_out:
        return Cue("limit")
    if len(times_of(actions, "pen lost")) > len(times_of(actions, "pen back")):
        return Cue("unplugged")
    if score.is_route_lost:
        return Cue("unseen")
    if error := _error_cue(sheet, score, live.now_s):
        return error
    if score.is_at_end:
        return None
    due_s = score.due_spans_s[-1][0]
    if live.now_s - due_s >= PROMPT_S and not _has_pressed(actions, "prompted", due_s):
        return Cue("stuck", sheet.route[len(score.reached)])
    if is_silent:
        return Cue("silent")
    lifted_s = _recent_lift_s(live, score)
    is_answered = _has_pressed(actions, "warned", lifted_s) or _was_asked_for(lifted_s, score, actions)
    if lifted_s >= score.start_s and not is_answered:
        return Cue("lifted")
    return Cue("moved") if score.sheet_moved else None


def _error_cue(sheet: Sheet, score: Score, now_s: float) -> Cue | None:
    """A left-out target is an error like any other, and stays one while the person has not got far."""
    route, due = sheet.route, len(score.reached)
    if (place := just_left_out(score, now_s - _LEFT_OUT_S)) is not None:
        return Cue("left out", route[place], route[max(place - 1, 0)])
    last = score.mistakes[-1] if score.mistakes else None
    if last is None or last.kind == "skip" or last.corrected_s is not None or score.is_at_end:
        return None
    if last.target in route[due + 1 : due + 2]:
        return Cue("left out", route[due], route[max(due - 1, 0)])
    return Cue("wrong", last.target, route[max(due - 1, 0)])


def _recent_lift_s(live: Live, score: Score) -> float:
    """When the lift began that is still going on, or has only just ended."""
    if live.off_since_s < math.inf:
        return live.off_since_s
    recent_s = [lost_s for lost_s, back_s in score.timed_lifts_s[-1:] if live.now_s - back_s < _LINGER_S]
    return max(recent_s, default=-math.inf)


def _was_asked_for(lifted_s: float, score: Score, actions: tuple[Action, ...]) -> bool:
    """Whether the pen was lifted to go back after an error, or to go on where the examiner moved it."""
    for mistake in score.mistakes:
        if (
            mistake.corrected_s is not None
            and mistake.time_s - EARLY_KEY_S <= lifted_s <= mistake.corrected_s
        ):
            return True
    drawn_s = [
        reach.time_s for reach in score.reached if reach.how != "moved on" and reach.time_s <= lifted_s
    ]
    since_s = max(drawn_s, default=-math.inf)
    return any(_has_pressed(actions, kind, since_s) for kind in ("pointed out", "moved on"))


def _has_pressed(actions: tuple[Action, ...], kind: ActionKind, since_s: float) -> bool:
    return any(time_s >= since_s for time_s in times_of(actions, kind))
