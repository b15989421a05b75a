"""Choosing between values that were entered in two ways, and seeing who could not be merged."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.bundles.exchange import left_out
from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.corrections.history_dialog import minute_of
from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.dialog import Dialog, Question, form
from trailpen.app.gui.widgets import STRETCH, Slot, button, column, fill, label, row, table
from trailpen.app.operations.changes import disagreement_place, field_title, history_line, value_title
from trailpen.app.study.disagreements import Disagreement, open_disagreements, settle
from trailpen.app.study.participants import find_participant, tidy
from trailpen.app.study.study import Study

_MOST_LEFT_OUT = 5


class DisagreementsDialog(Dialog):
    """`merge_again` is called with IDs that the user says are one person at both desks."""

    def __init__(
        self, parent: QWidget, study: Study, merge_again: Callable[[Collection[str]], object]
    ) -> None:
        super().__init__(parent, parent.tr("Disagreements"), 860)
        self._study, self._merge_again = study, merge_again
        self.table = table([self.tr("Participant"), self.tr("Visit"), self.tr("Field")])
        self.table.setAccessibleName(self.tr("Disagreements"))
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.values, self.reason, self._open = Slot(), reason_field(self), QWidget()
        self._open.setLayout(column(self.table, form((self.tr("&Reason"), self.reason)), self.values))
        self._none = label(self.tr("No value is in dispute."))
        self.arrange(self._none, self._open, *self._unmerged(left_out(study)), leave=self.tr("Close"))
        self._list()

    def _unmerged(self, lines: list[str]) -> list[QWidget]:
        if not lines:
            return []
        self.same, part = QLineEdit(placeholderText=self.tr("An ID from this list")), QWidget()
        shown = lines[:_MOST_LEFT_OUT]
        if len(lines) > _MOST_LEFT_OUT:
            shown.append(self.tr("And {} more.").format(len(lines) - _MOST_LEFT_OUT))
        confirming = row(self.same, button(self.tr("It is one &person"), self._confirm_same), STRETCH)
        part.setLayout(column(label(self.tr("Not merged"), "strong"), label("\n".join(shown)), confirming))
        return [part]

    def _confirm_same(self) -> None:
        def confirmed() -> None:
            self._merge_again([code])
            self.accept()

        code = tidy(self.same.text())
        ours = find_participant(self._study, code)
        if ours is None:
            self.tell(self.tr("Type the ID, as it stands in the list."))
            return
        text = self.tr("Here it is {}. Look at the other desk's record first, since a join cannot be undone.")
        Question(self, self.tr("Is it one person?"), text.format(ours.description), self.tr("Join")).then(
            confirmed
        )

    def _list(self) -> None:
        self._listed = open_disagreements(self._study)
        places = (disagreement_place(self._study, one) for one in self._listed)
        fill(self.table, [[code, visit, field_title(field)] for code, visit, field in places])
        self._none.setVisible(not self._listed)
        self._open.setVisible(bool(self._listed))
        self.table.selectRow(0)
        self.adjustSize()

    def _show_selected(self) -> None:
        if not self.table.selectedItems():
            return
        chosen, holder = self._listed[self.table.currentRow()], QWidget()
        lines = []
        for at, rival in enumerate(chosen.rivals):
            line = history_line(self._study, rival)
            source = [
                line.account or self.tr("entered earlier or elsewhere"),
                minute_of(line.time),
                line.reason,
            ]
            take = button(self.tr("Take this (Alt+&{})").format(at + 1), partial(self._take, chosen, at))
            take.setAutoDefault(False)
            shown = (
                label(value_title(line.field, line.new_value) or self.tr("empty"), "heading"),
                label(" · ".join(filter(None, source)), "muted"),
            )
            lines.append(row(take, column(*shown)))
            lines[-1].setStretch(1, 1)
        hidden = (
            [] if lines else [label(self.tr("Your roles may not see these values. A clinician can choose."))]
        )
        holder.setLayout(column(*lines, *hidden))
        self.values.hold(holder)

    def _take(self, disagreement: Disagreement, at: int) -> None:
        try:
            settle(self._study, disagreement, at, self.reason.text())
        except USER_ERRORS as error:
            self.tell(error)
        else:
            self.tell(None)
            self.reason.clear()
        self._list()
