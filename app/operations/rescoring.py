"""Blocks that were given under earlier scoring rules, whose examiner followed other cues."""

from trailpen.analysis.trail.lines import REACH_MM, Lines
from trailpen.analysis.trail.score import SAME_TIME_S, Score, is_same_time
from trailpen.app.study.blocks import Block, EarlierScore


def may_have_changed(block: Block, earlier: EarlierScore, score: Score, is_valid: bool, lines: Lines) -> bool:
    """Whether the time, the errors or the validity differ, or might if the earlier score was never stored."""
    if earlier.valid is None:
        return not _is_plain(block, score, lines)
    has_same_time = is_same_time(earlier.completion_s, score.completion_s)
    return not (has_same_time and earlier.errors == len(score.mistakes) and earlier.valid == is_valid)


def _is_plain(block: Block, score: Score, lines: Lines) -> bool:
    """Whether the drawing has nothing on which the two sets of rules disagree."""
    if block.fault or not score.follows_sheet:
        return False
    if score.start_s is None or not len(lines.ink):
        return not len(lines.ink)
    stays = [stay for stay in lines.stays if stay.time_s <= score.end_s]
    if block.conduct.signal_s is None:
        has_same_start = score.start_s - lines.ink.time_s[0] <= SAME_TIME_S
    else:
        has_same_start = not score.early_start and all(
            s.target == 0 for s in stays if s.time_s < score.start_s
        )
    if not has_same_start or any(reach.how not in ("hit", "moved on") for reach in score.reached):
        return False
    # The earlier rules counted any halt within reach of a wrong target, and nothing else.
    excursions_s = [(mistake.time_s, mistake.corrected_s or score.end_s) for mistake in score.mistakes]
    wrong = [
        stay
        for stay in stays
        if stay.gap_mm <= REACH_MM
        and stay.target > sum(reach.time_s <= stay.time_s for reach in score.reached)
    ]
    found = [
        [stay for stay in wrong if stay.time_s <= until_s and stay.halts[-1].until_s >= since_s]
        for since_s, until_s in excursions_s
    ]
    return all(len(own) == 1 for own in found) and len(found) == len(wrong)
