"""Linking this desk to others, and showing the link's key."""

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.bundles.linking import link_desk
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.file_dialogs import FolderField
from trailpen.app.gui.waiting import meanwhile_in
from trailpen.app.gui.widgets import label, selectable
from trailpen.app.study.link import Link, link_of
from trailpen.app.study.study import Study


class LinkDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent, parent.tr("Link this desk"), 640)
        self._study, self.folder = study, FolderField()
        self.folder.line.setPlaceholderText(self.tr("One that every desk can reach"))
        self.key = QLineEdit(placeholderText=self.tr("Leave it empty at the first desk"))
        if link := link_of(study):
            self.folder.line.setText(link.folder)
            self.key.setText(link.key)
        advice = self.tr(
            "Linked desks share every participant, with names and notes, as encrypted bundles in that "
            "folder. The first desk gets a key, which you type once at each of the others."
        )
        fields = form((self.tr("Shared &folder"), self.folder), (self.tr("&Key"), self.key))
        self.arrange(label(advice), fields, action=self.tr("Link"))

    def apply(self) -> None:
        meanwhile_in(self._study, link_desk, self.folder.path(), self.key.text())


class LinkKeyDialog(Dialog):
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, parent.tr("The link's key"), 620)
        advice = self.tr(
            "At each other desk, link through the same folder with this key. Do not keep it in that folder."
        )
        self.shown = selectable(label(link.key, "count", wrap=False))
        self.arrange(label(advice), self.shown, leave=self.tr("Close"))
