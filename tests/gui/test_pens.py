import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtWidgets import QApplication

from tests.gui.user import ink_pixels, texts
from tests.tablet import report
from trailpen.app.gui.pens.sources import desktop_pen
from trailpen.app.recording.desk import Step
from trailpen.app.study.blocks import load_samples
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


def test_with_the_tablet_unplugged_the_clock_runs_on_and_the_examiner_stops_it(tablet, user, study):
    view, desk = user.sit_down(study)
    user.start_block(tablet)
    sent = tablet.draw(desk.sheet.route[:4])
    tablet.unplug()
    user.wait(lambda: "disconnected" in view.cue.text())
    user.wait(lambda: desk.recorder.live.score.elapsed_s > 2)
    user.press("E", "Return")
    user.wait_for(Step.ENDED)
    block, summary = desk.attempt.block, desk.attempt.summary()
    by_keys_s = block.conduct.finished_s - block.conduct.signal_s
    assert summary["completion_s"] == pytest.approx(by_keys_s, abs=0.001)
    assert [summary[key] for key in ("valid", "hand_timed", "errors", "pen_lifts")] == [True, True, 1, None]
    assert (load_samples(study, block.id)["pressure"] > 0).sum() == 5 + len(sent)


def test_a_tablet_that_is_plugged_in_again_takes_the_pen_back(tablet, user, study):
    view, desk = user.sit_down(study)
    route = desk.sheet.route
    user.start_block(tablet)
    tablet.draw(route[:3])
    tablet.unplug()
    user.wait(lambda: "disconnected" in view.cue.text())
    tablet.plug_in()
    user.wait(lambda: "is back" in view.cue.text())
    for at in range(4, 7):
        user.watch(tablet.draw, route[at : at + 2])
        user.watch(tablet.rest, route[at + 1])
    user.wait_for(Step.ENDED)
    summary = desk.attempt.summary()
    found = [summary[key] for key in ("completed", "hand_timed", "errors", "needs_review")]
    assert found == [True, False, 0, []]


def test_a_tablet_unplugged_before_the_signal_leaves_a_block_to_repeat(tablet, user, study):
    view, desk = user.sit_down(study)
    user.lay_sheet(tablet)
    tablet.unplug()
    user.wait(lambda: view.heading.text() == "Practice A: interrupted")
    assert desk.needs_repeat


def test_the_device_check_shows_ink_and_pressure_as_the_pen_draws(tablet, user, study):
    user.sit_down(study)
    user.press("C")
    dialog = user.dialog
    user.wait(lambda: dialog.pen)
    user.watch(tablet.send, [report(50 + at, 50 + at, 0.6) for at in range(100)])
    user.wait(lambda: len(ink_pixels(dialog.canvas)) > 100)
    assert dialog.pressure.bar.value() == 60
    user.press("Esc")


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
    user.wait(lambda: "Rate" in texts(dialog))  # new labels appear one turn of the event loop later
    shown = " ".join(texts(dialog))
    assert "reads as pressed while it hovers" in shown
    assert "to 90% of the pen's range" in shown
    assert dialog.threshold_button.text() == "Ignore pressure under 10% (T)"
