"""What the examiner is told while the pen draws, and when the equipment counts as failed."""

import math
from contextlib import contextmanager
from threading import Event

import numpy as np
import pytest
import wakepy

from tests.traces import CASES, TWIN, ZIGZAG, invented, joining, scripted
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Conduct
from trailpen.app.files.traces import read_trace
from trailpen.app.recording.cues import due_cue
from trailpen.app.recording.live import LiveScorer
from trailpen.app.recording.watchdog import Watchdog, keep_awake
from trailpen.app.study.blocks import Action, conduct_of
from trailpen.drivers.errors import DeviceError


def live_at(trace, sheet, conduct, now_s):
    scorer = LiveScorer(sheet)
    scorer.add(trace.between(-math.inf, now_s))
    return scorer.live(conduct, now_s)


def cue_at(trace, sheet, now_s, actions=(), limit_s=None):
    actions = tuple(Action(*action) for action in actions)
    found = due_cue(sheet, live_at(trace, sheet, conduct_of(0, limit_s, actions), now_s), actions)
    return found and (found.kind, *(target and target.label for target in found[1:]))


def cue(*steps, **options):
    trace = scripted(*steps)
    return cue_at(trace, ZIGZAG, trace.time_s[-1], **options)


def test_a_wrong_target_names_where_to_send_the_pen_until_it_is_back():
    astray = 1, 2, TWIN, ("rest", 0.5)
    assert cue(*astray) == cue(*astray, ("lift", 1)) == ("wrong", "3", "2")
    assert cue(*astray, ("lift", 1), 2, ("rest", 0.5)) is None
    assert cue(1, 2, 3) is None


def test_a_prompt_is_asked_for_once_after_30_s():
    assert cue(1, 2, ("rest", 29)) is None
    assert cue(1, 2, ("rest", 31)) == ("stuck", "3", None)
    assert cue(1, 2, ("rest", 70), actions=[(32, "prompted")]) is None


def test_a_lift_shows_long_enough_to_be_seen_and_until_it_is_answered():
    assert cue(1, 2, ("lift", 0.05)) is None
    assert cue(1, 2, ("lift", 0.5)) == cue(1, 2, ("lift", 0.5), 3) == ("lifted", None, None)
    assert cue(1, 2, ("lift", 0.5), 3, ("rest", 3)) is None
    assert cue(1, 2, ("lift", 2), actions=[(2, "warned")]) is None


def test_a_left_out_target_cues_send_back_at_once_and_while_the_person_carries_on():
    assert cue(1, 2, 4, ("rest", 0.3)) == cue(1, 2, 4, 5, ("rest", 0.3)) == ("left out", "3", "2")


@pytest.mark.parametrize(("now_s", "expected"), [(25.8, "H"), (29.5, None), (34, "H"), (37.3, None)])
def test_the_left_out_target_is_due_again_after_each_return(now_s, expected):
    """The pen is on I at 25.8 s and on 9 at 34 s, and lands on 8 at 29.1 s and at 37 s."""
    trace, sheet = read_trace(CASES / "B-sent-back-twice.csv"), built_in_sheet("classic-B")
    assert cue_at(trace, sheet, now_s) == (expected and ("left out", expected, "8"))
    if not expected:
        assert len(live_at(trace, sheet, Conduct(), now_s).score.reached) == 15


def test_a_lift_that_the_examiner_asked_for_cues_no_warning():
    assert cue(1, 2, 4, ("rest", 1), ("fly", 2), ("rest", 0.5)) is None
    assert cue(1, 2, (90, 100), ("rest", 1), ("lift", 1), actions=[(2.5, "pointed out")]) is None


def test_a_pen_that_is_raised_for_a_minute_is_stuck():
    trace, sheet = read_trace(CASES / "B-pen-raised-63s.csv"), built_in_sheet("classic-B")
    assert cue_at(trace, sheet, 80) == ("stuck", "9", None)


def test_a_light_pen_that_drops_out_cues_nothing():
    trace, sheet = read_trace(CASES / "A-light-pressure.csv"), built_in_sheet("classic-A")
    assert {cue_at(trace, sheet, now_s) for now_s in np.arange(4, 64, 0.3)} == {None}


