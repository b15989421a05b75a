"""Scores taken with a stopwatch, where there is no tablet."""

from dataclasses import replace

from trailpen.analysis.trail.score import MOST_TARGETS_A_SECOND, Counts
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError
from trailpen.app.study.blocks import STOP_REASONS, StopReason, add_typed_block
from trailpen.app.study.settings import LIMITS_S
from trailpen.app.study.study import Study

MOST_COUNT = 200


def parse_reason(text: str | None) -> StopReason | None:
    reason = text and text.strip().lower()
    if reason is None or reason in STOP_REASONS:
        return reason
    raise InputError(f"No reason for stopping is named {text!r}. Choose one of: {', '.join(STOP_REASONS)}.")


def stand_in(sheet: Sheet) -> Sheet:
    """For a sheet that we have not seen. Its blank targets give it a fingerprint of its own."""
    targets = [target.model_dump() | {"label": ""} for target in sheet.targets]
    changes = {"name": f"{sheet.test}-{sheet.part}-other-sheet", "targets": targets}
    return Sheet.model_validate(sheet.model_dump() | changes)


def is_stand_in(sheet: Sheet) -> bool:
    return not any(target.label for target in sheet.targets)


def type_block(study: Study, visit_id: str, sheet: Sheet, counts: Counts, reason: StopReason | None) -> str:
    study.require("test")
    counts = checked_counts(sheet, counts, reason, study.settings.limit_s(sheet))
    return add_typed_block(study, visit_id, sheet, counts, reason)


def checked_counts(sheet: Sheet, counts: Counts, reason: StopReason | None, limit_s: float | None) -> Counts:
    """Give either a completion time, or the reason why there is none."""
    time_s, length = counts.completion_s, len(sheet.route)
    if (time_s is None) == (reason is None):
        raise InputError("Give the time if the sheet was finished, or else the reason why it was not.")
    least_s = length / MOST_TARGETS_A_SECOND  # so that 1.23, meant as minutes and seconds, is caught
    if time_s is not None and not least_s <= time_s <= LIMITS_S[1]:
        raise InputError(f"The time must be {least_s:g} to {LIMITS_S[1]} seconds. Type minutes as in 1:23.")
    if time_s is not None and limit_s and time_s > limit_s:
        raise InputError(
            f"{time_s:g} s is past this study's limit of {limit_s:g} s. Enter it as stopped for time."
        )
    if not all(
        0 <= (count or 0) <= MOST_COUNT for count in (counts.errors, counts.pen_lifts, counts.prompts_due)
    ):
        raise InputError(f"Errors, lifts and prompts must each be 0 to {MOST_COUNT}.")
    if time_s is not None:
        counts = replace(counts, targets_reached=length)
    elif not 0 <= (counts.targets_reached or 0) < length:
        raise InputError(f"An unfinished sheet has 0 to {length - 1} targets reached.")
    return counts
