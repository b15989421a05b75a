"""Commands for reviewing scores."""

from typing import TYPE_CHECKING, Annotated

import typer

from trailpen.app.cli.terminal import StudyOption, VisitOption, open_study, print_json, shown_progress
from trailpen.app.cli.visits import ReasonOption
from trailpen.app.errors import InputError

if TYPE_CHECKING:
    from trailpen.app.operations.reviews import Reviewing
    from trailpen.app.study.study import Study


def review(
    folder: StudyOption,
    code: Annotated[str | None, typer.Option("--participant", metavar="ID")] = None,
    block: Annotated[int | None, typer.Option(min=1, help="Its place in the visit, from 1.")] = None,
    number: VisitOption = None,
    accept: Annotated[bool, typer.Option("--accept", help="Accept the score as it stands.")] = False,
    readings: Annotated[
        list[int] | None, typer.Option("--reading", min=1, max=2, help="Settles the next open doubt.")
    ] = None,
    reject_error: Annotated[list[int] | None, typer.Option(metavar="N")] = None,
    reject_target: Annotated[list[int] | None, typer.Option(metavar="N")] = None,
    add_error: Annotated[list[float] | None, typer.Option(metavar="SECONDS")] = None,
    kind: Annotated[
        str, typer.Option(help="Of added errors: set-shifting, sequencing or skip.")
    ] = "sequencing",
    add_target: Annotated[list[float] | None, typer.Option(metavar="SECONDS")] = None,
    start: Annotated[float | None, typer.Option(metavar="SECONDS")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS")] = None,
    valid: Annotated[bool | None, typer.Option("--valid/--invalid", help="Whether it may count.")] = None,
    stopped: ReasonOption = None,
    reason: Annotated[str, typer.Option(help="Why the score is changed.")] = "",
) -> None:
    """List a block's events, or accept or correct its score. With no block, list those that need review."""
    from trailpen.app.operations.stopwatch import parse_reason

    if code is None or block is None:
        changes = readings, reject_error, reject_target, add_error, add_target, start, end, valid, stopped
        if accept or any(given is not None for given in (code, block, number, *changes)):
            raise InputError(
                "Give both --participant and --block, or only --study to list what needs review."
            )
        with open_study(folder) as study:
            _print_waiting(study)
        return
    with open_study(folder) as study:
        draft = _open(study, code, number, block)
        for rejected, numbers in (("error", reject_error), ("target", reject_target)):
            for place in sorted(set(numbers or ()), reverse=True):
                draft.reject(rejected, place)
        for reading in readings or ():
            if not draft.doubts:
                raise InputError("There are more readings than open doubts. List the block's events first.")
            draft.settle(draft.doubts[0], is_first_reading=reading == 1)
        for edit, times_s in (
            (draft.move_start, [start]),
            (draft.add_target, add_target),
            (draft.move_end, [end]),
        ):
            for time_s in sorted(time_s for time_s in times_s or () if time_s is not None):
                edit(time_s)
        for time_s in add_error or ():
            draft.add_error(time_s, kind)
        draft.valid = draft.valid if valid is None else valid
        draft.stop_reason = parse_reason(stopped) or draft.stop_reason
        if accept or draft.is_changed:
            draft.save(reason, accept or draft.is_edited)
    _print_block(draft)


def agreement(folder: StudyOption) -> None:
    """Report how often reviewed and automatic scores agree."""
    from trailpen.app.operations import reviews

    with open_study(folder) as study:
        print_json(vars(reviews.agreement(study)))


def _open(study: Study, code: str, number: int | None, block: int) -> Reviewing:
    from trailpen.app.operations.finding import find_visit
    from trailpen.app.operations.reviews import Reviewing
    from trailpen.app.study.blocks import blocks_of

    blocks = blocks_of(study, find_visit(study, code, number).id)
    if block > len(blocks):
        raise InputError(f"That visit has no block {block}, only {len(blocks)}. See `trailpen results`.")
    return Reviewing(study, blocks[block - 1])


def _print_block(draft: Reviewing) -> None:
    from trailpen.app.operations.doubts import reading_texts

    events = []
    for event in draft.events:
        events.append(event._asdict() | {"time_s": round(event.time_s, 3)})
        if event.kind == "doubt" and draft.score:
            events[-1]["readings"] = reading_texts(draft.doubts[event.number - 1], draft.score.counts)
    print_json(draft.scored.summary() | {"events": events})


def _print_waiting(study: Study) -> None:
    from trailpen.app.operations.waiting_reviews import waiting_reviews

    with shown_progress() as progress:
        waiting = waiting_reviews(study, progress)
    print_json({"blocks": [block._asdict() for block in waiting]})
