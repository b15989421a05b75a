"""Remakes the manual's pictures from the real window, with the demo's simulated people."""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from tests.benchmarks.timing import application
from trailpen.app.gui.window import MainWindow
from trailpen.app.operations.demo import add_newcomer, build_demo
from trailpen.app.recording.desk import Step

IMAGES = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "images"


def wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.002)


def save(widget, name):
    for _ in range(3):  # layouts settle in steps
        QApplication.processEvents()
    widget.grab().save(str(IMAGES / f"{name}.png"))


def main(folder):
    os.environ["XDG_CONFIG_HOME"] = str(folder)
    application()
    window = MainWindow()
    window.show()
    window.open_study(build_demo(folder / "demo"))
    workspace, test = window.workspace, window.workspace.test
    test.picker.choose("simulate:ad")
    test.picker.set_speed(20)
    workspace.start_visit(add_newcomer(workspace.study, "ad"))
    desk, view = test.desk, test.view
    for _ in desk.sheets:
        test.advance()
        test.advance()
        if desk.is_last:
            wait(lambda: view.cue.isVisible() and view.cue.text().startswith("Wrong"))
            save(window, "cue")
            wait(lambda: view.scores.reached.text().startswith(("2", "19")) and not view.cue.isVisible())
            save(window, "test")
            wait(lambda: view.scores.reached.text().startswith("22") and not view.cue.isVisible())
            desk.note("pointed out")  # with no error near it, so that the review has a doubt to show
        wait(lambda: desk.step is Step.ENDED)
    view.keys.buttons["V"].click()
    wait(QApplication.activeModalWidget)
    save(review := QApplication.activeModalWidget(), "review")
    review.draft.settle(review.draft.doubts[0], is_first_reading=True)
    review.accept()
    test.finish()
    workspace.show_result(desk.visit.id)
    wait(lambda: workspace.results.result)
    save(window, "result")
    workspace.tabs.setCurrentWidget(workspace.model)
    save(window, "model")
    workspace.tabs.setCurrentWidget(statistics := workspace.statistics)
    wait(lambda: statistics.editor)
    save(window, "plan")
    statistics.run_button.click()
    wait(lambda: statistics.outcome)
    statistics.view.titles.setCurrentRow(
        next(at for at, f in enumerate(statistics.outcome.findings) if "over time" in f.title)
    )
    save(window, "statistics")
    workspace.tabs.setCurrentWidget(workspace.export)
    workspace.export.preview_button.click()
    wait(workspace.export.export_button.isEnabled)
    save(window, "export")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
