"""Finding and registering participants, and starting their visits."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.errors import USER_ERRORS, InputError
from trailpen.app.gui.corrections.history_dialog import HistoryDialog
from trailpen.app.gui.corrections.move_dialog import JoinDialog
from trailpen.app.gui.people.form import ParticipantForm
from trailpen.app.gui.people.visits import VisitList
from trailpen.app.gui.widgets import STRETCH, Problem, button, card, fill, label, row, shown_if, table
from trailpen.app.study.history import ReasonNeeded, because
from trailpen.app.study.participants import (
    Participant,
    get_participant,
    list_participants,
    lookalikes,
    matches,
    replaces_person,
    save_edits,
)
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit

_MOST_SHOWN = 200


class ParticipantsTab(QWidget):
    #: The participant, and the visit to continue or None for a new one.
    test_wanted = Signal(Participant, object)
    changed = Signal()
    joined = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self._listed: list[Participant] = []
        #: The stored participant on show; None while a new one is being typed.
        self.participant: Participant | None = None
        self.search = QLineEdit(placeholderText=self.tr("Search (Ctrl+F)"), clearButtonEnabled=True)
        self.search.setAccessibleName(self.tr("Search by ID, name or date of birth"))
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._take_first)
        QShortcut(
            QKeySequence("Ctrl+F"), self, lambda: self.search.setFocus(Qt.FocusReason.ShortcutFocusReason)
        )
        #: The details that were last warned of. Saving them again means it.
        self._warned: Participant | None = None
        self.table = table([self.tr("ID"), self.tr("Name"), self.tr("Born")])
        self.table.setAccessibleName(self.tr("Participants"))
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.new_button = button(self.tr("&New (Alt+N)"), self._start_new)
        self._heading, self.form, self.problem = label(role="heading"), ParticipantForm(), Problem()
        self._saved = label(role="muted")
        self.save_button = button(self.tr("&Save (Enter)"), self._save)
        self.visit_button = button(self.tr("New &visit (Alt+V)"), lambda: self._test(None), "primary")
        for field in self.form.findChildren(QLineEdit):
            field.textEdited.connect(self._mark_unsaved)
        self.form.consent.clicked.connect(self._mark_unsaved)
        for key in ("Return", "Enter"):  # from any of its fields
            QShortcut(QKeySequence(key), self.form, self._save).setContext(
                Qt.ShortcutContext.WidgetWithChildrenShortcut
            )
        shown_if(study.may("test"), self.visit_button)
        if not study.may("names"):
            self.form.without_name()
        self.table.setColumnHidden(1, not study.may("names"))
        steps = self.tr("Before the first visit: print the sheets (Ctrl+P), and check the tablet (Ctrl+K).")
        self._first_steps, self._more = label(steps, "badge"), label(role="muted")
        self.visits = VisitList(study)
        self.visits.continue_wanted.connect(self._test)
        actions = row(self.save_button, self._saved, STRETCH, self.visit_button)
        self.history_button = button(self.tr("History of ch&anges…"), self._show_history)
        self.join_button = button(self.tr("&Join to another record…"), self._join)
        shown_if(study.may("names"), self.join_button)
        self.drop_button = button(
            self.tr("Drop the chan&ges"), lambda: self.show_participant(self.participant)
        )
        others = row(self.history_button, self.join_button)
        self.setLayout(
            row(
                card(row(self.search, self.new_button), self.table, self._more, self._first_steps),
                card(
                    self._heading,
                    self.form,
                    self.problem,
                    self.drop_button,
                    actions,
                    STRETCH,
                    others,
                    width=390,
                ),
                card(self.visits),
                margin=12,
            )
        )
        self.setFocusProxy(self.form)
        self._show_details(None)

    def show_participant(self, participant: Participant | None) -> None:
        self._show_details(participant)
        self.refresh()

    def refresh(self) -> None:
        everyone = list_participants(self._study)
        self._follow_changes(everyone)
        self._listed = [p for p in everyone if matches(p, self.search.text())]
        self._first_steps.setVisible(self._study.may("set up") and not (self._listed or self.search.text()))
        self.table.blockSignals(True)
        fill(self.table, [[p.code, p.name, p.born] for p in self._listed[:_MOST_SHOWN]])
        more = self.tr("{} of {:,} are shown. Search to find the others.").format(
            _MOST_SHOWN, len(self._listed)
        )
        self._more.setText(more * (len(self._listed) > _MOST_SHOWN))
        self._more.setVisible(bool(self._more.text()))
        for at, listed in enumerate(self._listed[:_MOST_SHOWN]):
            if listed.id == self.form.shown.id:
                self.table.selectRow(at)
        self.table.blockSignals(False)
        self.visits.show_visits(self.participant.id if self.participant else "")

    def _follow_changes(self, everyone: list[Participant]) -> None:
        """The person on show may have been changed or erased elsewhere. What is being typed stays."""
        if self.participant:
            stored = next((one for one in everyone if one.id == self.participant.id), None)
            if stored is None or (stored != self.participant and not self.form.is_edited):
                self._show_details(stored)

    def _search(self) -> None:
        """Someone whom the search hides must not stay on show, and so get the next visit."""
        self.refresh()
        is_typing = self.participant is None and (self.form.code.text() or self.form.name.text())
        if self.participant not in self._listed and not is_typing and self._may_leave():
            only = len(self._listed) == 1 and self.search.text().strip()
            self._show_details(self._listed[0] if only else None)
            if only:
                self.table.selectRow(0)

    def _show_details(self, participant: Participant | None) -> None:
        self.participant, self._warned = participant, None
        self.drop_button.hide()
        self._heading.setText(self.tr("Details") if participant else self.tr("Register a new participant"))
        self.form.show_participant(participant or Participant(""))
        self.visits.show_visits(participant.id if participant else "")
        self.history_button.setEnabled(participant is not None)
        self.join_button.setEnabled(participant is not None)
        self.problem.tell(None)
        self._saved.clear()
        self.changed.emit()

    def _show_selected(self) -> None:
        if not self.table.selectedItems():
            return
        if self._may_leave():
            self._show_details(self._listed[self.table.selectedItems()[0].row()])
        else:
            QTimer.singleShot(0, self, self.refresh)  # which puts the selection back

    def _start_new(self) -> None:
        was_told_to = self._warned is not None and self._warned.id == self.form.shown.id
        if was_told_to or self._may_leave():
            self.show_participant(None)
        self.form.setFocus()

    def _mark_unsaved(self) -> None:
        self._saved.setText(self.tr("Not saved"))

    def _may_leave(self) -> bool:
        """Edits, such as a withdrawal of consent, are dropped only when the user says so."""
        if not self.form.is_edited:
            return True
        self.problem.tell(self.tr("These details are not saved. Save them, or drop the changes."))
        self.drop_button.show()
        return False

    def _save(self) -> Participant | None:
        try:
            typed = self.form.typed()
            self._warn_once(typed)
            with because(self.form.reason.text(), needs_reason=True):
                participant = save_edits(self._study, self.form.shown, typed)
        except USER_ERRORS as error:
            self.problem.tell(error)
            if isinstance(error, ReasonNeeded):
                self.form.ask_why()
            return None
        self.show_participant(participant)
        self._saved.setText(self.tr("Saved"))
        return participant

    def _warn_once(self, typed: Participant) -> None:
        if typed != self._warned and (warning := self._warning(typed)):
            self._warned = typed
            raise InputError(warning)

    def _warning(self, typed: Participant) -> str:
        old = self.participant
        if old and replaces_person(old, typed):
            text = self.tr(
                "This would overwrite {}. If it is a correction, save again. For a new "
                "person, press Alt+N first."
            )
            return text.format(old.description)
        known = old and (old.name, old.born) == (typed.name, typed.born)
        if not known and (alike := lookalikes(self._study, typed)):
            text = self.tr("This person may be registered already, as {}. If it is someone else, save again.")
            return text.format("; ".join(other.description for other in alike[:3]))
        return ""

    def _show_history(self) -> None:
        assert self.participant
        HistoryDialog(self, self._study, self.participant).open()

    def _join(self) -> None:
        def joined() -> None:
            self.search.clear()
            self.show_participant(get_participant(self._study, dialog.kept.id))
            self.joined.emit()

        assert self.participant
        dialog = JoinDialog(self, self._study, self.participant)
        dialog.then(joined)

    def _take_first(self) -> None:
        self.table.selectRow(0)
        self.table.setFocus()

    def _test(self, visit: Visit | None) -> None:
        if participant := self._save():
            self.visits.table.clearSelection()  # so that the new visit is the selected one afterwards
            self.test_wanted.emit(participant, visit)
