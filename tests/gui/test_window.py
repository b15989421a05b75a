import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel

from tests.commands import PASSPHRASE, USER
from tests.shared import DATA, needs_shared
from trailpen.app.gui.account_dialogs import RecoveryKeyDialog, StudyDialog
from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.results.screen_panel import ScreenPanel
from trailpen.app.recording.desk import Step
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.participants import Participant, save_participant

WAIT_MS = 60_000
SPACE, ESCAPE, ENTER = Qt.Key.Key_Space, Qt.Key.Key_Escape, Qt.Key.Key_Return


@pytest.fixture
def user(qtbot, window):
    """Mouse, keyboard and patience."""

    class User:
        def click(self, button):
            qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

        def press(self, key):
            window.activateWindow()
            self.wait(window.isActiveWindow)
            qtbot.keyClick(window.focusWidget(), key)

        def wait(self, condition):
            qtbot.waitUntil(lambda: bool(condition()), timeout=WAIT_MS)

        def enter(self, button, folder, *passphrases):
            self.click(button)
            dialog = next(dialog for dialog in window.findChildren(StudyDialog) if dialog.isVisible())
            dialog.folder.setText(str(folder))
            for field, text in zip(
                (dialog.user, dialog.passphrase, dialog.again), (USER, *passphrases), strict=False
            ):
                qtbot.keyClicks(field, text)
            qtbot.keyClick(dialog.passphrase, ENTER)
            return dialog

        def while_watching(self, action):
            thread = threading.Thread(target=action)
            thread.start()
            self.wait(lambda: not thread.is_alive())

    return User()


def at_desk(window, study, source=None):
    window.open_study(study.access)
    if source:
        window.workspace.test.picker.choose(source)
    window.workspace.start_visit(save_participant(study, Participant("P1")))
    return window.workspace.test, window.workspace.test.desk


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel)]


def ink_pixels(canvas):
    image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)
    return np.argwhere(pixels[..., 2] - pixels[..., 0] > 60)


def test_register_align_four_blocks_and_result_from_hid_bytes(tablet, window, user, qtbot, cohort_study):
    user.enter(window.welcome.open_button, cohort_study.access.folder, PASSPHRASE)
    workspace = window.workspace
    workspace.tabs.setCurrentWidget(workspace.model)
    user.click(workspace.model.train_button)
    user.wait(lambda: workspace.model.validation.rowCount() == 5)

    workspace.tabs.setCurrentWidget(workspace.participants)
    form = workspace.participants.form
    for field, text in (
        (form.code, "P-001"),
        (form.name, "<b>Li</b>"),
        (form.born, "1950"),
        (form.education, "12"),
    ):
        qtbot.keyClicks(field, text)
    user.click(workspace.participants.visit_button)
    test, desk = workspace.test, workspace.test.desk
    banner = ["Study: clinic", "Participant: P-001 · <b>Li</b> · 1950", "Pen: Stand-in tablet"]
    assert [text.text() for text in workspace.banner_texts] == banner

    user.press(SPACE)
    for mark in desk.sheet.marks_mm[::-1]:
        tablet.tap(*mark)
    user.wait(lambda: "do not match" in test.problem.text())
    for name, mark in zip("abcd", desk.sheet.marks_mm, strict=True):
        user.wait(lambda name=name: f"cross {name}" in test.advice.text())
        tablet.tap(*mark)
    user.wait(lambda: desk.step is Step.READY)

    for sheet in desk.sheets:
        user.press(SPACE)
        assert test.heading.text() == f"{sheet.title}: ready"
        user.press(SPACE)
        user.while_watching(lambda sheet=sheet: tablet.draw(sheet.route[:3]))
        user.wait(lambda: test.scores.due.text() == "4 in a circle")
        assert test.scores.pressure.value() == 50
        assert len(ink_pixels(test.canvas)) > 50
        user.click(test.stop_button)  # as the patient's pen might
        assert not window.close()
        user.while_watching(lambda sheet=sheet: tablet.draw(sheet.route[2:]))
        user.wait(lambda sheet=sheet: test.heading.text().startswith(f"{sheet.title}: finished"))
        user.press(SPACE)

    user.press(ENTER)
    user.wait(lambda: workspace.results.result)
    result = workspace.results.result
    assert [block.scored.score.summary()["targets_reached"] for block in result.blocks] == [8, 25, 8, 25]
    assert not any(
        block.scored.score.sheet_moved or block.scored.score.early_start for block in result.blocks
    )
    assert [block.features["pressure_mean"] for block in result.blocks] == pytest.approx([0.5] * 4, abs=1e-3)
    shown = texts(workspace.results.findChild(ScreenPanel))
    assert sum(int(text[:-1]) for text in shown if text.endswith("%")) == pytest.approx(100, abs=1)
    assert {"Healthy", "MCI", "Alzheimer's"} <= set(shown)


