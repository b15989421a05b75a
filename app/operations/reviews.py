"""Reviewing a block, and how often reviewers agree with the program."""

from dataclasses import dataclass

from trailpen.analysis.trail import review
from trailpen.analysis.trail.score import KINDS, Counts, Score
from trailpen.app.errors import InputError
from trailpen.app.operations.events import Event, events_of
from trailpen.app.operations.scores import score_block
from trailpen.app.study.blocks import Block, get_block, set_stop_reason
from trailpen.app.study.reviews import Review, add_review, latest_reviews
from trailpen.app.study.study import Study
from trailpen.app.study.visits import MAX_NOTE_LENGTH

SAME_TIME_S = 0.25


@dataclass(frozen=True)
class Agreement:
    reviewed: int
    #: For each count, and for `all` of them at once, the number of blocks in which the two scores agree.
    agreed: dict[str, int]


class Reviewing:
    """Corrections to one block, until they are saved. Times count from its first sample."""

    def __init__(self, study: Study, block: Block) -> None:
        study.require("names")
        if block.status == "recording":
            raise InputError("The block is still being recorded. Review it once it has ended.")
        self._study = study
        self._load(block)

    @property
    def events(self) -> list[Event]:
        events = events_of(self.scored.block, self.score) if self.score else []
        return [event._replace(time_s=event.time_s - self.origin_s) for event in events]

    @property
    def is_changed(self) -> bool:
        return (self.score, self.valid, self.stop_reason) != self._saved

    def reject(self, kind: str, number: int) -> None:
        """An error or a reached target, by its event's kind and number."""
        score = self._editable()
        count = {"error": len(score.mistakes), "target": len(score.reached)}.get(kind)
        if count is None or not 1 <= number <= count:
            raise InputError(
                "Only an error or a reached target can be rejected. Choose one among the events."
            )
        if kind == "error":
            self._change(review.reject_error(score, number - 1))
        else:
            self._change(review.reject_reach(score, number - 1, self.origin_s + self.length_s))

    def add_error(self, time_s: float, kind: str) -> None:
        if kind not in KINDS:
            raise InputError(f"No kind of error is named {kind!r}. Choose one of: {', '.join(KINDS)}.")
        score, at_s = self._editable(), self._on_clock(time_s)
        target = review.target_at(self.scored.trace, self.scored.block.sheet, at_s)
        self._change(review.add_error(score, at_s, kind, target))

    def add_target(self, time_s: float) -> None:
        self._change(review.add_reach(self._editable(), self._on_clock(time_s)))

    def move_start(self, time_s: float) -> None:
        self._change(review.move_start(self._editable(), self._on_clock(time_s)))

    def move_end(self, time_s: float) -> None:
        self._change(review.move_end(self._editable(), self._on_clock(time_s)))

    def restore_automatic(self) -> None:
        self._change(self.scored.automatic)

    def undo(self) -> None:
        if self._earlier:
            self.score = self._earlier.pop()

    def save(self, reason: str) -> None:
        """With nothing changed, this accepts the score. Saying why a block stopped needs no reason."""
        block, reason, (score, valid, stop_reason) = self.scored.block, reason.strip(), self._saved
        overrules = stop_reason is not None and self.stop_reason != stop_reason
        if not reason and (overrules or (self.score, self.valid) != (score, valid)):
            raise InputError("Give a reason for the change.")
        if len(reason) > MAX_NOTE_LENGTH:
            raise InputError(f"The reason is too long. Use at most {MAX_NOTE_LENGTH} characters.")
        automatic = self.scored.automatic.counts if self.scored.automatic else None
        reason = reason or (block.review.reason if block.review else "")
        with self._study.db.transaction():
            # Even unchanged: it may have been inferred from what this review corrects.
            set_stop_reason(self._study, block.id, self.stop_reason)
            add_review(
                self._study,
                block.id,
                Review(self.score, automatic, self.valid, reason, self._study.access.user),
            )
        self._load(get_block(self._study, block.id))

    def _load(self, block: Block) -> None:
        self.scored = scored = score_block(self._study, block)
        self.score, self.stop_reason = scored.score, scored.stop_reason
        #: The reviewer's ruling on whether the attempt may count.
        self.valid = block.review.valid if block.review else None
        self._saved = self.score, self.valid, self.stop_reason
        self._earlier: list[Score | None] = []
        ends_s = scored.trace.time_s[[0, -1]].tolist() if len(scored.trace) else [0.0]
        self.origin_s = ends_s[0]
        self.length_s = max(ends_s[-1], block.end_s or ends_s[-1]) - self.origin_s

    def _editable(self) -> Score:
        if self.score is None:
            raise InputError("This block has no scored trace to correct. Set it aside, and enter it again.")
        return self.score

    def _on_clock(self, time_s: float) -> float:
        if not 0 <= time_s <= self.length_s:
            raise InputError(f"{time_s:g} s lies outside the recording, which lasts {self.length_s:.2f} s.")
        return self.origin_s + time_s

    def _change(self, score: Score | None) -> None:
        self._earlier.append(self.score)
        self.score = score


def agreement(study: Study) -> Agreement:
    verdicts = [
        _compare(latest.automatic, latest.score.counts)
        for latest in latest_reviews(study)
        if latest.automatic and latest.score
    ]
    agreed = {name: sum(verdict[name] for verdict in verdicts) for name in Counts.__annotations__}
    return Agreement(len(verdicts), agreed | {"all": sum(all(verdict.values()) for verdict in verdicts)})


def _compare(automatic: Counts, reviewed: Counts) -> dict[str, bool]:
    same = {name: value == vars(reviewed)[name] for name, value in vars(automatic).items()}
    if automatic.completion_s is not None and reviewed.completion_s is not None:
        same["completion_s"] = abs(automatic.completion_s - reviewed.completion_s) <= SAME_TIME_S
    return same
