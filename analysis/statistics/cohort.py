"""A long table, checked once: who each row is, at which visit, and in which group."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices, Mask, Texts
from trailpen.analysis.statistics.frames import whole
from trailpen.analysis.statistics.plan import Measure, Plan
from trailpen.analysis.statistics.wording import counted, listed
from trailpen.analysis.table import ages, categories, column_named, find_column, numbers, refuse_rows, texts
from trailpen.analysis.trail.trace import Floats

#: Takes what is being done, and the share of one method that is finished. It may raise, to cancel.
Progress = Callable[[str, float], None]

_LARGEST = 1e15


class Groups(NamedTuple):
    #: The controls first, then the others in alphabetical order.
    names: tuple[str, ...]
    #: Each row's place in `names`.
    code: Indices


@dataclass(frozen=True)
class Cohort:
    """Rows are sorted by participant and month, so that no result depends on their order in the table."""

    table: pd.DataFrame
    plan: Plan
    participant: Texts
    month: Floats
    #: Each row's position in the table as it was given.
    place: Indices
    #: What has been left out, for the reader. Every part of a cohort adds to the same list.
    notes: list[str]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def only(self, rows: Mask | Indices) -> Self:
        parts = self.participant[rows], self.month[rows], self.place[rows]
        return type(self)(self.table.iloc[rows], self.plan, *parts, self.notes)

    @cached_property
    def person(self) -> Indices:
        """Each row's person, numbered from 0."""
        return np.unique(self.participant, return_inverse=True)[1]

    @cached_property
    def first(self) -> Indices:
        """Each person's first row."""
        return np.unique(self.person, return_index=True)[1]

    def optional(self, role: str) -> str | None:
        """The column in a role. Only a column that the plan names itself has to exist."""
        name = getattr(self.plan.roles, role)
        return name and (find_column(self.table, name) if name == role else column_named(self.table, name))

    def required(self, role: str) -> str:
        if (column := self.optional(role)) is None:
            raise AnalysisError(
                f"There is no column {role!r}. Add it, or name the column that plays its part under `roles` "
                f"in the plan. The table has {listed(self.table.columns, 30)}."
            )
        return column

    def values(self, name: str) -> Floats:
        values = numbers(self.table, name)
        refuse_rows(self.table, name, np.abs(values) > _LARGEST, "is too large to be a score. Correct it.")
        return values

    def scores(self, name: str) -> Floats:
        """A column that has to vary."""
        values = self.values(name)
        if len(distinct := np.unique(values[np.isfinite(values)])) < 2:
            state = (
                f"is constant: every row with a value has {distinct[0]:g}" if len(distinct) else "is empty"
            )
            raise AnalysisError(f"Column {name!r} {state}. Correct it, or leave it out of the plan.")
        return values

    @cached_property
    def age(self) -> Floats:
        return ages(self.table, self.required("age"))

    @property
    def tests(self) -> Sequence[Measure]:
        if not self.plan.tests:
            raise AnalysisError("The plan names no tests. List their columns under `tests`.")
        refuse_repeats(self.table, [test.name for test in self.plan.tests])
        return self.plan.tests

    def per_person(self, name: str, cells: Texts) -> Texts:
        """For a fact about a person, such as their group: one row may state it for all of theirs."""
        stated = np.flatnonzero(cells != "")[::-1]
        known = np.zeros(len(self.first), cells.dtype)
        known[self.person[stated]] = cells[stated]
        cause = "differs from this participant's earlier visit. Give each participant one value."
        refuse_rows(self.table, name, (cells != "") & (cells != known[self.person]), cause)
        return known[self.person]

    @cached_property
    def group(self) -> Texts:
        column = self.required("group")
        return self.per_person(column, categories(self.table, column))

    def group_named(self, name: str | None, key: str) -> str:
        """The table's spelling of the group that the plan gives under `key`."""
        names = np.unique(self.group[self.group != ""]).tolist()
        for known in names:
            if name is not None and known.casefold().split() == name.casefold().split():
                return str(known)
        cause = f"has no group {name!r}" if name else "needs one group to be the controls"
        remedy = f"Set `{key}` in the plan to one of: {listed(names, 30)}" if names else "Fill in the groups"
        raise AnalysisError(f"Column {self.required('group')!r} {cause}. {remedy}.")

    def with_groups(self) -> Self:
        """Without the people whose group is not known."""
        self.group_named(self.plan.control, "control")
        if unknown := int((self.group[self.first] == "").sum()):
            self.note(f"Left out for having no group: {counted(unknown, 'participant')}.")
        return self.only(self.group != "")

    @cached_property
    def groups(self) -> Groups:
        control = self.group_named(self.plan.control, "control")
        found, codes = np.unique(self.group, return_inverse=True)
        names = (control, *sorted(set(found.tolist()) - {control}, key=str.casefold))
        return Groups(names, np.array([names.index(name) for name in found], np.intp)[codes])

    def compared_groups(self) -> Groups:
        if len(self.groups.names) < 2:
            raise AnalysisError(
                f"Column {self.required('group')!r} holds only the controls, {self.groups.names[0]!r}. "
                "Add a group to compare with them."
            )
        return self.groups

    def frame(self, columns: Mapping[str, object]) -> pd.DataFrame:
        """A result for each row, in the order and with the index of the table as it was given."""
        rows = {"participant": self.participant, "month": whole(self.month), **columns}
        return pd.DataFrame(rows).set_axis(self.table.index).iloc[np.argsort(self.place)]


