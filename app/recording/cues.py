"""What, if anything, the examiner should do at this moment of a block."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trailpen.analysis.trail.score import PROMPT_S, Score
from trailpen.analysis.trail.scorer import LIFT_S
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.app.study.blocks import Action

_LINGER_S = 3.0  # an examiner watches the patient, and only glances at the screen


@dataclass(frozen=True)
class Live:
    """A block as it stands."""

    now_s: float
    #: None if the tablet is not aligned.
    score: Score | None = None
    seems_moved: bool = False
    off_since_s: float = math.inf
    contact_s: float = -math.inf  # the latest
    #: How long the tablet has been silent, if that is worrying; else 0.
    silent_s: float = 0.0


class Cue(NamedTuple):
    kind: Literal["limit", "moved", "silent", "wrong", "skip", "stuck", "lifted"]
    #: The wrong, skipped or due target, and the last correct one.
    target: Target | None = None
    back_to: Target | None = None


def due_cue(sheet: Sheet, live: Live, actions: tuple[Action, ...]) -> Cue | None:
    """A wrong cue spoils a test, so they stop while the sheet's position is in doubt."""
    score = live.score
    if score is None or score.start_s is None:
        return None

    def answered(kind: str, since_s: float) -> bool:
        return any(action.kind == kind and action.time_s >= since_s for action in actions)

    if score.timed_out:
        return Cue("limit")
    if live.seems_moved:
        return Cue("moved")
    if score.completed:
        return None
    last = score.mistakes[-1] if score.mistakes else None
    if last and last.kind != "skip" and last.corrected_s is None:
        return Cue("wrong", last.target, sheet.route[max(len(score.reached) - 1, 0)])
    due_s = score.due_spans_s[-1][0]
    if live.now_s - due_s >= PROMPT_S and not answered("prompted", due_s):
        return Cue("stuck", sheet.route[len(score.reached)])
    if live.silent_s:
        return Cue("silent")
    recent_s = [lost_s for lost_s, back_s in score.timed_lifts_s[-1:] if live.now_s - back_s < _LINGER_S]
    lifted_s = (
        live.off_since_s if live.now_s - live.off_since_s >= LIFT_S else max(recent_s, default=-math.inf)
    )
    sent_back = last and last.corrected_s and lifted_s <= last.corrected_s  # lifting to go back is no fault
    if lifted_s >= score.start_s and not sent_back and not answered("warned", lifted_s):
        return Cue("lifted")
    if last and last.kind == "skip" and live.now_s - last.time_s < 2 * _LINGER_S:
        return Cue("skip", last.target)
    return None
