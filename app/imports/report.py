"""What an import did or would do, and the transaction that makes it all or nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from trailpen.app.errors import InputError
from trailpen.app.progress import Progress
from trailpen.app.study.history import because
from trailpen.app.study.imports import add_import, next_import_number
from trailpen.app.study.log import log
from trailpen.app.study.long_work import all_or_nothing
from trailpen.app.study.study import Study

UPDATE_NOTE = "With --update, the table's values replace the study's, and the old ones stay in the history."
UPDATE_CONSENT_NOTE = "With --update-consent, the table's consent replaces the study's."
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
    #: What was filled in or updated for participants and visits that the study already had.
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Of a table, each column's role.
    columns: dict[str, str] = field(default_factory=dict)
    #: Of pen recordings, each new block's file and score.
    blocks: list[dict[str, object]] = field(default_factory=list)
    #: By which it can be undone. None if nothing was stored.
    number: int | None = None

    @property
    def remedies(self) -> list[str]:
        return [note for note in self.notes if note in (UPDATE_NOTE, UPDATE_CONSENT_NOTE)]

    @property
    def alters(self) -> bool:
        return any(self.added.values()) or any(self.changed.values())

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def run_import(
    study: Study,
    work: Callable[[Report, Progress], None],
    what: str,
    preview: bool,
    progress: Progress,
    reason: str = "",
) -> Report:
    """Let the work fill a report, all or nothing. `what` names the files.

    A preview is the import itself, never committed, so the two cannot differ.
    """

    def attempt(progress: Progress) -> Report:
        report, number = Report(preview), next_import_number(study)
        with because(reason.strip() or f"Import {number}", number):
            work(report, progress)
        if preview:
            return report
        if count := len(report.conflicts):
            lines = [f"Nothing was imported from {what}. Settle these conflicts, in the file or the study:"]
            lines += report.conflicts[:_MOST_LISTED]
            if count > _MOST_LISTED:
                lines.append(f"… and {count - _MOST_LISTED} more, which --preview lists.")
            raise InputError("\n".join([*lines, *report.remedies]))
        if report.alters:
            add_import(study, number, report.added, report.changed)
            log(study, "imported a file", changes=True)
            report.number = number
        return report

    return all_or_nothing(study, attempt, progress, preview)
