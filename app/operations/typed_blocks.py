"""Correcting, adding and taking out a visit's stopwatch scores."""

from collections.abc import Mapping
from dataclasses import replace

from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.typed_times import Entry, parse_entry
from trailpen.app.errors import InputError
from trailpen.app.operations.changes import time_text
from trailpen.app.operations.scores import score_block
from trailpen.app.operations.stopwatch import checked_counts, is_stand_in, parse_reason, stand_in
from trailpen.app.study.blocks import (
    Block,
    StopReason,
    add_typed_block,
    blocks_of,
    retype_block,
    set_typed,
    withdraw_block,
)
from trailpen.app.study.participants import tidy
from trailpen.app.study.sheets import sheets_to_give
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit

#: By the end of a field's name, as in b_errors, its name in Counts.
TYPED_FIELDS = {
    "time": "completion_s",
    "errors": "errors",
    "reached": "targets_reached",
    "lifts": "pen_lifts",
    "prompts": "prompts_due",
}


def is_correctable(block: Block) -> bool:
    """Whether it was timed by stopwatch: typed in, or with the desk's own keys."""
    return block.source == "stopwatch" and block.status != "recording"


def typed_values(study: Study, block: Block) -> dict[str, str]:
    """A stopwatch block's fields, as one would type them."""
    held, reason = _held(study, block)
    counts = {name: getattr(held, attribute) for name, attribute in TYPED_FIELDS.items()}
    texts = {name: "" if count is None else str(count) for name, count in counts.items()}
    texts["time"] = time_text(held.completion_s, reason, block.conduct.limit_s, None)
    return texts | ({} if reason else {"reached": ""})


def correct_typed(
    study: Study, visit: Visit, role: str, values: Mapping[str, str], place: int | None
) -> None:
    """Set fields of the part's stopwatch block. A time adds a missing one, and an empty time takes it out."""
    blocks = blocks_of(study, visit.id)
    block = _chosen(blocks, role, place)
    entry = _entry(values["time"]) if "time" in values else None
    if entry and not any(entry):
        if block:
            withdraw_block(study, block.id)
        return
    if block:
        sheet, limit_s, (counts, reason) = block.sheet, block.conduct.limit_s, _held(study, block)
        block_id = block.id if block.typed else retype_block(study, block, counts, reason)
    elif entry:
        sheet, counts, reason = _sheet_for(study, visit, role, blocks), Counts(*[None] * 5), None
        limit_s = study.settings.limit_s(sheet)
    else:
        raise InputError(f"That visit has no time for {role.upper()}. Give {role}_time too.")
    if entry:
        if entry.completion_s is None and counts.completion_s is not None:
            counts = replace(counts, targets_reached=None)
        counts, reason = replace(counts, completion_s=entry.completion_s), parse_reason(entry.stop_reason)
        limit_s = entry.limit_s or (None if is_stand_in(sheet) else limit_s)
    others = {TYPED_FIELDS[name]: _count(text) for name, text in values.items() if name != "time"}
    if others.get("targets_reached") is not None and counts.completion_s is not None:
        raise InputError("Targets reached are noted only for an unfinished part. Leave them empty.")
    counts = checked_counts(sheet, replace(counts, **others), reason, limit_s)
    if block:
        set_typed(study, block_id, counts, reason, limit_s)
    else:
        add_typed_block(study, visit.id, sheet, counts, reason, started_at=visit.started_at, limit_s=limit_s)


def _held(study: Study, block: Block) -> tuple[Counts, StopReason | None]:
    """Its counts, with the desk's time to a tenth of a second, and why it was stopped."""
    scored = score_block(study, block)
    counts = scored.counts
    assert counts
    if counts.completion_s is None:
        return counts, scored.stop_reason or "equipment"
    return counts if block.typed else replace(counts, completion_s=round(counts.completion_s, 1)), None


def _chosen(blocks: list[Block], role: str, place: int | None) -> Block | None:
    """The part's stopwatch block. None if the part was not given."""
    attempts = {at: block for at, block in enumerate(blocks, 1) if block.sheet.role == role}
    typed = {at: block for at, block in attempts.items() if is_correctable(block)}
    if attempts and not typed:
        title = next(iter(attempts.values())).sheet.title
        raise InputError(f"{title} was recorded with the pen. Correct it by reviewing its score.")
    places = " or ".join(map(str, typed))
    if place is not None and place not in typed:
        raise InputError(
            f"Block {place} is not a stopwatch attempt at that part. Choose {places or 'no block'}."
        )
    if place is None and len(typed) > 1:
        raise InputError(f"That part was timed more than once. Say which block to correct: {places}.")
    return typed[place] if place else next(iter(typed.values()), None)


def _sheet_for(study: Study, visit: Visit, role: str, blocks: list[Block]) -> Sheet:
    """The study's own, unless the visit's other times were imported from other sheets."""
    sheet = next(sheet for sheet in sheets_to_give(study, visit.form) if sheet.role == role)
    return stand_in(sheet) if any(is_stand_in(block.sheet) for block in blocks) else sheet


def _entry(text: str) -> Entry:
    word = tidy(text).lower()
    entry = Entry(stop_reason="time") if word == "time" else parse_entry(word)
    if word and not any(entry):
        raise InputError(f"{text!r} is a code for a missing time. To take the time out, leave it empty.")
    return entry


def _count(text: str) -> int | None:
    if not (digits := tidy(text)):
        return None
    if not digits.isdecimal() or len(digits) > 4:
        raise InputError(f"{text!r} is not a count. Type a whole number, or leave it empty.")
    return int(digits)
