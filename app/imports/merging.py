"""Setting a table's rows beside what the study holds. Gaps are filled in, and more only when asked."""

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.imports.entries import OF_A_VISIT, Entries
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.people import People
from trailpen.app.imports.report import Report
from trailpen.app.imports.rows import Row
from trailpen.app.imports.tally import Tally
from trailpen.app.imports.visits import Visits
from trailpen.app.study.marks import is_erased_code
from trailpen.app.study.participants import find_participant
from trailpen.app.study.study import Study


class Merger:
    """Takes one person's rows at a time, within the import's transaction."""

    def __init__(self, study: Study, options: TableOptions, sheets: dict[str, Sheet], report: Report) -> None:
        self._study, self._report, self._tally = study, report, Tally(options, report)
        self._people, self._visits = People(study, self._tally), Visits(study, self._tally)
        self._entries = Entries(study, self._tally, sheets)
        #: Of everyone in the table.
        self.person_ids: set[str] = set()

    def merge(self, rows: list[Row]) -> None:
        code, conflicts = rows[0].values["id"], len(self._report.conflicts)
        stored = find_participant(self._study, code)
        if not stored and is_erased_code(self._study.db, code):
            self._report.skipped["erased participants"] += 1
            return
        person = self._people.merge(stored, rows)
        self.person_ids.add(person.id)
        for row in rows:
            with self._tally.at(row):
                if row.values.keys() & OF_A_VISIT and (visit := self._visits.find(person, rows)):
                    self._entries.merge(visit)
                if any(f"{p}_errors" in row.values and f"{p}_time" not in row.values for p in "ab"):
                    self._report.skipped["counts of errors without a time"] += 1
        idle = sum(row.number not in self._tally.useful_rows for row in rows)
        if idle and conflicts == len(self._report.conflicts):
            self._report.skipped["rows with nothing new"] += idle
