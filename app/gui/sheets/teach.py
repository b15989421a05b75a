"""Teaching a site's own paper form: tap its targets, correct them, and give it from then on."""

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QSpinBox, QWidget

from trailpen.analysis.trail.catalogue import built_in_sheets
from trailpen.analysis.trail.teaching import (
    LEAST_TARGETS,
    MOST_TARGETS,
    USUAL_RADIUS_MM,
    planned_targets,
    taught_sheet,
)
from trailpen.app.errors import InputError
from trailpen.app.gui.pens.pen_dialog import PenDialog
from trailpen.app.gui.sheets.editor import TargetEditor
from trailpen.app.gui.widgets import STRETCH, button, choice, field, key_button, label, row
from trailpen.app.recording.opening import PenChoice
from trailpen.app.recording.pens import Pen
from trailpen.app.recording.teacher import Teacher
from trailpen.app.study.sheets import adopt_sheet, own_sheets
from trailpen.app.study.study import Study


class TeachDialog(PenDialog):
    def __init__(self, parent: QWidget, study: Study, pens: PenChoice) -> None:
        super().__init__(parent, parent.tr("Teach your own sheet"), study, pens)
        self._usual = built_in_sheets(study.settings.test)
        self._teacher: Teacher | None = None
        self.name, self.part = (
            QLineEdit(maxLength=60),
            choice(dict(enumerate(sheet.title for sheet in self._usual)), value=1),
        )
        self.count = QSpinBox(minimum=LEAST_TARGETS, maximum=MOST_TARGETS)
        self.radius = QDoubleSpinBox(minimum=1, maximum=30, decimals=1, value=USUAL_RADIUS_MM, suffix=" mm")
        self.advice, self.editor = label(role="lead"), TargetEditor()
        self.tap_button = button(
            self.tr("&Begin tapping"), lambda: self.open_pen(self._usual[self.part.currentData()])
        )
        self.undo_button = key_button("Backspace", self.tr("Undo the last tap (Backspace)"), self._undo)
        self._plan = QWidget()
        fields = [
            (self.tr("&Name"), self.name),
            (self.tr("&Part"), self.part),
            (self.tr("&Targets"), self.count),
            (self.tr("&Radius"), self.radius),
        ]
        self._plan.setLayout(row(*(field(text, widget) for text, widget in fields), self.tap_button))
        self.arrange(
            self._plan,
            row(self.advice, STRETCH, self.undo_button),
            self.editor,
            action=self.tr("Give this sheet from now on"),
        )
        self.advice.setMinimumWidth(700)
        self.part.currentIndexChanged.connect(self._show_part)
        self._show_part()
        self.resize(1000, 680)

    def opened(self, pen: Pen) -> None:
        usual = self._usual[self.part.currentData()]
        self._teacher = Teacher(
            pen, planned_targets(usual.test, usual.part, self.count.value(), self.radius.value())
        )
        self.editor.show_targets([])

    def listen(self) -> None:
        assert self._teacher
        self._teacher.poll()
        if len(self._teacher.targets) != len(self.editor.targets):
            self.editor.show_targets(self._teacher.targets)
        if not self._teacher.due:
            self.close_pen()

    def show_state(self) -> None:
        due = self._teacher.due if self._teacher and self.pen else None
        if due:
            text = self.tr("Tap the centre of {} in a {}.").format(due.label, due.shape)
        elif self.is_listening:
            text = self.tr("Connecting to the tablet…")
        elif self.editor.targets:
            text = self.tr("Compare with the paper. Drag a target to move it, or type in the table.")
        else:
            text = self.tr(
                "Fix a spare copy of the form on the tablet, the same way up as when it was aligned."
            )
        self.advice.setText(text)
        self._plan.setEnabled(not self.is_listening)
        self.editor.table.setEnabled(not self.is_listening)
        self.undo_button.setVisible(due is not None)

    def apply(self) -> None:
        if self.is_listening or (self._teacher and self._teacher.due):
            raise InputError(self.tr("Some targets have not been tapped. Tap them all first."))
        usual = self._usual[self.part.currentData()]
        adopt_sheet(self.study, taught_sheet(self.name.text(), usual.test, usual.role, self.editor.targets))

    def _undo(self) -> None:
        if self._teacher:
            self._teacher.undo()

    def _show_part(self) -> None:
        """A sheet that was taught before can be corrected again."""
        usual = self._usual[self.part.currentData()]
        own = own_sheets(self.study).get(usual.role)
        self._teacher = None
        self.name.setText(own.name if own else self.name.text())
        self.count.setValue(len((own or usual).route))
        self.editor.show_targets(list(own.targets) if own else [])
        self.show_state()