def test_an_unplugged_block_is_kept_and_can_be_repeated(tablet, window, user, study):
    test, desk = at_desk(window, study)
    user.press(Qt.Key.Key_A)
    for mark in desk.sheet.marks_mm:
        tablet.tap(*mark)
    user.wait(lambda: desk.step is Step.READY)
    user.press(SPACE)
    sent = tablet.draw(desk.sheet.route[:4])
    tablet.unplug()
    user.wait(lambda: test.heading.text() == "Practice A: interrupted")
    assert "unplugged" in test.problem.text()
    user.press(Qt.Key.Key_R)
    user.press(SPACE)
    assert "No tablet is connected" in test.problem.text()
    tablet.plug_in()
    user.press(SPACE)
    user.press(ESCAPE)
    user.wait(lambda: desk.step is Step.ENDED)
    assert [(b.status, b.samples) for b in blocks_of(study, desk.visit.id)] == [
        ("interrupted", len(sent)),
        ("stopped", 0),
    ]


@needs_shared
def test_a_real_wacom_circle_is_drawn_live_and_in_the_results(window, user, study):
    test, desk = at_desk(window, study, f"replay:{DATA}/hid/streams/wacom_pth660_pen_ccw_circle.hid")
    test.picker.set_speed(10)
    user.press(SPACE)
    user.wait(lambda: desk.recorder and len(ink_pixels(test.canvas)) > 50)
    user.wait(lambda: desk.step is Step.ENDED)
    window.workspace.show_result(desk.visit.id)
    user.wait(lambda: window.workspace.results.result)
    ink = ink_pixels(window.workspace.results.findChild(Canvas))
    radii = np.hypot(*(ink - (ink.min(axis=0) + ink.max(axis=0)) / 2).T)
    assert radii.mean() > 30
    assert radii.std() < 0.15 * radii.mean()


def test_a_new_study_shows_its_recovery_key_and_asks_for_a_tablet(window, user, tmp_path):
    dialog = user.enter(window.welcome.new_button, tmp_path / "new", PASSPHRASE, "a slip of the finger")
    assert "differ" in dialog.problem.text()
    dialog.reject()
    key = user.enter(window.welcome.new_button, tmp_path / "new", PASSPHRASE, PASSPHRASE).recovery_key
    reminder = window.findChild(RecoveryKeyDialog)
    assert key in texts(reminder)
    user.click(reminder.confirm)
    participants = window.workspace.participants
    user.click(participants.visit_button)
    assert "needs an ID" in participants.problem.text()
    participants.form.code.setText("P1")
    user.click(participants.visit_button)
    user.press(SPACE)
    assert "No tablet is chosen" in window.workspace.test.problem.text()


def test_a_wrong_passphrase_is_told_in_the_dialog(window, user, study):
    assert (
        "passphrase is wrong"
        in user.enter(window.welcome.open_button, study.access.folder, "guess").problem.text()
    )
    assert window.workspace is None


def test_the_demo_plays_a_visit_through_to_a_marked_screen(window, user, demo_study):
    window.start_demo(demo_study.access.folder, speed=500)
    user.wait(lambda: window.workspace and window.workspace.results.result)
    assert any("simulated people" in text for text in texts(window.workspace.results.findChild(ScreenPanel)))
    for at in range(window.workspace.tabs.count()):
        window.workspace.tabs.setCurrentIndex(at)
        assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
    assert (window.width(), window.height()) == (1340, 690)


def test_closing_the_window_during_a_replay_keeps_the_block(window, user, demo_study):
    _, desk = at_desk(window, demo_study)
    user.press(SPACE)
    user.wait(lambda: desk.recorder.samples > 10)
    assert window.close()
    assert [(b.status, b.samples) for b in blocks_of(demo_study, desk.visit.id)] == [
        ("stopped", desk.recorder.samples)
    ]
