"""Someone at the window, with a keyboard, a mouse and patience."""

import threading

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from tests.commands import USER
from trailpen.app.recording.desk import Step
from trailpen.app.study.participants import Participant, save_participant


class User:
    def __init__(self, qtbot, window):
        self._qtbot, self.window = qtbot, window

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    @property
    def test(self):
        return self.window.workspace.test

    def click(self, button):
        self._qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def press(self, *keys):
        """Keys such as "Space" or "Alt+V", sent to whatever has the keyboard."""
        for key in keys:
            combination = QKeySequence(key)[0]
            self._qtbot.keyClick(self._focus(), combination.key(), combination.keyboardModifiers())
            # A button that is pressed by its letter stays down for a moment before it acts.
            self.wait(lambda: not any(button.isDown() for button in self.window.findChildren(QPushButton)))

    def type(self, *texts):
        """With Tab between the texts."""
        for at, text in enumerate(texts):
            self.press(*["Tab"] * bool(at))
            self._qtbot.keyClicks(self._focus(), text)

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def wait_for(self, step):
        self.wait(lambda: self.test.desk.step is step)

    def watch(self, action, *arguments):
        """The window stays live while the action runs."""
        thread = threading.Thread(target=action, args=arguments)
        thread.start()
        self.wait(lambda: not thread.is_alive())

    def sign_in(self, key, folder, *passphrases):
        self.press(key)
        dialog = self.dialog
        dialog.folder.line.setText(str(folder))
        dialog.user.setFocus()
        self.type(USER, *passphrases)
        self.press("Return")
        return dialog

    def sit_down(self, study, source=None):
        """With P1 confirmed at the desk."""
        self.window.open_study(study.access)
        if source:
            self.test.picker.choose(source)
        self.wait(lambda: self.test.pens.name)
        self.window.workspace.start_visit(save_participant(study, Participant("P1")))
        self.press("Space")
        return self.test.view, self.test.desk

    def lay_sheet(self, tablet):
        """And taps it where asked."""
        self.press("Space")
        self.wait_for(Step.ALIGNING)
        for anchor in self.test.desk.aligner.anchors:
            tablet.tap(anchor.x_mm, anchor.y_mm)
        self.wait_for(Step.AWAITING_SIGNAL)

    def start_block(self, tablet):
        """Lays the sheet down, puts the pen on the first target and gives the signal."""
        desk = self.test.desk
        self.lay_sheet(tablet)
        tablet.touch(desk.sheet.route[0])
        self.wait(lambda: self.test.view.scores.reached.text().startswith("1 /"))
        self.press("Space")
        assert desk.step is Step.RUNNING

    def _focus(self):
        top = self.dialog or self.window
        top.activateWindow()
        self.wait(top.isActiveWindow)
        return top.focusWidget() or top


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisibleTo(widget)]


def ink_pixels(canvas):
    image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)
    return np.argwhere(pixels[..., 2] - pixels[..., 0] > 60)
