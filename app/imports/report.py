"""What an import did or would do, and the transaction that makes it all or nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from trailpen.app.errors import InputError
from trailpen.app.study.log import log
from trailpen.app.study.study import Study

_MOST_LISTED = 20


@dataclass
class Report:
    """It never holds a name."""

    preview: bool
    added: dict[str, int] = field(default_factory=lambda: {"participants": 0, "visits": 0, "blocks": 0})
    changed: dict[str, int] = field(default_factory=lambda: {"participants": 0, "visits": 0, "blocks": 0})
    #: By reason.
    skipped: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)
    #: What was filled in for participants and visits that the study already had.
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Of a table, each column's role.
    columns: dict[str, str] = field(default_factory=dict)
    #: Of pen recordings, each new block's file and score.
    blocks: list[dict[str, object]] = field(default_factory=list)

    @property
    def alters(self) -> bool:
        return any(self.added.values()) or any(self.changed.values())

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


@contextmanager
def importing(study: Study, report: Report, what: str) -> Iterator[None]:
    """A preview is the import itself, never committed, so the two cannot differ."""
    with study.db.transaction(keep=not report.preview):
        yield
        if report.preview:
            return
        if count := len(report.conflicts):
            more = [f"… and {count - _MOST_LISTED} more, which --preview lists."] * (count > _MOST_LISTED)
            heading = f"Nothing was imported from {what}. Settle these conflicts, in the file or the study:"
            raise InputError("\n".join([heading, *report.conflicts[:_MOST_LISTED], *more]))
        if report.alters:
            log(study, "imported a file", changes=True)
