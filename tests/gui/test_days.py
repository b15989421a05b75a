"""A clinician's, a researcher's and an administrator's work, in the real window."""

import platformdirs
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from tests.commands import PASSPHRASE
from tests.gui.user import texts
from trailpen.app.bundles.writing import write_bundle
from trailpen.app.exports.selection import Choice
from trailpen.app.gui.findings import PlotPanel
from trailpen.app.gui.launch import report_error
from trailpen.app.gui.linking.merge_dialog import MergeDialog
from trailpen.app.operations.demo_archive import add_archive
from trailpen.app.study import accounts
from trailpen.app.study.backups import list_backups
from trailpen.app.study.participants import Participant, find_participant, list_participants, save_participant
from trailpen.app.study.study import Study, create_study, sign_in
from trailpen.app.study.visits import visits_of


@pytest.fixture
def choose(monkeypatch):
    """Answers the next file dialogs with this path."""

    def answer(path):
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *_, **__: (str(path), ""))
        return path

    return answer


def shown_tabs(window):
    tabs = window.workspace.tabs
    return [tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)]


def test_a_clinician_finds_a_patient_enters_the_mmse_and_files_the_page(
    window, user, study, choose, tmp_path
):
    add_archive(study, 4)
    accounts.add_account(study, "dr", PASSPHRASE, ["clinician"])
    window.open_study(sign_in(study.access.folder, "dr", PASSPHRASE))
    assert shown_tabs(window) == ["Participants", "Results", "Model", "Statistics"]
    results = window.workspace.results
    user.press("Ctrl+F")
    user.type("old-002")
    user.press("Alt+R")
    user.wait(lambda: "Valid test" in texts(results))
    assert {"Change", "No screen"} <= set(texts(results))
    user.press("Alt+M")
    for line, points in zip(user.dialog.points, ("10", "3", "4", "4", "8"), strict=True):
        line.setText(points)
    user.press("Return")
    assert "Recall has 4 points" in user.dialog.problem.text()
    user.dialog.points[3].setText("1")
    user.press("Return")
    assert "Give a reason" in user.dialog.problem.text()
    user.press("Alt+H")
    user.type("From the paper form")
    user.press("Return")
    user.wait(lambda: any(text.startswith("MMSE 26 of 30") for text in texts(results)))
    page = choose(tmp_path / "page.pdf")
    user.press("Alt+P")
    assert page.read_bytes().startswith(b"%PDF")
    for name, mark in (("plot.svg", b"<svg"), ("plot.png", b"PNG")):
        path = choose(tmp_path / name)
        results.findChild(PlotPanel).save()
        assert mark in path.read_bytes()[:200]


def test_a_researcher_runs_the_three_analyses_and_saves_a_report(window, user, study, choose, tmp_path):
    add_archive(study, 60)
    window.open_study(study.access)
    tab = window.workspace.statistics
    user.press("Ctrl+5")
    for at, stem in ((1, "labels"), (2, "effects"), (0, "contrasts")):
        user.wait(lambda: not tab.job.is_busy)
        tab.method.setCurrentIndex(at)
        tab.method.activated.emit(at)
        user.wait(lambda: tab.editor)
        if "replicates" in tab.editor.lines:
            tab.editor.lines["replicates"].setText("many")
            user.press("Alt+R")
            assert "`replicates`" in tab.job.problem.text()
            tab.editor.lines["replicates"].setText("100")
        if at == 0:
            (naming,) = tab.editor.table.findItems("naming", Qt.MatchFlag.MatchExactly)
            tab.editor.table.item(naming.row(), 1).setCheckState(Qt.CheckState.Unchecked)
        user.press("Alt+R")
        user.wait(lambda: not tab.job.is_busy)
        assert stem in tab.outcome.tables, tab.job.problem.text()
        for place, finding in enumerate(tab.outcome.findings):
            tab.view.titles.setCurrentRow(place)
            assert (tab.view.sentence.text(), tab.view.table.rowCount()) == (
                finding.sentence,
                len(finding.table),
            )
    assert {"fluency_z", "naming_z"} & set(tab.outcome.tables["scores"]) == {"fluency_z"}
    folder = choose(tmp_path / "report")
    user.press("Alt+P")
    user.wait(lambda: not tab.job.is_busy)
    choose(folder / "plan.json")
    planned = tab.outcome.plan
    user.press("Alt+L")
    user.wait(lambda: tab.editor)
    assert tab.editor.plan().tests == planned.tests


def test_a_model_is_trained_from_a_table_once_its_test_is_named(window, user, study, choose, tmp_path):
    rows = [f"{name},{time_s + n},x{n}" for n in range(12) for name, time_s in (("Control", 40), ("MCI", 90))]
    choose(tmp_path / "old.csv").write_text("\n".join(["Dx,TMT A,Remark", *rows]))
    window.open_study(study.access)
    user.press("Ctrl+4", "Alt+B")
    user.wait(lambda: user.dialog)
    user.press("Return")
    assert "only scores from that test" in user.dialog.problem.text()
    user.dialog.test.setCurrentIndex(1)
    user.press("Return")
    view = window.workspace.model.view
    user.wait(view.table.rowCount)
    assert [view.table.item(0, at).text()[:13] for at in (0, 1)] == ["Control v MCI", "24"]


