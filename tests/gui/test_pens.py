import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtWidgets import QApplication

from tests.gui.user import texts
from tests.tablet import report
from trailpen.app.gui.pens.sources import desktop_pen
from trailpen.app.recording.desk import Step
from trailpen.app.study.blocks import blocks_of, load_samples
from trailpen.drivers.interpreter import Interpreter

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


@pytest.fixture
def stylus(window):
    """Sends a Qt tablet event for a place on the screen, and returns whether it was taken."""
    kinds = QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Pen
    device = QPointingDevice("pen", 1, *kinds, QInputDevice.Capability.Pressure, 1, 1)

    def send(x, y, pressure):
        point, keys = QPointF(x, y), Qt.KeyboardModifier.NoModifier
        still, held = (0, 0, 0, 0, 0), LEFT if pressure else NONE
        event = QTabletEvent(QEvent.Type.TabletMove, device, point, point, pressure, *still, keys, NONE, held)
        event.ignore()
        QApplication.sendEvent(window.windowHandle(), event)
        return event.isAccepted()

    return send


def test_openboard_64_and_503_tablet_events_keep_movements_within_a_pixel(stylus):
    source = desktop_pen("").source
    assert all(stylus(100 + step / 10, 50, 0.25) for step in range(10))
    samples = source.read(0)
    source.close()
    read = Interpreter(source.device).interpret(samples)
    assert np.diff(samples["x"]).tolist() == [10] * 9
    assert (read.down.all(), read.pressure[0]) == (True, pytest.approx(0.25, abs=1e-4))


def test_a_block_is_aligned_and_scored_from_the_desktops_pen(stylus, user, study):
    def go(x_mm, y_mm, *pressures):
        for pressure in pressures:
            stylus(20 + 2.5 * y_mm, 700 - 3 * x_mm, pressure)

    _, desk = user.sit_down(study, "desktop")
    user.press("Space")
    user.wait_for(Step.ALIGNING)
    for mark in desk.sheet.marks_mm:
        go(*mark, 0.5, 0.5, 0.5, 0)
    user.wait_for(Step.AWAITING_SIGNAL)
    for target in desk.sheet.route:
        go(target.x_mm, target.y_mm, 0.5)
    user.wait_for(Step.ENDED)
    assert (desk.attempt.completed, desk.attempt.block.source) == (True, "desktop")


def test_openhandwrite_201_a_mouse_is_never_chosen_unasked_and_is_marked(qtbot, window, user, study):
    window.open_study(study.access)
    qtbot.wait(100)
    assert user.test.pens.name == ""
    user.test.picker.choose("mouse")
    user.click(window.workspace.participants.new_button)
    user.type("P1")
    user.click(window.workspace.participants.visit_button)
    user.press("Space", "Space")
    user.wait_for(Step.AWAITING_SIGNAL)
    canvas, desk = user.test.view.canvas, user.test.desk
    assert window.workspace.banner_texts[2].text() == "Pen: Mouse (training only)"
    origin, unit = canvas.to_mm(QPointF(0, 0)), canvas.to_mm(QPointF(1, 1))
    for target in desk.sheet.route:
        pixel = (QPointF(target.x_mm, target.y_mm) - origin) / (unit - origin).x()
        qtbot.mousePress(canvas, LEFT, pos=QPoint(round(pixel.x()), round(pixel.y())))
    qtbot.mouseRelease(canvas, LEFT)
    user.wait_for(Step.ENDED)
    assert (desk.attempt.completed, desk.attempt.block.source) == (True, "mouse")
    assert desk.attempt.why_invalid == "it was drawn with a mouse, for training"


def test_during_a_block_the_window_covers_the_screen_and_takes_no_click(tablet, window, user, study):
    view, desk = user.sit_down(study)
    user.start_block(tablet)
    user.click(view.keys.buttons["H"])
    assert (window.isFullScreen(), view.hides_route) == (True, False)
    user.watch(tablet.draw, desk.sheet.route)
    user.wait_for(Step.ENDED)
    user.press("N", "Return")
    assert window.isFullScreen()
    user.press("Esc")
    user.click(view.keys.buttons["H"])
    assert (window.isFullScreen(), view.hides_route) == (False, True)


def test_the_clock_does_not_start_until_the_tablet_has_felt_the_pen(tablet, user, study):
    view, desk = user.sit_down(study)
    user.lay_sheet(tablet)
    user.press("Space")
    assert (desk.step, "ballpoint records nothing" in view.problem.text()) == (Step.AWAITING_SIGNAL, True)


def test_an_unplugged_block_is_kept_and_repeated_once_the_tablet_is_back(tablet, user, study):
    view, desk = user.sit_down(study)
    user.start_block(tablet)
    sent = tablet.draw(desk.sheet.route[:4])
    tablet.unplug()
    user.wait(lambda: view.heading.text() == "Practice A: interrupted")
    assert "unplugged" in view.problem.text()
    user.wait(lambda: user.test.picker.advice.text() == "Stand-in tablet is unplugged.")
    tablet.plug_in()
    user.wait(lambda: user.test.pens.name)
    user.press("Space")
    user.start_block(tablet)
    user.watch(tablet.draw, desk.sheet.route)
    user.wait_for(Step.ENDED)
    first, second = blocks_of(study, desk.visit.id)
    assert (first.status, desk.counted(desk.sheet).block.id) == ("interrupted", second.id)
    assert (load_samples(study, first.id)["pressure"] > 0).sum() == 5 + len(sent)


def test_the_device_check_finds_a_worn_nib(tablet, user, study):
    user.sit_down(study)
    user.press("C")
    dialog = user.dialog
    user.wait(lambda: dialog.pen)
    for phase, pressures in enumerate(([0.08] * 100, np.linspace(0.2, 0.9, 100)), 1):
        user.press("Space")
        user.watch(tablet.send, [report(50 + at / 5, 50, pressure) for at, pressure in enumerate(pressures)])
        user.watch(tablet.send, [report(70, 50, pressures[-1])] * 50)
        user.press("Space")
        user.wait(lambda phase=phase: dialog.check.phase == phase)
    user.wait(lambda: len(texts(dialog)) > 2)  # new labels appear one turn of the event loop later
    shown = " ".join(texts(dialog))
    assert "reads as pressed while it hovers" in shown
    assert "to 90% of the pen's range" in shown
    assert dialog.threshold_button.text() == "Ignore pressure under 10% (T)"
