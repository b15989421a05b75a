"""Undoing an import. What it added is withdrawn and what it changed goes back, unless worked on since."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from trailpen.app.errors import InputError
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.facts import Table, facts_of, is_given
from trailpen.app.study.history import Change, because, by_field, load_changes, required_reason
from trailpen.app.study.imports import list_imports, mark_undone
from trailpen.app.study.log import log
from trailpen.app.study.long_work import all_or_nothing
from trailpen.app.study.records import Row, change_facts, find_row, get_row, table_of
from trailpen.app.study.study import Study

#: A record is new with the first entry of one of these.
_FIRST_FIELDS = ("pseudonym", "participant", "time", "recording")


@dataclass
class Undone:
    preview: bool
    #: By table, the records that the import had added.
    withdrawn: Counter[str] = field(default_factory=Counter)
    #: How many values are again as they were before it.
    restored: int = 0
    #: What stays as it is, and why. It never holds a name.
    kept: list[str] = field(default_factory=list)


def undo_import(
    study: Study, number: int, reason: str, preview: bool = False, progress: Progress = quiet
) -> Undone:
    """All or nothing. Each step is a change like any other, with a history, and reaches other desks."""
    with because(reason if preview else required_reason(reason)):
        return all_or_nothing(study, partial(_undo, study, number, preview), progress, preview)


def _undo(study: Study, number: int, preview: bool, progress: Progress) -> Undone:
    found = next((one for one in list_imports(study) if one.number == number), None)
    if found is None or found.undone:
        raise InputError(f"There is no import {number} to undo. List the imports, and choose another.")
    undoing = _Undoing(study, load_changes(study.db, "import_number = ?", number), Undone(preview))
    undoing.undo(progress)
    mark_undone(study, number)
    log(study, f"undid import {number}", changes=True)
    return undoing.undone


class _Undoing:
    def __init__(self, study: Study, changes: list[Change], undone: Undone) -> None:
        self._study, self._db, self.undone = study, study.db, undone
        self._changes: dict[str, list[Change]] = {}
        for change in sorted(changes, key=lambda change: len(change.follows)):
            self._changes.setdefault(change.subject, []).append(change)
        self._added = {one.subject for one in changes if one.field in _FIRST_FIELDS and not one.follows}

    def undo(self, progress: Progress) -> None:
        """Visits go before their people, who stay as long as they have one."""
        tables = {}
        for subject in self._changes:
            progress("Finding what it changed", 0)
            tables[subject] = table_of(self._db, subject)
        order: tuple[Table, ...] = ("visits", "blocks", "participants")
        steps = [(table, subject) for table in order for subject in tables if tables[subject] == table]
        for done, (table, subject) in enumerate(steps):
            progress("Undoing the import", done / len(steps))
            row = get_row(self._db, table, subject)
            if subject not in self._added:
                self._restore(table, row)
            elif table == "blocks" and row["visit_id"] in self._added:
                continue  # it goes or stays with its visit
            elif self._is_as_imported(table, row):
                change_facts(self._study, table, subject, {"withdrawn": 1})
                log(self._study, "withdrew what an import had added", subject, changes=True)
                self.undone.withdrawn[table] += 1
            elif not row["withdrawn"]:
                self.undone.kept.append(f"{self._where(table, row)} stays: it was worked on since.")

    def _is_as_imported(self, table: Table, row: Row) -> bool:
        """Whether it holds just what the import gave it."""
        imported = {change.field: change.new for change in self._changes[row["id"]]}
        facts = facts_of(table, row)
        if any(facts.get(name) != imported.get(name) for name in {*facts, *imported} - {"recording"}):
            return False
        if table == "participants":
            return not self._db.run("SELECT 1 FROM standing_visits WHERE participant_id = ?", row["id"])
        blocks = self._db.run("SELECT * FROM blocks WHERE visit_id = ? AND NOT withdrawn", row["id"])
        return all(one["id"] in self._added and self._is_as_imported("blocks", dict(one)) for one in blocks)

    def _restore(self, table: Table, row: Row) -> None:
        facts, restored = facts_of(table, row), {}
        for name, changes in by_field(self._changes[row["id"]]).items():
            before, after = changes[0].old, changes[-1].new
            if before == after or facts.get(name) == before:
                continue
            if facts.get(name) != after:
                self.undone.kept.append(
                    f"{self._where(table, row)} keeps its {name}, which was changed since."
                )
            elif name == "consent" and is_given(before) and not is_given(after):
                self.undone.kept.append(f"{row['code']} stays without consent. Record it anew if it holds.")
            else:
                restored[name] = before
        if restored:
            change_facts(self._study, table, row["id"], restored)
            log(self._study, "took back what an import had changed", row["id"], changes=True)
            self.undone.restored += len(restored)

    def _where(self, table: Table, row: Row) -> str:
        if table == "participants":
            return str(row["code"])
        visit = get_row(self._db, "visits", row["visit_id"]) if table == "blocks" else row
        person = find_row(self._db, "participants", visit["participant_id"])
        place = f"{person and person['code']}'s visit of {visit['started_at'][:10]}"
        return f"A block of {place}" if table == "blocks" else place
