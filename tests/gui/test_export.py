import subprocess
import sys

import openpyxl
import pytest
from PySide6.QtWidgets import QFileDialog

from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Counts
from trailpen.app.gui.dialog import Question
from trailpen.app.gui.export.tab import ExportTab
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.theme import apply_theme
from trailpen.app.study.blocks import add_typed_block
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.visits import add_visit


@pytest.fixture
def tab(qapp, qtbot, study):
    for code, consent in (("P1", True), ("P2", False)):
        visit = add_visit(
            study, save_participant(study, Participant(code, "Ada", research_consent=consent)).id
        )
        add_typed_block(study, visit.id, built_in_sheet("shape-A"), Counts(42.5, 25, 0, None, None), None)
    apply_theme(qapp)
    jobs = Jobs(None)
    qtbot.addWidget(tab := ExportTab(study, jobs))
    tab.refresh()
    tab.show()
    yield tab
    jobs.close()


def test_an_export_is_previewed_before_it_is_written(tab, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "out"), ""))
    tab.options.format.setCurrentText("Excel")
    assert not tab.export_button.isEnabled()
    tab.preview_button.click()
    qtbot.waitUntil(tab.export_button.isEnabled, timeout=30_000)
    assert "research consent: 1" in tab.facts.text()
    assert tab.rows.rowCount() == 1
    assert tab.minimumSizeHint().width() <= 1340
    assert tab.minimumSizeHint().height() <= 600
    tab.export_button.click()
    qtbot.waitUntil(lambda: tab.heading.text().startswith("Exported"), timeout=30_000)
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx")["wide"].values
    assert row[header.index("a_completion_s")] == 42.5

    tab.options.start.setText("03/04/2024")
    assert not tab.export_button.isEnabled()
    tab.preview_button.click()
    assert "year first" in tab.job.problem.text()


def test_names_are_included_only_once_confirmed(tab):
    for answer, identified in ((Question.reject, False), (Question.accept, True)):
        tab.options.identified.click()
        assert not tab.options.request().choice.identified
        answer(tab.findChildren(Question)[-1])
        assert tab.options.request().choice.identified == identified


def test_importing_the_tab_loads_no_slow_library():
    slow = "{'pandas', 'openpyxl', 'xlsxwriter', 'scipy', 'pyreadstat'}"
    script = f"import sys, trailpen.app.gui.export.tab; print(*{slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