def read_cohort(table: pd.DataFrame, plan: Plan) -> Cohort:
    """With no participant column each row is a person, and with no month column each is a baseline."""
    if table.empty:
        raise AnalysisError("The table has no rows. Add a row for each participant and visit.")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise AnalysisError(f"Two columns are named {twice!r}. Rename or delete one.")
    table, rows = table.rename(columns=str), np.arange(len(table))
    cohort = Cohort(table, plan, np.array(table.index, str), np.zeros(len(table)), rows, [])
    if column := cohort.optional("month"):
        cohort = replace(cohort, month=_months(table, column))
    if column := cohort.required("participant") if cohort.month.any() else cohort.optional("participant"):
        cohort = replace(cohort, participant=texts(table, column))
        refuse_rows(table, column, cohort.participant == "", "names no participant. Fill it in.")
    cohort = cohort.only(np.lexsort((cohort.month, cohort.participant)))
    if plan.methods != ("growth",):  # which has a time of its own
        _refuse_duplicates(cohort)
    if plan.groups:
        chosen = np.isin(cohort.group, [cohort.group_named(name, "groups") for name in plan.groups])
        cohort = _chosen(cohort, chosen, "groups")
    return _chosen(cohort, np.isin(cohort.month, plan.visits), "visits") if plan.visits else cohort


def _months(table: pd.DataFrame, name: str) -> Floats:
    values = numbers(table, name)
    wrong = ~((values >= 0) & (values <= 1500))
    refuse_rows(table, name, wrong, "is no number of months since baseline. Write 0 or more.")
    return values


def refuse_repeats(table: pd.DataFrame, names: Iterable[str]) -> None:
    columns = pd.Index([column_named(table, name) for name in names])
    if columns.has_duplicates:
        raise AnalysisError(f"The plan uses column {columns[columns.duplicated()][0]!r} twice. Use it once.")


def _chosen(cohort: Cohort, rows: Mask, key: str) -> Cohort:
    if not rows.any():
        raise AnalysisError(f"No row belongs to the plan's `{key}`. Correct that list, or remove it.")
    if not rows.all():
        cohort.note(f"Left out for lying outside the chosen {key}: {counted(int((~rows).sum()), 'row')}.")
    return cohort.only(rows)


def _refuse_duplicates(cohort: Cohort) -> None:
    again = (cohort.participant[1:] == cohort.participant[:-1]) & (cohort.month[1:] == cohort.month[:-1])
    if again.any():
        at, column = int(again.argmax()), cohort.optional("month")
        where = (
            f"Columns {cohort.optional('participant')!r} and {column!r}" if column else "With no month column"
        )
        raise AnalysisError(
            f"{where}, rows {cohort.table.index[at]} and {cohort.table.index[at + 1]}: participant "
            f"{cohort.participant[at]} has a duplicate visit at month {cohort.month[at]:g}. "
            "Delete one row, or correct its month."
        )
