"""Confirming which typed names may leave the study."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from trailpen.app.gui.dialog import Dialog
from trailpen.app.gui.widgets import label
from trailpen.app.study.labels import confirm_labels, confirmed_labels, typed_labels
from trailpen.app.study.study import Study


class LabelsDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent, parent.tr("Labels"))
        self._study, self.labels = study, QListWidget()
        self.labels.setAccessibleName(self.tr("Typed names"))
        self._items = {}
        for text, is_confirmed in typed_labels(study).items():
            self._items[text] = item = QListWidgetItem(text, self.labels)
            item.setCheckState(Qt.CheckState.Checked if is_confirmed else Qt.CheckState.Unchecked)
        self.labels.setCurrentRow(0)
        if not self._items:
            none = self.tr("No name of a group, score or medication needs confirming.")
            self.arrange(label(none), leave=self.tr("Close"))
            return
        advice = self.tr(
            "These names of groups, scores and medications were typed or imported. Tick each one that names "
            "no person. Only those go into pseudonymised exports and bundles."
        )
        self.arrange(label(advice), self.labels, action=self.tr("Save"))

    def apply(self) -> None:
        ticked = {text for text, item in self._items.items() if item.checkState() == Qt.CheckState.Checked}
        with self._study.db.transaction():
            before = confirmed_labels(self._study) & self._items.keys()
            if before - ticked:
                confirm_labels(self._study, before - ticked, confirmed=False)
            if ticked - before:
                confirm_labels(self._study, ticked - before)
