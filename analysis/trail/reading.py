"""One reading of the lines on a sheet, from the start of the clock to the score."""

import math
from dataclasses import replace

from trailpen.analysis.trail import onward, route
from trailpen.analysis.trail.contact import Loss
from trailpen.analysis.trail.course import Course
from trailpen.analysis.trail.doubt import Judge, Question, Verdict
from trailpen.analysis.trail.lines import Lines, Stay, Touch
from trailpen.analysis.trail.score import (
    EARLY_KEY_S,
    MOST_MISSING_LINES,
    MOST_TARGETS_A_SECOND,
    NOT_SENT_BACK_S,
    Conduct,
    Mistake,
    Reach,
    Score,
)
from trailpen.analysis.trail.start import find_start

#: An examiner may press the key only once an error is put right.
_LATE_KEY_S = 5.0
#: A pen that has been off the paper for so long, beside the last target, has finished.
_PUT_DOWN_S = 3.0
#: A stroke that the tablet loses seems to end in a lift, about then.
_CUT_S = 0.05


class Reading:
    """With `is_over`, no more ink will come."""

    def __init__(
        self, lines: Lines, losses: list[Loss], conduct: Conduct, judge: Judge, now_s: float, is_over: bool
    ) -> None:
        self._lines, self._losses, self._conduct, self._judge = lines, losses, conduct, judge
        self._start = find_start(lines, conduct.signal_s, now_s, judge)
        self._start_s = math.inf if self._start.time_s is None else self._start.time_s
        self._limit_s = self._start_s + (conduct.limit_s or math.inf)
        self._now_s = min(now_s, self._limit_s, conduct.finished_s or math.inf)
        self._is_over = is_over or self._now_s < now_s
        self._course = Course(lines, judge, self._start.row)
        self._progress = self._course.progress
        self._unseen_s: list[tuple[float, float]] = []
        #: While the pen's place on the route is not known: since when, and its latest stay on a later target.
        self._lost_s: float | None = None
        self._found: Stay | None = None

    def score(self) -> Score:
        self._follow()
        hand_timed = self._finish()
        progress = self._progress
        is_whole = self._is_whole()
        is_completed = progress.is_at_end and is_whole
        end_s = progress.reached[-1].time_s if is_completed else self._now_s
        if self._lost_s is not None:
            self._unseen_s.append((self._lost_s, end_s))
        return Score(
            route_length=len(self._lines.sheet.route),
            start_s=self._start.time_s,
            end_s=end_s,
            reached=tuple(progress.reached),
            mistakes=self._mistakes(end_s),
            lifts_s=tuple(
                (lost_s, back_s)
                for lost_s, back_s, is_lift in self._losses
                if self._judge.holds(is_lift, Question("lift", lost_s))
            ),
            early_start=self._start.is_early,
            timed_out=not is_completed and self._now_s >= self._limit_s,
            lacks_lines=not is_whole,
            hand_timed=hand_timed,
            unseen_s=tuple(self._unseen_s),
        )

    def _follow(self) -> None:
        """Takes the pen's events and the examiner's keys in order of time."""
        course, conduct = self._course, self._conduct
        moves_s = [time_s for time_s in conduct.moved_on_s if time_s <= self._now_s]
        losses_s = [lost_s for lost_s, back_s in conduct.unseen_s if back_s > self._start_s]
        for event in self._lines.events:
            if event.time_s > self._now_s or course.is_done:
                break
            if event.row < self._start.row:
                continue
            while moves_s and moves_s[0] < event.time_s:
                onward.move_on(course, event.row, moves_s.pop(0))
            while losses_s and losses_s[0] - _CUT_S <= event.time_s:
                self._lose_pen(losses_s.pop(0))
            if self._lost_s is not None:
                self._look_for_route(event, self._lost_s)
            elif isinstance(event, Touch):
                route.follow_touch(course, event)
            else:
                route.follow_stay(course, event)
        for time_s in moves_s:
            onward.move_on(course, max(len(self._lines.ink) - 1, 0), time_s)
        if losses_s and losses_s[0] <= self._now_s and not course.is_done:
            self._lose_pen(losses_s[0])

    def _lose_pen(self, time_s: float) -> None:
        if self._lost_s is None:
            self._lost_s, self._found = time_s, None

    def _look_for_route(self, event: Touch | Stay, lost_s: float) -> None:
        """After a loss, the pen is on course once it halts at the due target, or at two in their order."""
        if isinstance(event, Touch) or event.time_s <= lost_s + _CUT_S or not self._lines.is_on_target(event):
            return
        if not self._progress.due <= event.target < len(self._lines.sheet.route):
            return
        if self._found and event.target == self._found.target + 1:
            onward.take_up(self._course, self._found)
        self._found = event
        if event.target == self._progress.due:
            onward.take_up(self._course, event)
            self._unseen_s.append((lost_s, event.time_s))
            self._lost_s = None

    def _finish(self) -> bool:
        """Settles the end of the route. Returns whether it was the examiner's key that stopped the clock."""
        course, progress, ink = self._course, self._progress, self._lines.ink
        finished_s, row = self._conduct.finished_s, ink.row_at(self._now_s)
        has_ink = row >= self._start.row
        idle_s = self._now_s - ink.time_s[row] if has_ink else math.inf
        is_unseen = self._lost_s is not None
        is_sent_back = self._conduct.has_pointed_out(progress.mistakes[-1:])
        is_given_up = ink.ends_lifted and idle_s >= NOT_SENT_BACK_S and not is_sent_back
        # Someone who was sent back from the last target, and never went, has run out of time.
        has_run_out = is_sent_back and progress.is_astray and self._now_s >= self._limit_s
        if has_ink and not is_unseen and not has_run_out and (self._is_over or is_given_up):
            route.finish(course, row)
        elif has_ink and not is_unseen and ink.ends_lifted and idle_s >= _PUT_DOWN_S:
            onward.end_short(course, row)
        if progress.is_at_end or self._start.time_s is None:
            return False
        if finished_s is not None and finished_s <= self._limit_s:
            if self._judge.holds(self._was_finished(finished_s, idle_s), Question("finish", finished_s)):
                while not progress.is_at_end:
                    progress.reach(Reach(finished_s, "unseen"))
                return True
        elif is_unseen and self._is_over and self._found:
            is_last = self._found.target == len(self._lines.sheet.route) - 1
            if is_last and self._judge.holds(Verdict.LIKELY, Question("finish", self._found.time_s)):
                onward.take_up(course, self._found)
        return False

    def _was_finished(self, key_s: float, idle_s: float) -> Verdict:
        """Whether the examiner's key ends a finished test. One that comes impossibly soon was a slip."""
        if key_s - self._start_s < len(self._lines.sheet.route) / MOST_TARGETS_A_SECOND:
            return Verdict.UNLIKELY
        if self._lost_s is not None:
            return Verdict.YES
        return Verdict.LIKELY if idle_s >= _PUT_DOWN_S else Verdict.UNLIKELY

    def _is_whole(self) -> bool:
        """Whether so little is missing that the test can count as completed."""
        progress, missing = self._progress, self._progress.missing_lines
        if not (missing and progress.is_at_end):
            return missing <= MOST_MISSING_LINES
        lacking = [place for place, reach in enumerate(progress.reached) if reach.missing_lines]
        # Swapped targets were all gone to, so an examiner might let them pass.
        are_swapped = len(lacking) <= 4 and self._course.out_of_turn.issuperset(lacking[1:] or lacking)
        verdict = Verdict.LIKELY
        if missing > MOST_MISSING_LINES:
            verdict = Verdict.UNLIKELY if are_swapped or missing == MOST_MISSING_LINES + 1 else Verdict.NO
        first, target = progress.reached[lacking[0]], self._lines.sheet.route[lacking[0]]
        question = Question("left_out" if first.how == "skipped" else "line_missing", first.time_s, target)
        return self._judge.holds(verdict, question)

    def _mistakes(self, end_s: float) -> tuple[Mistake, ...]:
        """The errors that the lines show, and those that only the examiner saw."""
        seen = [mistake for mistake in self._progress.mistakes if mistake.time_s >= self._start_s]
        mistakes = [self._with_help(mistake) for mistake in seen]
        keys_s = [
            key_s for key_s in self._conduct.pointed_out_s if self._start_s <= key_s <= end_s + _LATE_KEY_S
        ]
        unanswered = seen.copy()
        for key_s in keys_s:
            was_unseen = any(lost_s <= key_s <= back_s for lost_s, back_s in self._unseen_s)
            about = next((mistake for mistake in unanswered if _is_about(key_s, mistake, _LATE_KEY_S)), None)
            if about:
                unanswered.remove(about)
            elif was_unseen or not any(_is_about(key_s, mistake, 0) for mistake in seen):
                verdict = Verdict.YES if was_unseen else Verdict.UNLIKELY
                if self._judge.holds(verdict, Question("pointed_out", key_s)):
                    mistakes.append(Mistake(min(key_s, end_s), "sequencing", None, corrected_s=key_s))
        return tuple(sorted(mistakes, key=lambda mistake: mistake.time_s))

    def _with_help(self, mistake: Mistake) -> Mistake:
        """Without an examiner's keys, as in a file, no error counts as self-corrected."""
        if mistake.corrected_s is None or self._conduct.signal_s is None:
            return mistake
        keys_s = [*self._conduct.pointed_out_s, *self._conduct.moved_on_s]
        was_helped = any(mistake.time_s - EARLY_KEY_S <= key_s <= mistake.corrected_s for key_s in keys_s)
        return replace(mistake, self_corrected=not was_helped)


def _is_about(key_s: float, mistake: Mistake, late_s: float) -> bool:
    """Whether the key came during the excursion, or at most so long after it."""
    if mistake.kind == "skip":
        until_s = mistake.time_s + _LATE_KEY_S
    else:
        until_s = math.inf if mistake.corrected_s is None else mistake.corrected_s
    return mistake.time_s - EARLY_KEY_S <= key_s <= until_s + late_s
