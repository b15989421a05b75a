"""Finding or adding the visit that a table's row is about."""

from datetime import date

from trailpen.app.errors import InputError
from trailpen.app.imports.rows import Row
from trailpen.app.imports.tally import Tally
from trailpen.app.study.former import former_days, moved_visits, was_imported
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import (
    Visit,
    add_visit,
    set_day,
    start_of,
    visits_of,
)


class Visits:
    def __init__(self, study: Study, tally: Tally) -> None:
        self._study, self._tally = study, tally
        self._moved = moved_visits(study)

    def find(self, person: Participant, rows: list[Row]) -> Visit | None:
        """By its day; or, for a row without one, by its planned month. None if the row is passed over.

        `rows` are all of the person's.
        """
        values, visits = self._tally.row.values, visits_of(self._study, person.id)
        same_month = [one for one in visits if "month" in values and one.assessment.month == values["month"]]
        if "date" not in values and same_month:
            return same_month[0]
        day = self._tally.row_day()
        if person.born and day.isoformat() < person.born:
            raise InputError(f"the visit on {day} comes before the birth. Correct either date.")
        if same_day := [visit for visit in visits if visit.day == day]:
            return same_day[0]
        if person.id not in self._tally.new_ids:
            former = former_days(self._study, person.id, self._moved.get(person.id, []))
            if day in former.gone:
                self._tally.report.skipped["visits that were withdrawn or moved"] += 1
                return None
            if corrected := [visit for visit in visits if visit.id == former.corrected.get(day)]:
                self._tally.report.note(
                    self._tally.line(f"{day} was corrected to {corrected[0].day}, which stays.")
                )
                return corrected[0]
            if self._tally.options.update and (missing := self._not_in_table(visits, rows)):
                return self._dated_anew(missing, same_month, day)
        visit = add_visit(self._study, person.id, start_of(day))
        self._tally.added("visits", visit.id)
        return visit

    def _not_in_table(self, visits: list[Visit], rows: list[Row]) -> list[Visit]:
        """The person's imported visits on days that none of their rows has."""
        days = {row.values.get("date") for row in rows}
        earlier = [visit for visit in visits if visit.id not in self._tally.new_ids and visit.day not in days]
        return [visit for visit in earlier if was_imported(self._study, visit.id)]

    def _dated_anew(self, missing: list[Visit], same_month: list[Visit], day: date) -> Visit | None:
        """A new day may be a new visit, or a corrected date. Only the planned month can tell."""
        if not (same := [visit for visit in same_month if visit in missing]):
            self._tally.conflict(
                f"{day} may be a new visit, or the right date of the one on {missing[0].day}. Correct that "
                "date in the study first, or import new visits without updating."
            )
            return None
        self._tally.report.changes.append(self._tally.line(f"the date changes from {same[0].day} to {day}."))
        set_day(self._study, same[0].id, day)
        self._tally.filled("visits", same[0].id, [])
        return same[0]
