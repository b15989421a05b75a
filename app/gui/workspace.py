"""An open study: the banner and the tabs, and what passes between them."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QSizePolicy, QTabWidget, QWidget

from trailpen.app.gui.desk.tab import DeskTab
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.model.tab import ModelTab
from trailpen.app.gui.people.tab import ParticipantsTab
from trailpen.app.gui.results.tab import ResultsTab
from trailpen.app.gui.widgets import column, label, row
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit


class Workspace(QWidget):
    #: Whether a visit is under way.
    visiting = Signal(bool)

    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self.study = study
        self.participants, self.test = ParticipantsTab(study), DeskTab(study)
        self.results, self.model = ResultsTab(study, jobs), ModelTab(study, jobs)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.participants, self.tr("Participants"))
        self.tabs.addTab(self.test, self.tr("Test"))
        self.tabs.addTab(self.results, self.tr("Results"))
        self.tabs.addTab(self.model, self.tr("Model"))
        self.banner_texts = [label(role="banner", wrap=False) for _ in range(3)]
        layout = column(self._banner(), self.tabs)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.participants)

        self.tabs.currentChanged.connect(self._refresh_tab)
        self.participants.changed.connect(self._refresh_banner)
        self.participants.test_wanted.connect(self.start_visit)
        self.participants.visits.result_wanted.connect(self.show_result)
        self.test.changed.connect(self._follow_desk)
        self.test.result_wanted.connect(self.show_result)
        self.test.finished.connect(self._end_visit)
        for at in range(self.tabs.count()):
            self.tabs.setTabToolTip(at, f"Ctrl+{at + 1}")
            QShortcut(QKeySequence(f"Ctrl+{at + 1}"), self, partial(self._go_to_tab, at))
        self._refresh_banner()

    def start_visit(self, participant: Participant, visit: Visit | None = None) -> None:
        self.results.show_visit(None)  # the next patient must not see the last one's result
        self.test.start_visit(participant, visit)
        self.tabs.setCurrentWidget(self.test)
        self.test.setFocus()

    def show_result(self, visit_id: str) -> None:
        self.results.visit_id = visit_id
        self.tabs.setCurrentWidget(self.results)

    def _end_visit(self) -> None:
        self.results.show_visit(None)
        self.tabs.setCurrentWidget(self.participants)
        self.participants.search.setFocus()

    def _go_to_tab(self, at: int) -> None:
        if self.tabs.isTabEnabled(at):
            self.tabs.setCurrentIndex(at)

    def _banner(self) -> QFrame:
        banner = QFrame()
        banner.setProperty("role", "banner")
        banner.setLayout(layout := row(margin=10))
        for text, share in zip(self.banner_texts, (2, 4, 3), strict=True):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            layout.addWidget(text, share)
        if self.study.is_demo:
            layout.addWidget(label(self.tr("Demo: simulated people, not protected"), "badge", wrap=False))
        return banner

    def _refresh_tab(self) -> None:
        """Each tab is read afresh when it comes forward, since the others change what it shows."""
        tab, desk = self.tabs.currentWidget(), self.test.desk
        if tab is self.participants:
            self.participants.refresh()
        elif tab is self.results:
            self.results.show_visit(self.results.visit_id or (desk.visit.id if desk and desk.visit else None))
        elif tab is self.model:
            self.model.refresh()
        else:
            self.test.refresh()
        self._refresh_banner()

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
