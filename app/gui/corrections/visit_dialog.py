"""Typing a visit's date and stopwatch scores: for a past visit, or to correct one."""

from itertools import pairwise

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from trailpen.app.errors import InputError
from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import label
from trailpen.app.operations.corrections import correct
from trailpen.app.operations.typed_blocks import TYPED_FIELDS, is_correctable, typed_values
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.participants import parse_day
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, add_past_visit, visits_of


class VisitDialog(Dialog):
    """With no visit, it enters one for a past day."""

    def __init__(self, parent: QWidget, study: Study, participant_id: str, visit: Visit | None) -> None:
        title = (
            parent.tr("Correct the visit of {}").format(visit.when) if visit else parent.tr("A past visit")
        )
        super().__init__(parent, title, 700)
        self._study, self._participant_id, self._visit = study, participant_id, visit
        self.day = QLineEdit(str(visit.day) if visit else "", placeholderText=self.tr("As in 2024-03-27"))
        self.reason = reason_field(self)
        #: Of the visit that was saved.
        self.visit_id = ""
        #: For each row: its part, its block's id if it has one, and its fields as first shown.
        self._rows: list[tuple[str, str, dict[str, str]]] = []
        self.lines: list[dict[str, QLineEdit]] = []
        self._grid = QGridLayout()
        self._headings = [
            self.tr("Time"),
            self.tr("Errors"),
            self.tr("Targets, if unfinished"),
            self.tr("Pen lifts"),
            self.tr("Prompts"),
        ]
        blocks = blocks_of(study, visit.id) if visit else []
        rows = [
            (block.sheet.title, block.sheet.role, block.id, typed_values(study, block))
            for block in blocks
            if is_correctable(block)
        ]
        missing = [
            (title, role, "", dict.fromkeys(TYPED_FIELDS, ""))
            for role, title in (("a", self.tr("Part A")), ("b", self.tr("Part B")))
            if all(block.sheet.role != role for block in blocks)
        ]
        for title, role, block_id, shown in sorted(rows + missing, key=lambda row: row[1][0]):
            self._add_row(title, role, block_id, shown)
        advice = self.tr("A recorded score is corrected by reviewing it.")
        if self._rows:
            for at, heading in enumerate(self._headings, 1):
                self._grid.addWidget(label(heading, "muted", wrap=False), 0, at)
            advice = self.tr(
                "A time is 83.5, 1:23 or >300; or unable, physical, refused or equipment. {}"
            ).format(advice if not all(map(is_correctable, blocks)) else "")
        last = [form((self.tr("&Reason"), self.reason))] if visit else []
        first = form((self.tr("&Date"), self.day))
        self.arrange(first, self._grid, label(advice, "muted"), *last, action=self.tr("Save"))
        fields = [self.day, *(line for lines in self.lines for line in lines.values()), self.reason]
        for earlier, later in pairwise(fields if visit else fields[:-1]):
            self.setTabOrder(earlier, later)
        self.day.setFocus()

    def apply(self) -> None:
        study, day = self._study, parse_day(self.day.text())
        if day is None:
            raise InputError(self.tr("Type the visit's date, as in 2024-03-27."))
        if not self._visit and any(one.day == day for one in visits_of(study, self._participant_id)):
            raise InputError(self.tr("There is a visit on that day already. Select it, and correct it."))
        reason = self.reason.text() if self._visit else "Entered for a past day"
        with study.db.transaction():
            visit = self._visit or add_past_visit(study, self._participant_id, day)
            if day != visit.day:
                correct(study, self._participant_id, visit.id, {"date": str(day)}, reason)
            for (role, block_id, shown), lines in zip(self._rows, self.lines, strict=True):
                typed = {name: line.text().strip() for name, line in lines.items()}
                changed = {f"{role}_{name}": text for name, text in typed.items() if text != shown[name]}
                if changed:
                    places = {block.id: at for at, block in enumerate(blocks_of(study, visit.id), 1)}
                    correct(study, self._participant_id, visit.id, changed, reason, places.get(block_id))
        self.visit_id = visit.id

    def _add_row(self, title: str, role: str, block_id: str, shown: dict[str, str]) -> None:
        self._rows.append((role, block_id, shown))
        self.lines.append({name: QLineEdit(shown[name]) for name in TYPED_FIELDS})
        self._grid.addWidget(label(title, wrap=False), len(self._rows), 0)
        for at, (heading, line) in enumerate(zip(self._headings, self.lines[-1].values(), strict=True), 1):
            line.setAccessibleName(f"{title}: {heading}")
            self._grid.addWidget(line, len(self._rows), at)
