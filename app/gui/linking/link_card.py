"""The administrator's view of the link to other desks."""

from PySide6.QtWidgets import QWidget

from trailpen.app.bundles.unlinking import unlink_desk
from trailpen.app.gui.dialog import Question
from trailpen.app.gui.linking.exchanges import Exchanges
from trailpen.app.gui.linking.link_dialog import LinkDialog, LinkKeyDialog
from trailpen.app.gui.waiting import meanwhile_in
from trailpen.app.gui.widgets import STRETCH, Problem, button, card, column, label, row
from trailpen.app.study.link import link_of
from trailpen.app.study.study import Study


class LinkCard(QWidget):
    def __init__(self, study: Study, exchanges: Exchanges) -> None:
        super().__init__()
        self._study, self._exchanges = study, exchanges
        self._state, self._problem = label(), Problem()
        self.link_button = button(self.tr("&Link…"), lambda: LinkDialog(self, study).then(self._linked))
        self.key_button = button(self.tr("&Show the key…"), self._show_key)
        self.end_button = button(self.tr("&Unlink…"), self._ask_to_end)
        heading = label(self.tr("Linked desks"), "heading", wrap=False)
        top = row(heading, STRETCH, self.link_button, self.key_button, self.end_button)
        self.setLayout(column(card(top, self._state, self._problem)))
        exchanges.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        link = link_of(self._study)
        self.key_button.setEnabled(link is not None)
        self.end_button.setEnabled(link is not None)
        self._problem.tell(link and self._exchanges.problem)
        if link:
            self._state.setText(
                self.tr("Through {}. Last exchange: {}.").format(link.folder, self._exchanges.text)
            )
        else:
            self._state.setText(self.tr("Not linked. Link desks to see each other's visits."))

    def _linked(self) -> None:
        self._exchanges.start()
        self._refresh()
        self._show_key()

    def _show_key(self) -> None:
        if link := link_of(self._study):
            LinkKeyDialog(self, link).open()

    def _ask_to_end(self) -> None:
        def end() -> None:
            meanwhile_in(self._study, unlink_desk)
            self._exchanges.changed.emit()

        text = self.tr(
            "This desk keeps all that it has, but no more changes, withdrawals or erasures reach it."
        )
        Question(self, self.tr("Unlink this desk?"), text, self.tr("Unlink")).then(end)
