"""A study's accounts, its backups and its log."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QWidget

from trailpen.app.errors import InputError
from trailpen.app.gui.account_dialogs import RecoveryKeyDialog
from trailpen.app.gui.admin.dialogs import AccountDialog, EraseDialog, PassphraseDialog
from trailpen.app.gui.backups import Backups
from trailpen.app.gui.dialog import Question
from trailpen.app.gui.file_dialogs import folder_to_use
from trailpen.app.gui.linking.exchanges import Exchanges
from trailpen.app.gui.linking.link_card import LinkCard
from trailpen.app.gui.waiting import meanwhile_in
from trailpen.app.gui.widgets import STRETCH, Problem, button, card, column, fill, label, message, row, table
from trailpen.app.study import accounts, backups
from trailpen.app.study.keys import new_recovery_key
from trailpen.app.study.log import Entry, log_entries
from trailpen.app.study.study import Study

_SHOWN_ENTRIES, _SHOWN_ROWS = 5000, 300


class AdminTab(QWidget):
    #: The account, and the new recovery key. The study must be closed while its key changes.
    removal_wanted = Signal(str, str)
    erased = Signal()

    def __init__(self, study: Study, keeper: Backups, exchanges: Exchanges) -> None:
        super().__init__()
        self._study, self._keeper = study, keeper
        self.accounts = table([self.tr("User"), self.tr("Roles")])
        self.accounts.setAccessibleName(self.tr("Accounts"))
        self.log = table([self.tr("When"), self.tr("User"), self.tr("Did"), self.tr("Participant")])
        self.log.setAccessibleName(self.tr("Log"))
        self.log.verticalHeader().setDefaultSectionSize(22)
        for grid, fitted in ((self.accounts, [0]), (self.log, [0, 1, 3])):
            for at in fitted:
                grid.horizontalHeader().setSectionResizeMode(at, QHeaderView.ResizeMode.Fixed)
                grid.setColumnWidth(at, 100 if at == 1 else 150)
        self._place, self._problem = label(), Problem()
        keeper.changed.connect(self._show_backups)
        changes = row(
            button(self.tr("&Add…"), lambda: AccountDialog(self, study).then(self.refresh)),
            button(self.tr("&Roles…"), lambda: AccountDialog(self, study, *self._chosen).then(self.refresh)),
            button(
                self.tr("&Passphrase…"),
                lambda: PassphraseDialog(self, study, self._chosen[0]).then(self.refresh),
            ),
            button(self.tr("Re&move…"), self._remove),
            button(self.tr("New recovery &key…"), self._renew_key),
        )
        keeping = row(
            button(self.tr("&Back up now"), keeper.start),
            button(self.tr("&Choose the place…"), self._move),
            STRETCH,
        )
        erasing = row(
            label(self.tr("Erasure"), "heading"), button(self.tr("&Erase a participant…"), self._erase)
        )
        left = column(
            card(label(self.tr("Accounts"), "heading"), self.accounts, changes),
            card(label(self.tr("Backups"), "heading"), self._place, self._problem, keeping),
            LinkCard(study, exchanges),
            card(erasing),
        )
        more = self.tr("The latest entries. The command “trailpen log” prints them all.")
        self.setLayout(
            layout := row(
                left, card(label(self.tr("Log"), "heading"), self.log, label(more, "muted")), margin=12
            )
        )
        layout.setStretch(1, 1)

    def refresh(self) -> None:
        self._listed = [*accounts.list_accounts(self._study).items()]
        fill(self.accounts, [[user, ", ".join(roles)] for user, roles in self._listed])
        self.accounts.selectRow(0)
        rows = []
        for cells, alike in groupby(log_entries(self._study, _SHOWN_ENTRIES), _minute_and_deed):
            first, *others = {entry.participant or entry.code or "": None for entry in alike}
            rows.append([*cells, self.tr("{} and {} more").format(first, len(others)) if others else first])
        fill(self.log, rows[:_SHOWN_ROWS])
        self._show_backups()

    @property
    def _chosen(self) -> tuple[str, list[str]]:
        return self._listed[self.accounts.currentRow()]

    def _show_backups(self) -> None:
        place = backups.backup_place(self._study)
        text = self.tr("Last: {}. They go to {}").format(self._keeper.text, place)
        warning = self.tr(", which is lost with this computer. Choose a place on another disk")
        text = f"{text}{warning * (place == backups.usual_place())}."
        self._place.setText(
            self.tr("The demo study is not backed up unasked.") if self._study.is_demo else text
        )
        self._problem.tell(self._keeper.problem)

    def _move(self) -> None:
        if place := folder_to_use(self):
            backups.set_backup_place(self._study, place)
            self._keeper.start()

    def _renew_key(self) -> None:
        def renew() -> None:
            meanwhile_in(self._study, accounts.set_recovery_key, key)
            message(self, self.tr("The new key is in force. Earlier backups still need the old one."))
            self._keeper.start()

        RecoveryKeyDialog(self, key := new_recovery_key(), binding=False).then(renew)

    def _remove(self) -> None:
        user, key = self._chosen[0], new_recovery_key()
        if user == self._study.access.user:
            raise InputError(self.tr("You cannot remove your own account. Ask another administrator."))
        text = self.tr(
            "The study gets new keys, so that {} cannot open it again. You will be given a new recovery key. "
            "Earlier backups keep the old one."
        )
        remove = partial(self.removal_wanted.emit, user, key)
        question = Question(self, self.tr("Remove the account?"), text.format(user), self.tr("Remove"))
        question.then(lambda: RecoveryKeyDialog(self, key, binding=False).then(remove))

    def _erase(self) -> None:
        def erased() -> None:
            self.erased.emit()
            self.refresh()
            message(self, dialog.erasure.text)

        (dialog := EraseDialog(self, self._study)).then(erased)


def _minute_and_deed(entry: Entry) -> tuple[str, str, str]:
    return entry.at[:16].replace("T", " "), entry.user, entry.action