def test_the_lock_hides_the_study_and_its_dialogs_but_never_interrupts_a_block(window, user, study):
    _, desk = user.sit_down(study, "simulate:healthy")
    user.press("Space")
    user.wait(lambda: desk.recorder)
    window.idle.timeout.emit()
    assert window.lock_page is None
    user.press("Esc")
    user.wait(lambda: not desk.is_busy)
    window.workspace.test.check_tablet()
    dialog = user.dialog
    window.idle.timeout.emit()
    assert (window.workspace.isVisible(), dialog.isVisible()) == (False, False)
    user.type("a wrong guess")
    user.press("Return")
    assert "wrong" in window.lock_page.problem.text()
    user.type(PASSPHRASE)
    user.press("Return")
    assert (window.workspace.isVisible(), dialog.isVisible(), user.test.desk) == (True, True, desk)


def test_an_administrator_adds_and_removes_an_account_and_erases_a_participant(window, user, tmp_path):
    access, _ = create_study(tmp_path / "clinic", "boss", PASSPHRASE)
    window.open_study(access)
    save_participant(window.workspace.study, Participant("P1"))
    user.press("Ctrl+7", "Alt+A")
    user.type("Ann", PASSPHRASE, PASSPHRASE)
    user.dialog.roles["examiner"].setChecked(True)
    user.press("Return", "Alt+M", "Return")
    user.type(user.dialog.shown.text())
    user.press("Return")
    user.wait(lambda: window.workspace and window.workspace.study.access.key != access.key)
    study = window.workspace.study
    user.wait(lambda: not window.workspace.backups.is_running)
    assert ([*accounts.list_accounts(study)], len(list_backups(study))) == (
        ["boss"],
        2,
    )  # at sign-out, and under the new key
    assert "new recovery key is in force" in user.dialog.text()
    user.press("Return", "Ctrl+7", "Alt+E")
    user.type("p1", "P1")
    user.press("Return")
    assert (list_participants(study), list_backups(study)[0].path in user.dialog.text()) == ([], True)


def test_an_examiner_sees_neither_diagnoses_nor_the_tabs_of_others(window, user, study):
    add_archive(study, 2)
    accounts.add_account(study, "ann", PASSPHRASE, ["examiner"])
    window.open_study(sign_in(study.access.folder, "ann", PASSPHRASE))
    tab = window.workspace.participants
    tab.search.setText("OLD-002")
    assert shown_tabs(window) == ["Participants", "Test", "Results"]
    assert (tab.visits.diagnosis.isVisible(), tab.visits.table.item(0, 2).text()) == (False, "")


def test_a_bundle_is_previewed_and_then_merged(window, user, study, tmp_path):
    with Study(create_study(tmp_path / "desk", "ann", PASSPHRASE)[0]) as desk:
        add_archive(desk, 1)
        key = write_bundle(desk, Choice(identified=True), tmp_path / "bundle").key
    window.open_study(study.access)
    (dialog := MergeDialog(window, study, window.workspace.jobs, tmp_path / "bundle")).open()
    user.type(key)
    user.press("Return")
    user.wait(lambda: "visits 4" in dialog.report.toPlainText())
    assert list_participants(study) == []
    user.press("Return")
    user.wait(lambda: not user.dialog)
    assert len(visits_of(study, find_participant(study, "OLD-001").id)) == 4


def test_an_unexpected_error_is_shown_and_logged_without_its_message_and_the_block_goes_on(
    window, user, study
):
    _, desk = user.sit_down(study, "simulate:healthy")
    user.press("Space")
    user.wait(lambda: desk.recorder)
    try:
        raise KeyError("Wendel" + "gard")
    except KeyError as error:
        report_error(window, error)
    log = (platformdirs.user_log_path("trailpen") / "errors.log").read_text()
    assert ("KeyError" in log, __file__ in log, "Wendelgard" in log) == (True, True, False)
    assert ("unexpected" in user.dialog.text(), window.isVisible(), desk.is_busy) == (True, True, True)
    user.dialog.close()


def test_imported_people_reach_the_statistics_once_their_consent_is_stated(
    window, user, study, choose, tmp_path
):
    rows = [f"P{n},1950,2020-01-15,{('hc', 'mci')[n % 2]},{20 + n % 7},{50 + n}" for n in range(30)]
    choose(tmp_path / "old.csv").write_text("\n".join(["ID,Born,Date,Diagnosis,Naming,Fluency", *rows]))
    add_archive(study, 2)
    window.open_study(study.access)
    tab = window.workspace.statistics
    user.press("Ctrl+5")
    user.wait(lambda: "The study: 8 rows." in texts(tab))
    user.press("Ctrl+I")
    dialog = user.dialog

    def confirm():
        user.wait(lambda: not dialog.job.is_busy)
        user.click(dialog.confirm)
        user.wait(lambda: not dialog.job.is_busy)
        return dialog.outcome.toPlainText()

    assert "No research consent is recorded for 30" in confirm()
    dialog.consent.setChecked(True)
    assert "No research consent" not in confirm()
    assert "The import is done" in confirm()
    dialog.accept()
    user.wait(lambda: "The study: 38 rows." in texts(tab))
    assert tab.editor.plan().control == "Healthy"
