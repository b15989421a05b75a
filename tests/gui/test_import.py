import subprocess
import sys

import pytest
from PySide6.QtWidgets import QFileDialog, QWidget

from tests.traces import TRAILS
from trailpen.app.gui.imports.pen_dialog import PenImportDialog, import_pen
from trailpen.app.gui.imports.table_dialog import TableImportDialog, import_table
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.theme import apply_theme
from trailpen.app.study.visits import all_visits


@pytest.fixture(scope="module")
def jobs(qapp):
    apply_theme(qapp)
    yield (jobs := Jobs(qapp))
    jobs.close()


@pytest.fixture
def parent(qtbot):
    qtbot.addWidget(widget := QWidget())
    return widget


def choose(box, value):
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def confirm(qtbot, dialog):
    dialog.confirm.click()
    qtbot.waitUntil(dialog.confirm.isEnabled, timeout=60_000)
    assert dialog.width() <= 1366
    assert dialog.height() <= 700
    return dialog.job.problem.text() or dialog.outcome.toPlainText()


def test_a_table_is_previewed_and_then_imported(qtbot, parent, study, jobs, tmp_path, monkeypatch):
    (path := tmp_path / "old.csv").write_text("ID;Seen;Dx;TMT-A\n007;03/04/2021;MCI;83,5\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(path), ""))
    done = []
    import_table(parent, study, jobs, lambda: done.append(True))
    dialog = parent.findChild(TableImportDialog)
    qtbot.waitUntil(lambda: dialog.columns.rowCount() == 4, timeout=60_000)
    dialog.columns.selectRow(1)
    assert dialog.role.currentData() == "ignore"
    choose(dialog.role, "date")
    choose(dialog.test, "shape")
    assert "could mean two days" in confirm(qtbot, dialog)
    choose(dialog.order, "mdy")
    assert "Ready to import" in confirm(qtbot, dialog)
    choose(dialog.order, "dmy")
    assert "Blocks: 1" in confirm(qtbot, dialog)
    assert (all_visits(study), done) == ([], [])
    assert "is done" in confirm(qtbot, dialog)
    assert ([(str(v.day), v.diagnosis) for v in all_visits(study)], done) == ([("2021-04-03", "mci")], [True])
    dialog.confirm.click()
    assert not dialog.isVisible()


def test_a_pen_file_is_imported_once_its_units_are_given(qtbot, parent, study, jobs, tmp_path, monkeypatch):
    (path := tmp_path / "pen.csv").write_text((TRAILS / "clean.csv").read_text().replace("time_s", "t"))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(path)], ""))
    import_pen(parent, study, jobs, lambda: None)
    dialog = parent.findChild(PenImportDialog)
    assert "participant's ID" in confirm(qtbot, dialog)
    dialog.code.setText("P1")
    choose(dialog.sheet, "shape-A")
    assert '"Maximum pressure" (the pen' in confirm(qtbot, dialog)
    dialog.pressure.setText("1")
    choose(dialog.unit, "s")
    assert "filed under today" in confirm(qtbot, dialog)
    dialog.confirm.click()
    dialog.reject()
    assert dialog.isVisible()  # until the job has ended
    qtbot.waitUntil(lambda: not parent.findChild(PenImportDialog), timeout=60_000)


def test_the_dialogs_load_no_heavy_library():
    modules = "trailpen.app.gui.imports.table_dialog, trailpen.app.gui.imports.pen_dialog"
    code = f"import sys, {modules}; print(sorted(sys.modules.keys() & {{'pandas', 'openpyxl'}}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