def test_cues_carry_on_where_a_moved_sheet_lies():
    sheet = built_in_sheet("shape-A")
    trace = joining(sheet, [*range(1, 10), 15])
    moved = trace.at(trace.points + 14 - 9j)
    assert cue_at(moved, sheet, 12.4)[0] == "moved"
    assert cue_at(moved, sheet, 14) == ("wrong", "15", "9")
    assert cue_at(moved, sheet, 14, limit_s=13)[0] == "limit"


def test_an_error_is_found_within_a_fifth_of_a_second_of_the_pen_settling():
    """The rest of the 0.3 s is for scoring and painting."""
    found = []
    for seed in range(150):
        trace, sheet, conduct, case = invented(seed)
        if not live_at(trace, sheet, conduct, trace.time_s[-1]).score.left_out:
            for count, settled_s in enumerate(case.settled, 1):
                found.append(len(live_at(trace, sheet, conduct, settled_s + 0.2).score.mistakes) >= count)
    assert len(found) > 50
    assert np.mean(found) >= 0.95


def test_a_block_is_over_when_its_last_line_is_and_not_while_the_person_may_be_sent_back():
    def is_over(*steps, **keys):
        trace = scripted(*steps)
        return live_at(trace, ZIGZAG, Conduct(0, **keys), trace.time_s[-1]).is_over

    assert not is_over(1, 2, 3, 4, 5, 6)
    assert is_over(1, 2, 3, 4, 5, 6, ("rest", 0.3))
    assert not is_over(1, 2, 3, 5, 6, ("lift", 10))
    assert is_over(1, 2, 3, 5, 6, ("lift", 16))
    assert is_over(1, 2, 3, 4, 6, ("lift", 16))
    assert not is_over(1, 2, 3, 4, 6, ("lift", 16), pointed_out_s=(5.0,))


def test_while_the_person_is_sent_back_from_the_last_target_the_clock_runs_on_to_the_limit():
    conduct = Conduct(0, limit_s=30, pointed_out_s=(4.5,))
    for places in ((1, 2, 3, 4, 6), (1, 2, 3, 5, 6)):
        trace = scripted(*places, ("lift", 40))
        waiting, late = (live_at(trace, ZIGZAG, conduct, now_s) for now_s in (25, 31))
        assert (waiting.clock_s, waiting.is_over, late.is_over) == (25, False, True)


def watched(before, silent_s, after=None, leaves_silently=False):
    """The watchdog, and the gap that it found."""
    dog, first = Watchdog(leaves_silently), scripted(*before)
    dog.update(first, first.time_s[-1], start_s=0)
    later = after and scripted(*after)
    if later:
        later.time_s[:] += first.time_s[-1] + silent_s
    return dog, dog.update(later, later.time_s[-1] if later else first.time_s[-1] + silent_s, start_s=0)


def test_ink_is_missing_after_a_long_silence_but_not_under_a_resting_or_lifted_pen():
    assert watched([1, 2], 6, after=[4, 5])[1] == (1, 7)
    assert watched([1, 2, ("lift", 1)], 61, after=[4, 5])[1] is None
    assert watched([1, 2], 6, after=[2, 3])[1] is None
    assert watched([1, 2], 6, after=[4, 5], leaves_silently=True)[1] is None


def test_the_examiner_is_told_of_a_silence_only_under_a_pen_on_the_paper():
    assert watched([1, 2], 3)[0].is_silent
    assert not watched([1, 2], 1)[0].is_silent
    assert not watched([1, 2, ("lift", 1)], 61)[0].is_silent


def test_silence_before_the_start_does_not_count():
    dog = Watchdog(False)
    dog.update(scripted(1, ("rest", 1)), 1, start_s=None)
    dog.update(None, 500, start_s=None)
    dog.update(None, 501, start_s=500)
    assert not dog.is_silent


def test_a_sleep_ends_the_block():
    dog = Watchdog(False, clock=iter([0, 1, 1, 601, 601]).__next__)
    dog.check_awake()
    with pytest.raises(DeviceError, match="slept or froze for 600 s"):
        dog.check_awake()


def test_the_computer_is_kept_awake_until_the_block_ends(monkeypatch):
    states, ended = [], Event()

    @contextmanager
    def presenting(on_fail):
        states.append(("held", ended.is_set()))
        ended.set()
        yield
        states.append(("released", ended.is_set()))

    monkeypatch.setattr(wakepy.keep, "presenting", presenting)
    keep_awake(ended)
    assert states == [("held", False), ("released", True)]
