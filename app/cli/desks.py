"""Commands that carry changes between studies: bundles, linked desks and disagreements."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trailpen.app.cli import terminal
from trailpen.app.cli.terminal import StudyOption, open_study, print_json, tell
from trailpen.app.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Collection

    from trailpen.app.study.study import Study

SameOption = Annotated[
    list[str] | None, typer.Option("--same-person", metavar="ID", help="It means one person in both.")
]


def merge(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    folder: StudyOption,
    same: SameOption = None,
    preview: Annotated[bool, typer.Option("--preview", help="Change nothing.")] = False,
) -> None:
    """Take a bundle's visits, corrections, withdrawals and erasures into a study."""
    from trailpen.app.bundles.merging import merge_bundle

    with open_study(folder) as study:
        key = terminal.ask("TRAILPEN_BUNDLE_KEY", "Bundle's key", secret=True)
        with terminal.shown_progress() as progress:
            print_json(vars(merge_bundle(study, bundle, key, same or (), preview, progress)))


def link(
    folder: StudyOption,
    shared: Annotated[
        Path | None, typer.Option("--folder", metavar="DIR", help="One that every desk can reach.")
    ] = None,
    end: Annotated[bool, typer.Option("--end", help="Send the last changes, and stop.")] = False,
) -> None:
    """Link this desk to others through a shared folder, or show its link and the link's key."""
    from trailpen.app.bundles.linking import has_link, link_desk
    from trailpen.app.bundles.unlinking import unlink_desk
    from trailpen.app.study.link import link_of

    if shared and end:
        raise InputError("Give --folder or --end, and not both.")
    with open_study(folder) as study:
        study.require("manage")
        if end:
            unlink_desk(study)
        if shared:
            key = terminal.ask("TRAILPEN_LINK_KEY", "Link's key", secret=True) if has_link(shared) else ""
            link_desk(study, shared, key)
            _exchanged(study, ())
            tell("Give the key to each other desk once. Do not keep it in the shared folder.")
        found = link_of(study)
        print_json({name: found and getattr(found, name) for name in ("folder", "desk", "key")})


def exchange(folder: StudyOption, same: SameOption = None) -> None:
    """Exchange changes with the linked desks now."""
    with open_study(folder) as study:
        if same:
            study.require("enter")
        print_json(_exchanged(study, same or ()))


def disagreements(
    folder: StudyOption,
    choice: Annotated[
        str | None,
        typer.Option("--choose", metavar="KEY", help="Take the value that is listed with this key."),
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the history.")] = "",
) -> None:
    """List the values on which desks disagree, after any choice given."""
    from trailpen.app.bundles.exchange import left_out
    from trailpen.app.operations.changes import disagreement_place, history_line
    from trailpen.app.study.disagreements import open_disagreements, settle

    with open_study(folder) as study:
        study.require("enter")
        if choice:
            chosen = [
                (one, at)
                for one in open_disagreements(study)
                for at, key in enumerate(one.keys)
                if key == choice
            ]
            if not chosen:
                raise InputError(f"No open disagreement has the key {choice!r}. List them again.")
            settle(study, *chosen[0], reason)
        listed = []
        for one in open_disagreements(study):
            lines = [history_line(study, rival) for rival in one.rivals]
            values = [
                {
                    "key": key,
                    "value": line.new_value,
                    "account": line.account,
                    "time": line.time,
                    "reason": line.reason,
                }
                for key, line in zip(one.keys, lines, strict=True)
            ]
            code, visit, field = disagreement_place(study, one)
            listed.append({"participant": code, "visit": visit, "field": field, "values": values})
        print_json({"disagreements": listed, "left_out": left_out(study)})


def _exchanged(study: Study, same_people: Collection[str]) -> dict[str, object]:
    from trailpen.app.bundles import exchange as exchanging
    from trailpen.app.study.disagreements import open_disagreements

    with terminal.shown_progress() as progress:
        done = exchanging.exchange(study, same_people, progress=progress)
    for problem in done.problems:
        tell(problem)
    if codes := ", ".join(done.merged.erased_here):
        tell(f"Erased at another desk, and so here, with any model that had learnt from them: {codes}.")
    if codes := ", ".join(done.merged.consent_withdrawn):
        tell(f"Consent was withdrawn at another desk: {codes}.")
    return {
        "sent": done.sent,
        "bundles": done.bundles,
        "added": done.merged.added,
        "erased_here": done.merged.erased_here,
        "consent_withdrawn": done.merged.consent_withdrawn,
        "left_out": exchanging.left_out(study),
        "disagreements": len(open_disagreements(study)),
        "problems": done.problems,
    }
