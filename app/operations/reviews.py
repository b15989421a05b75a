"""Reviewing a block, and how often reviewers agree with the program."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail import review
from trailpen.analysis.trail.doubt import Rulings
from trailpen.analysis.trail.score import KINDS, Counts, Doubt, Score
from trailpen.app.errors import InputError
from trailpen.app.operations.events import Event, events_of
from trailpen.app.operations.scores import ScoredBlock, score_block
from trailpen.app.study.blocks import Block, StopReason, get_block, set_stop_reason
from trailpen.app.study.reviews import Review, add_review, latest_reviews
from trailpen.app.study.study import Study
from trailpen.app.study.visits import MAX_NOTE_LENGTH

_Edit = Callable[[Score], Score]


class _Draft(NamedTuple):
    """A score, and what led to it. A ruling scores the trace again, and the edits then apply anew."""

    scored: ScoredBlock
    score: Score | None
    rulings: Rulings
    edits: tuple[_Edit, ...]
    #: A doubt was settled by setting the attempt aside.
    is_set_aside: bool = False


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
        self.stop_reason: StopReason | None
        self._load(block)

    @property
    def scored(self) -> ScoredBlock:
        """The block as it is stored, with its trace on the sheet as this review takes that to lie."""
        return replace(self._stored, trace=self._draft.scored.trace)

    @property
    def score(self) -> Score | None:
        return self._draft.score

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Those that are still open."""
        if self.score is None or not self._stored.doubts or self.is_set_aside:
            return ()
        return self.score.doubts

    @property
    def is_set_aside(self) -> bool:
        return self._draft.is_set_aside or self.valid is False

    @property
    def lacks_stop_reason(self) -> bool:
        """This review has made the attempt unfinished, and without a reason it would stop counting."""
        is_unfinished = self.score is not None and not self.score.completed and self._stored.completed
        return is_unfinished and self.stop_reason is None and self.valid is None and not self.is_set_aside

    @property
    def events(self) -> list[Event]:
        events = events_of(self._stored.block, replace(self.score, doubts=self.doubts)) if self.score else []
        return [event._replace(time_s=event.time_s - self.origin_s) for event in events]

    @property
    def is_edited(self) -> bool:
        """Whether the score was corrected by hand, as against having its doubts settled."""
        return bool(self._draft.edits) or (self.score != self._stored.score and not self._draft.rulings)

    @property
    def is_changed(self) -> bool:
        return (self.score, self.valid, self.stop_reason) != self._saved or self._draft.is_set_aside

    def settle(self, doubt: Doubt, is_first_reading: bool) -> None:
        """Rules for the reading on which the score rests, or else for the other."""
        draft = self._draft
        rulings = {**draft.rulings, doubt.question: doubt.answer == is_first_reading}
        scored = score_block(self._study, self._stored.block, rulings)
        assert scored.automatic
        score = scored.automatic
        for edit in draft.edits:
            with suppress(AnalysisError):  # the ruling has made this edit impossible
                score = edit(score)
        is_set_aside = draft.is_set_aside or (not is_first_reading and doubt.other is None)
        self._change(_Draft(scored, score, rulings, draft.edits, is_set_aside))
        if doubt.question.code == "off_sheet" and not is_first_reading and not score.completed:
            self.stop_reason = "cognitive"

    def reject(self, kind: str, number: int) -> None:
        """An error or a reached target, by its event's kind and number."""
        score, sheet = self._editable(), self._stored.block.sheet
        count = {"error": len(score.mistakes), "target": len(score.reached)}.get(kind)
        if count is None or not 1 <= number <= count:
            raise InputError(
                "Only an error or a reached target can be rejected. Choose one among the events."
            )
        if kind == "error":
            self._edit(partial(review.reject_error, mistake=score.mistakes[number - 1]))
        else:
            end_s = self.origin_s + self.length_s
            self._edit(partial(review.reject_reach, sheet=sheet, index=number - 1, trace_end_s=end_s))

    def add_error(self, time_s: float, kind: str) -> None:
        if kind not in KINDS:
            raise InputError(f"No kind of error is named {kind!r}. Choose one of: {', '.join(KINDS)}.")
        at_s = self._on_clock(time_s)
        target = review.target_at(self.scored.trace, self._stored.block.sheet, at_s)
        self._edit(partial(review.add_error, time_s=at_s, kind=kind, target=target))

    def add_target(self, time_s: float) -> None:
        self._edit(partial(review.add_reach, sheet=self._stored.block.sheet, time_s=self._on_clock(time_s)))

    def move_start(self, time_s: float) -> None:
        self._edit(partial(review.move_start, time_s=self._on_clock(time_s)))

    def move_end(self, time_s: float) -> None:
        self._edit(partial(review.move_end, time_s=self._on_clock(time_s)))

    def restore_automatic(self) -> None:
        self._change(_Draft(self._stored, self._stored.automatic, {}, ()))

    def undo(self) -> None:
        if self._earlier:
            self._draft = self._earlier.pop()

    def save(self, reason: str, accept: bool = False) -> None:
        """Saves the review. Settling a doubt, or saying why a block stopped, needs no reason.

        With `accept`, open doubts are settled for the reading on which the score rests. Without it they
        stay open, which they can only if the score is untouched.
        """
        block, reason, (_, valid, stop_reason) = self._stored.block, reason.strip(), self._saved
        score = self.score and replace(self.score, doubts=())
        if self.doubts and not accept:
            if self._draft.rulings or self._draft.edits:
                raise InputError(f"Doubts still open: {len(self.doubts)}. Settle each before saving.")
            score = None
        overrules = stop_reason is not None and self.stop_reason != stop_reason
        if not reason and (overrules or self.is_edited or self.valid != valid):
            raise InputError("Give a reason for the change.")
        if len(reason) > MAX_NOTE_LENGTH:
            raise InputError(f"The reason is too long. Use at most {MAX_NOTE_LENGTH} characters.")
        automatic = self._stored.automatic.counts if self._stored.automatic else None
        reason = reason or (block.review.reason if block.review else "")
        valid = False if self.is_set_aside else self.valid
        with self._study.db.transaction():
            # Even unchanged: it may have been inferred from what this review corrects.
            set_stop_reason(self._study, block.id, self.stop_reason)
            add_review(
                self._study, block.id, Review(score, automatic, valid, reason, self._study.access.user)
            )
        self._load(get_block(self._study, block.id))

    def _load(self, block: Block) -> None:
        self._stored = stored = score_block(self._study, block)
        self._draft, self.stop_reason = _Draft(stored, stored.score, {}, ()), stored.stop_reason
        #: The reviewer's ruling on whether the attempt may count.
        self.valid = block.review.valid if block.review else None
        self._saved = self.score, self.valid, self.stop_reason
        self._earlier: list[_Draft] = []
        # A block that was timed by hand may begin or end without a sample.
        times_s = [*stored.trace.time_s[:1], *stored.trace.time_s[-1:], *(a.time_s for a in block.actions)]
        times_s += [] if block.end_s is None else [block.end_s]
        self.origin_s = float(min(times_s, default=0))
        self.length_s = float(max(times_s, default=0)) - self.origin_s

    def _editable(self) -> Score:
        if self.score is None:
            raise InputError("This block has no scored trace to correct. Set it aside, and enter it again.")
        return self.score

    def _on_clock(self, time_s: float) -> float:
        if not 0 <= time_s <= self.length_s:
            raise InputError(f"{time_s:g} s lies outside the recording, which lasts {self.length_s:.2f} s.")
        return self.origin_s + time_s

    def _edit(self, edit: _Edit) -> None:
        self._change(self._draft._replace(score=edit(self._editable()), edits=(*self._draft.edits, edit)))

    def _change(self, draft: _Draft) -> None:
        self._earlier.append(self._draft)
        self._draft = draft


def agreement(study: Study) -> Agreement:
    differences = [
        latest.automatic.differences(latest.score.counts)
        for latest in latest_reviews(study)
        if latest.automatic and latest.score
    ]
    agreed = {name: sum(name not in names for names in differences) for name in Counts.__annotations__}
    return Agreement(len(differences), agreed | {"all": differences.count([])})
