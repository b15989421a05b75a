"""The menus of an open study. What the account may not do is left out, and during a visit the rest waits."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from trailpen.app.gui.admin.dialogs import PassphraseDialog
from trailpen.app.gui.corrections.undo_dialog import UndoDialog
from trailpen.app.gui.file_dialogs import file_to_read
from trailpen.app.gui.imports.pen_dialog import import_pen
from trailpen.app.gui.imports.table_dialog import import_table
from trailpen.app.gui.linking.merge_dialog import MergeDialog
from trailpen.app.gui.review.agreement import AgreementDialog
from trailpen.app.gui.review.waiting import WaitingDialog
from trailpen.app.gui.sheets.settings import PrintDialog, SettingsDialog
from trailpen.app.gui.sheets.teach import TeachDialog
from trailpen.app.gui.workspace import Workspace
from trailpen.app.study.roles import Right

_Entry = tuple[Right | None, str, str, Callable[[], object]]


def fill_file_menu(menu: QMenu, space: Workspace) -> None:
    study, tr, given = space.study, space.tr, (space, space.study, space.jobs, space.reload)

    def merge() -> None:
        if path := file_to_read(space):
            MergeDialog(space, study, space.jobs, path).then(space.reload)

    _add(
        menu,
        space,
        ("research", tr("&Import a table…"), "Ctrl+I", partial(import_table, *given)),
        ("research", tr("Import pen &recordings…"), "", partial(import_pen, *given)),
        (
            "research",
            tr("&Undo an import…"),
            "",
            lambda: UndoDialog(space, study, space.jobs).then(space.reload),
        ),
        ("research", tr("&Merge a bundle…"), "", merge),
        (None, tr("&Back up now"), "Ctrl+B", space.backups.start),
        (
            None,
            tr("Change my &passphrase…"),
            "",
            lambda: PassphraseDialog(space, study, study.access.user).open(),
        ),
    )


def fill_study_menu(menu: QMenu, space: Workspace) -> None:
    study, tr = space.study, space.tr

    def list_reviews() -> None:
        dialog = WaitingDialog(space, study, space.jobs)
        dialog.finished.connect(space.reload)
        dialog.open()

    _add(
        menu,
        space,
        ("set up", tr("&Print the sheets…"), "Ctrl+P", lambda: PrintDialog(space, study).open()),
        ("set up", tr("&Check the tablet…"), "Ctrl+K", space.test.check_tablet),
        (
            "set up",
            tr("&Teach your own sheet…"),
            "Ctrl+T",
            lambda: TeachDialog(space, study, space.test.pens).open(),
        ),
        ("names", tr("Scores to &review…"), "Ctrl+R", list_reviews),
        ("enter", tr("&Disagreements…"), "Ctrl+D", space.list_disagreements),
        ("enter", tr("Scoring &agreement…"), "Ctrl+G", lambda: AgreementDialog(space, study).open()),
        ("set up", tr("&Settings…"), "Ctrl+,", lambda: SettingsDialog(space, study).then(space.reload)),
    )


def _add(menu: QMenu, space: Workspace, *entries: _Entry) -> None:
    for right, text, key, act in entries:
        if right is None or space.study.may(right):
            space.visiting.connect(menu.addAction(text, QKeySequence(key), act).setDisabled)
