"""An open study: the banner and the tabs that the account's roles allow, and what passes between them."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QFrame, QSizePolicy, QTabWidget, QWidget

from trailpen.app.bundles.exchange import left_out
from trailpen.app.gui.admin.tab import AdminTab
from trailpen.app.gui.backups import Backups
from trailpen.app.gui.desk.clock_dialog import ClockDialog
from trailpen.app.gui.desk.tab import DeskTab
from trailpen.app.gui.export.tab import ExportTab
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.linking.disagreements_dialog import DisagreementsDialog
from trailpen.app.gui.linking.exchanges import Exchanges
from trailpen.app.gui.model.tab import ModelTab
from trailpen.app.gui.people.tab import ParticipantsTab
from trailpen.app.gui.results.tab import ResultsTab
from trailpen.app.gui.statistics.tab import StatisticsTab
from trailpen.app.gui.waiting import keep_painting
from trailpen.app.gui.widgets import column, label, message, row
from trailpen.app.study.clock import clock_doubt
from trailpen.app.study.disagreements import open_disagreements
from trailpen.app.study.participants import Participant
from trailpen.app.study.records import find_row
from trailpen.app.study.roles import Right
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit


class Workspace(QWidget):
    #: Whether a visit is under way.
    visiting = Signal(bool)
    removal_wanted = Signal(str, str)

    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self.study, self.jobs = study, jobs
        self._has_warned = False
        self.participants, self.test = ParticipantsTab(study), DeskTab(study)
        self.backups = Backups(self, study, lambda: not self.test.is_busy)
        self.exchanges = Exchanges(self, study, lambda: self.test.desk)
        keep_painting()
        self.results, self.model = ResultsTab(study, jobs), ModelTab(study, jobs)
        self.statistics, self.export = StatisticsTab(study, jobs), ExportTab(study, jobs)
        self.admin, self.tabs = AdminTab(study, self.backups, self.exchanges), QTabWidget()
        pages: list[tuple[Any, str, Right]] = [
            (self.participants, self.tr("Participants"), "enter"),
            (self.test, self.tr("Test"), "test"),
            (self.results, self.tr("Results"), "enter"),
            (self.model, self.tr("Model"), "results"),
            (self.statistics, self.tr("Statistics"), "results"),
            (self.export, self.tr("Export"), "research"),
            (self.admin, self.tr("Administration"), "manage"),
        ]
        self._refreshers: list[Callable[[], None]] = [page.refresh for page, _, _ in pages]
        for at, (page, title, right) in enumerate(pages):
            self.tabs.addTab(page, title)
            self.tabs.setTabVisible(at, study.may(right))
            self.tabs.setTabToolTip(at, f"Ctrl+{at + 1}")
            QShortcut(QKeySequence(f"Ctrl+{at + 1}"), self, partial(self._go_to_tab, at))
        self.tabs.setCurrentWidget(next(page for page, _, right in pages if study.may(right)))
        self.banner_texts = [label(role="banner", wrap=False) for _ in range(3)]
        self._account = label(role="banner", wrap=False)
        self._alerts = label(role="badge", wrap=False)
        layout = column(self._banner(), self.tabs)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.tabs.currentWidget())

        self.tabs.currentChanged.connect(self.reload)
        self.participants.changed.connect(self._refresh_banner)
        self.participants.test_wanted.connect(self.start_visit)
        self.participants.visits.result_wanted.connect(self.show_result)
        self.test.changed.connect(self._follow_desk)
        self.test.result_wanted.connect(self.show_result)
        self.test.finished.connect(self._end_visit)
        self.admin.removal_wanted.connect(self.removal_wanted)
        self.admin.erased.connect(self._forget_people)
        self.participants.changed.connect(self._forget_warning)
        self.participants.joined.connect(self._offer_choices)
        self.backups.changed.connect(self._refresh_account)
        self.exchanges.changed.connect(self._refresh_account)
        self.exchanges.arrived.connect(self._show_arrivals)
        self._refresh_account()
        keep_painting()
        self.reload()
        self.exchanges.start()

    def start_visit(self, participant: Participant, visit: Visit | None = None) -> None:
        if doubt := clock_doubt(self.study):
            ClockDialog(self, self.study, doubt).then(partial(self.start_visit, participant, visit))
            return
        self.results.show_visit(None)  # the next patient must not see the last one's result
        self.test.start_visit(participant, visit)
        self.tabs.setCurrentWidget(self.test)
        self.test.setFocus()

    def show_result(self, visit_id: str) -> None:
        self.results.visit_id = visit_id
        self.tabs.setCurrentWidget(self.results)

    def reload(self) -> None:
        """Each tab is read afresh when it comes forward, since the others change what it shows."""
        if not self.results.visit_id and (desk := self.test.desk) and desk.visit:
            self.results.visit_id = desk.visit.id
        self._refreshers[self.tabs.currentIndex()]()
        self.setFocusProxy(self.tabs.currentWidget())
        self._refresh_banner()
        self._refresh_account()

    def warn_of_unsaved(self) -> bool:
        """Bring unsaved details forward, once, and say whether there were any."""
        if self.test.desk or self._has_warned or not self.participants.form.is_edited:
            return False
        self._has_warned = True
        self.tabs.setCurrentWidget(self.participants)
        self.participants.problem.tell(
            self.tr("These details are not saved. Save them, or leave again to drop them.")
        )
        return True

    def list_disagreements(self) -> None:
        dialog = DisagreementsDialog(self, self.study, self.exchanges.start)
        dialog.finished.connect(self.reload)
        dialog.open()

    def _forget_warning(self) -> None:
        self._has_warned = False

    def _offer_choices(self) -> None:
        if open_disagreements(self.study):
            self.list_disagreements()

    def _show_arrivals(self, erased: list[str]) -> None:
        """Other tabs are read afresh when they come forward."""
        shown = filter(None, (self.participants.participant, self.results.participant))
        gone = [person.code for person in shown if not find_row(self.study.db, "participants", person.id)]
        if gone:
            for page in (self.participants, self.results):
                for dialog in page.findChildren(QDialog):
                    dialog.close()
            self._forget_people()
        if self.tabs.currentWidget() in (self.participants, self.results):
            self.reload()
        if self.test.desk:
            return
        if erased:
            text = self.tr(
                "Erased at another desk, and so here: {}. Any model that had learnt from them is removed. "
                "This desk's older backups still hold them."
            )
            message(self, text.format(", ".join(erased)))
        elif gone:
            message(self, self.tr("{} was joined to another record at another desk.").format(gone[0]))

    def _end_visit(self) -> None:
        self.exchanges.start()
        self.results.show_visit(None)
        self.tabs.setCurrentWidget(self.participants)
        self.participants.search.setFocus()

    def _forget_people(self) -> None:
        self.results.show_visit(None)
        self.participants.show_participant(None)

    def _go_to_tab(self, at: int) -> None:
        if self.tabs.isTabEnabled(at) and self.tabs.isTabVisible(at):
            self.tabs.setCurrentIndex(at)

    def _banner(self) -> QFrame:
        banner = QFrame()
        banner.setProperty("role", "banner")
        banner.setLayout(layout := row(margin=8))
        for text, share in zip(self.banner_texts, (2, 4, 3), strict=True):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            layout.addWidget(text, share)
        demo = label(self.tr("Demo: simulated people, not protected"), "badge", wrap=False)
        layout.addWidget(self._alerts)
        layout.addWidget(demo if self.study.is_demo else self._account)
        return banner

    def _follow_desk(self) -> None:
        """During a visit, no other person's name can be brought onto the screen."""
        desk = self.test.desk
        held = bool(desk and (desk.is_busy or self.test.guard.is_on))
        if desk and self.tabs.currentWidget() is self.participants:
            self.tabs.setCurrentWidget(self.test)
        for at in range(self.tabs.count()):
            tab = self.tabs.widget(at)
            self.tabs.setTabEnabled(at, tab is self.test or not (held or (desk and tab is not self.results)))
        self.visiting.emit(desk is not None)
        self._refresh_banner()

    def _refresh_account(self) -> None:
        parts = [self.study.access.user, self.tr("Backup: {}").format(self.backups.text)]
        if exchanged := self.exchanges.text:
            parts.append(self.tr("Last exchange: {}").format(exchanged))
        self._account.setText(" · ".join(parts))
        self._account.setToolTip(escape(self.exchanges.problem or ""))
        alerts = [self.tr("Exchange FAILED")] if exchanged and self.exchanges.problem else []
        if self.study.may("enter"):
            count = sum(bool(one.rivals) for one in open_disagreements(self.study)) + len(
                left_out(self.study)
            )
            if count:
                alerts.append(self.tr("To settle: {} (Ctrl+D)").format(count))
        self._alerts.setText(" · ".join(alerts))
        self._alerts.setToolTip(self._account.toolTip())
        self._alerts.setVisible(bool(alerts))

    def _refresh_banner(self) -> None:
        """The banner names the person whom the tab on show is about."""
        participant = {
            self.participants: self.participants.participant,
            self.test: self.test.desk and self.test.desk.participant,
            self.results: self.results.participant,
        }.get(self.tabs.currentWidget())
        none = self.tr("none")
        who = participant.description if participant else none
        texts = (
            self.tr("Study: {}").format(self.study.name),
            self.tr("Participant: {}").format(who),
            self.tr("Pen: {}").format(self.test.picker.sources.currentText() or none),
        )
        for widget, text in zip(self.banner_texts, texts, strict=True):
            widget.setText(text)
