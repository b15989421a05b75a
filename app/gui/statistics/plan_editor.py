"""Confirming a plan: which column plays which part, and each method's options."""

import json
import re
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS
from trailpen.analysis.statistics.plan import Plan, parse_plan
from trailpen.analysis.table import key_of
from trailpen.app.gui.dialog import form
from trailpen.app.gui.widgets import STRETCH, choice, column, label, offer, row, scrolled, table
from trailpen.app.operations.statistics import Overview

_GROUPED = {"norms", "trajectory", "hierarchical"}
_AGED = {"norms", "trajectory"}
_LISTS = ("groups", "visits", "exclude", "maxima")


class PlanEditor(QWidget):
    """What it has no field for stays as the plan had it."""

    def __init__(self, overview: Overview) -> None:
        super().__init__()
        self._plan, self._columns = overview.plan, overview.columns
        self._spelt = {key_of(name): name for name in overview.columns}
        methods: set[str] = {*self._plan.methods}
        roles = {
            "participant": (self.tr("Participant"), methods),
            "month": (self.tr("Planned month"), methods),
            "group": (self.tr("Group"), methods),
            "age": (self.tr("Age"), _GROUPED),
            **{name: (name.capitalize(), {"mmse"}) for name in CATEGORIES},
            "version": (self.tr("MMSE version"), {"mmse"}),
            "set": (self.tr("Training or validation"), {"mmse"}),
            "apoe": (self.tr("APOE"), {"mmse"}),
        }
        self.roles = {
            role: self._column(getattr(self._plan.roles, role))
            for role, (_, m) in roles.items()
            if m & methods
        }
        self.control, self.time = choice({}), self._column(self._plan.time, self.tr("The planned month"))
        self.roles["group"].currentIndexChanged.connect(self._list_groups)
        self._list_groups()
        versions = {None: self.tr("As its column says, or 30")} | {
            n: self.tr("{} points").format(n) for n in VERSIONS
        }
        self.version = choice(versions, value=self._plan.version)
        lines = {
            "groups": (self.tr("Only these groups"), self.tr("All"), methods),
            "visits": (self.tr("Only these months"), self.tr("All"), methods),
            "change_point": (self.tr("Change point (month)"), self.tr("None"), {"trajectory"}),
            "exclude": (self.tr("Rerun without"), self.tr("Outliers' codes"), {"trajectory"}),
            "replicates": (self.tr("Bootstrap samples"), "1000", {"hierarchical"}),
            "maxima": (self.tr("Or our own maxima"), "10, 3, 5, 3, 9", {"mmse"}),
            "clusters": (self.tr("Clusters"), "5", {"mmse", "clustering"}),
        }
        self.lines = {
            key: QLineEdit(_text(getattr(self._plan, key)), placeholderText=hint)
            for key, (_, hint, needed) in lines.items()
            if needed & methods
        }
        boxes = (
            (self.tr("The controls are"), self.control, _GROUPED),
            (self.tr("The trend follows"), self.time, {"hierarchical"}),
            (self.tr("Version for all rows"), self.version, {"mmse"}),
        )
        fields = form(
            *((roles[role][0], box) for role, box in self.roles.items()),
            *((text, box) for text, box, needed in boxes if needed & methods),
            *((lines[key][0], line) for key, line in self.lines.items()),
        )
        side = scrolled(fields, STRETCH)
        side.setFixedWidth(360)
        advice = label(
            self.tr("These are suggestions from the columns' names. Check them, then run."), "muted"
        )
        self.setLayout(column(advice, row(side, self._uses(methods))))

    def plan(self) -> Plan:
        plan = self._plan.model_dump(mode="json")
        plan["roles"] |= {role: box.currentData() for role, box in self.roles.items()}
        plan |= {key: getattr(self, key).currentData() for key in ("control", "time", "version")}
        for key, line in self.lines.items():
            parts = [part.strip() for part in re.split("[,;]", line.text()) if part.strip()]
            plan[key] = parts if key in _LISTS else line.text().strip()
            if not plan[key]:
                del plan[key]
        rows = {name: self._ticks(at) for at, name in enumerate(self._columns)}
        for key in {"covariates", "medications", "columns"} & {*self._keys}:
            plan[key] = [name for name, ticks in rows.items() if ticks[key]]
        if "tests" in self._keys:
            plan["tests"] = [_measure(name, ticks) for name, ticks in rows.items() if ticks["tests"]]
            if {key_of(test["name"]) for test in plan["tests"]} != {key_of(t.name) for t in self._plan.tests}:
                plan["outcomes"] = []  # so that they follow the tests
        return parse_plan(json.dumps(plan))

    def _column(self, name: str | None, without: str = "") -> Any:
        texts = {None: without or self.tr("No column")} | {column: column for column in self._columns}
        return choice(texts, value=name and self._spelt.get(key_of(name)))

    def _list_groups(self) -> None:
        names = self._columns.get(self.roles["group"].currentData(), [])
        control = next((name for name in names if key_of(name) == key_of(self._plan.control)), None)
        offer(self.control, {None: self.tr("Choose…")} | {name: name for name in names}, control)

    def _uses(self, methods: set[str]) -> QTableWidget:
        """A row for each column of the data, with a tick for each use."""
        uses = {
            "tests": (self.tr("Is a test"), _GROUPED),
            "lower": (self.tr("Lower is better"), _GROUPED),
            "log": (self.tr("Logarithm"), _AGED),
            "loess": (self.tr("Curved in age"), _AGED),
            "domain": (self.tr("Domain"), {"hierarchical"}),
            "covariates": (self.tr("Covariate"), {"hierarchical"}),
            "medications": (self.tr("Is a medication"), {"mmse"}),
            "columns": (self.tr("Cluster by it"), {"clustering"}),
        }
        self._keys = [key for key, (_, needed) in uses.items() if needed & methods]
        self.table = grid = table([self.tr("Column"), *(uses[key][0] for key in self._keys)])
        grid.setAccessibleName(self.tr("What each column is used for"))
        grid.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        grid.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectItems)
        grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        grid.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        grid.verticalHeader().setDefaultSectionSize(24)
        grid.setRowCount(len(self._columns))
        tests = {key_of(test.name): test for test in self._plan.tests}
        for at, name in enumerate(self._columns):
            test = tests.get(key_of(name))
            states = {
                "tests": test,
                "lower": test and test.direction < 0,
                "log": test and test.log,
                "loess": test and test.adjust == "loess",
            }
            grid.setItem(at, 0, title := QTableWidgetItem(name))
            title.setFlags(Qt.ItemFlag.ItemIsEnabled)
            for place, key in enumerate(self._keys, 1):
                grid.setItem(at, place, cell := QTableWidgetItem())
                if key == "domain":
                    cell.setText((test and test.domain) or "")
                    continue
                ticked = (
                    states[key] if key in states else key_of(name) in map(key_of, getattr(self._plan, key))
                )
                cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
                cell.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
            grid.setRowHidden(
                at, name in (self.roles[role].currentData() for role in ("participant", "month", "group"))
            )
        return grid

    def _ticks(self, at: int) -> dict[str, Any]:
        cells = {key: self.table.item(at, place) for place, key in enumerate(self._keys, 1)}
        return {
            key: cell.text().strip() if key == "domain" else cell.checkState() == Qt.CheckState.Checked
            for key, cell in cells.items()
            if cell
        }


def _measure(name: str, ticks: dict[str, Any]) -> dict[str, object]:
    return {
        "name": name,
        "direction": -1 if ticks["lower"] else 1,
        "adjust": "loess" if ticks.get("loess") else "linear",
        "log": ticks.get("log", False),
        "domain": ticks.get("domain") or None,
    }


def _text(value: object) -> str:
    values = value if isinstance(value, tuple) else () if value is None else (value,)
    return ", ".join(one if isinstance(one, str) else f"{one:g}" for one in values)
