"""What the examiner is told while the pen draws, and when the equipment counts as failed."""

import math
from contextlib import contextmanager
from threading import Event

import pytest
import wakepy

from tests.traces import TWIN, ZIGZAG, scripted
from trailpen.analysis.trail.scorer import Scorer
from trailpen.app.recording.cues import Live, due_cue
from trailpen.app.recording.watchdog import Watchdog, keep_awake
from trailpen.app.study.blocks import Action, conduct_of
from trailpen.drivers.errors import DeviceError


def cue(*steps, actions=(), limit_s=None, **live):
    scorer, trace, actions = Scorer(ZIGZAG), scripted(*steps), tuple(Action(*action) for action in actions)
    scorer.feed(trace)
    score = scorer.score(conduct_of(0, limit_s, actions))
    found = due_cue(ZIGZAG, Live(trace.time_s[-1], score, off_since_s=scorer.off_since_s, **live), actions)
    return found and (found.kind, *(target and target.label for target in found[1:]))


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


def test_only_the_time_limit_is_cued_on_a_sheet_that_seems_to_have_moved():
    astray = 1, 2, TWIN, ("rest", 40), ("lift", 1)
    assert cue(*astray, seems_moved=True)[0] == "moved"
    assert cue(*astray, seems_moved=True, limit_s=20)[0] == "limit"


def watched(before, silent_s, after=None, leaves_silently=False):
    dog, first = Watchdog(leaves_silently), scripted(*before)
    dog.update(first, first.time_s[-1], start_s=0)
    later = after and scripted(*after)
    if later:
        later.time_s[:] += first.time_s[-1] + silent_s
    dog.update(later, later.time_s[-1] if later else first.time_s[-1] + silent_s, start_s=0)
    return dog


def test_a_long_silence_is_a_fault_but_a_resting_or_lifted_pen_is_not():
    assert "nothing for 6 s" in watched([1, 2], 6).fault
    assert "nothing for 6 s" in watched([1, 2], 6, after=[4, 5]).fault
    assert "nothing for 61 s" in watched([1, 2, ("lift", 1)], 61, after=[2, 3]).fault
    assert watched([1, 2], 6, after=[2, 3]).fault is None
    assert watched([1, 2, ("lift", 1)], 40).fault is None
    assert watched([1, 2], 6, after=[4, 5], leaves_silently=True).fault is None
    assert (watched([1, 2], 1).silent_s, watched([1, 2], 3).silent_s) == (0, pytest.approx(3))


def test_silence_before_the_start_does_not_count():
    dog = Watchdog(False)
    dog.update(scripted(1, ("rest", 1)), 1, start_s=None)
    dog.update(None, 500, start_s=None)
    dog.update(None, 501, start_s=500)
    assert (dog.fault, dog.silent_s) == (None, 0)
    assert math.isclose(watched([1], 20).silent_s, 20)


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
