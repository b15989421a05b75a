"""The window: how soon it is ready, how long it freezes, and its memory over a hundred visits."""

import gc
import math
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import count
from statistics import median
from unittest.mock import patch

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from tests.benchmarks.timing import application, seconds
from tests.commands import PASSPHRASE, USER
from trailpen.app.gui.imports.table_dialog import TableImportDialog
from trailpen.app.gui.window import MainWindow
from trailpen.app.operations.demo import add_newcomer, build_demo
from trailpen.app.recording.desk import Step

READY = """
import os
from PySide6.QtCore import QTimer
from trailpen.app.gui.launch import run_window
run_window(lambda window: QTimer.singleShot(0, lambda: (window.repaint(), os._exit(0))))
"""


def run(rng, folder):
    application()

    def python(code):
        return seconds(
            partial(subprocess.run, [sys.executable, "-c", code], check=True, stderr=subprocess.DEVNULL), 5
        )

    bare, ready = python("import os, PySide6.QtWidgets, pyqtgraph; os._exit(0)"), python(READY)
    yield "ready", f"{ready:.2f} s, {ready / bare:.2f} times importing PySide6 and pyqtgraph"
    with Sitting(build_demo(folder / "demo"), folder) as sitting:
        delays, sizes = [], []
        for _ in range(100):
            delays.append(sitting.give_visit())
            gc.collect()
            own = psutil.Process()
            sizes.append(sum(process.memory_info().rss for process in (own, *own.children())) / 1e6)
    yield (
        "from the last target to the result on screen",
        f"median {median(delays):.2f} s, worst {max(delays):.2f} s",
    )
    yield (
        "memory after 10, 50 and 100 visits, with the worker",
        ", ".join(f"{sizes[n - 1]:.0f} MB" for n in (10, 50, 100)),
    )
    yield "the longest freeze in those visits", f"{1000 * sitting.freezes['a visit']:.0f} ms"


class Sitting:
    """Someone at the window. `freezes` has the longest that it did not answer, by what they were doing."""

    def __init__(self, access, place):
        application()
        self._access, self._place, self._names = access, place, (place / f"saved{n}" for n in count())
        self.freezes = defaultdict(float)

    def __enter__(self):
        self.window = window = MainWindow()
        window.show()
        typed = time.perf_counter() + 4  # as long as it takes to type a passphrase
        self._do("starting", lambda: None, lambda: time.perf_counter() > typed)
        if "demo" in self._access.folder.name:
            window.open_study(self._access)
        else:
            self._do("a dialog", window.welcome.open_button.click)
            dialog = QApplication.activeModalWidget()
            for line, text in (
                (dialog.folder.line, self._access.folder),
                (dialog.user, USER),
                (dialog.passphrase, PASSPHRASE),
            ):
                line.setText(str(text))
            self._do("signing in", dialog.accept, lambda: window.workspace)
        self.space = window.workspace
        return self

    def __exit__(self, *exception):
        self.window.close()

    def time(self, what):
        space, people = self.space, self.space.participants
        if what == "a search":
            self._tab(people)
            texts = ("B", "B-0", "person 7", "")
            return max(self._do(what, partial(people.search.setText, text)) for text in texts)
        if what == "a result":
            return median(self._result(f"B-{number:05}") for number in range(7, 12))
        if what == "its PDF":
            with self._answering(".pdf"):
                return self._do(what, space.results.pdf_button.click)
        if what.startswith("previewing"):
            dialog = TableImportDialog(
                space, space.study, space.jobs, space.reload, self._place / "table.csv"
            )
            self._job("a dialog", dialog.open, dialog)
            dialog.test.setCurrentIndex(1)
            taken = self._job(what, dialog.confirm.click, dialog)
            dialog.reject()
            return taken
        if what == "an Excel export":
            self._tab(tab := space.export)
            tab.options.format.setCurrentIndex(tab.options.format.findData("xlsx"))
            self._job("previewing an export", tab.preview_button.click, tab)
            with self._answering(".xlsx"):
                return self._job(what, tab.export_button.click, tab)
        tab, button = {
            "training": (space.model, space.model.train_button),
            "Z-score statistics": (space.statistics, space.statistics.run_button),
        }[what]
        self._job("a tab", partial(space.tabs.setCurrentWidget, tab), tab)
        return self._job(what, button.click, tab)

    def tour(self):
        space = self.space
        for tab in (space.model, space.statistics):
            self._tab(tab)
            for at in range(tab.view.titles.count()):
                self._do("a finding", partial(tab.view.titles.setCurrentRow, at))
        for tab in (space.export, space.admin, space.test):
            self._tab(tab)
        self._result("B-00003")
        self._do("all attempts", partial(space.results.views.setCurrentIndex, 1))
        for what, act in {
            "a review": partial(space.results.review, space.results.result.blocks[-1]),
            "a dialog": space.results.scores_button.click,
        }.items():
            self._do(what, act)
            QApplication.activeModalWidget().reject()

    def give_visit(self):
        """Returns the time from the last target until the result is painted, if it is asked for at once."""
        space, test = self.space, self.space.test
        test.picker.choose("simulate:mci")
        test.pens.speed = math.inf
        self._do("a visit", partial(space.start_visit, add_newcomer(space.study, "mci"), None))
        desk = test.desk
        for _ in desk.sheets:
            self._do("a visit", test.advance)
            self._do(
                "a visit", test.advance, lambda: desk.step is Step.ENDED or self._is_at_last_target(desk)
            )
        ending = self._do("a visit", lambda: None, lambda: desk.step is Step.ENDED) if desk.is_last else 0
        showing = self._do("a visit", partial(space.show_result, desk.visit.id), lambda: space.results.result)
        self._do("a visit", test.view.keys.buttons["F"].click)
        return ending + showing

    def _is_at_last_target(self, desk):
        return (
            desk.is_last and desk.recorder and desk.recorder.live.score and desk.recorder.live.score.completed
        )

    def _result(self, code):
        self._tab(people := self.space.participants)
        people.search.setText(code)
        self.space.results.show_visit(None)
        return self._do("a result", people.visits.result_button.click, lambda: self.space.results.result)

    def _tab(self, tab):
        self._do("a tab", partial(self.space.tabs.setCurrentWidget, tab))

    def _job(self, what, act, owner):
        taken = self._do(what, act, lambda: not owner.job.is_busy)
        assert not owner.job.problem.text(), owner.job.problem.text()
        return taken

    def _answering(self, suffix):
        return patch.object(
            QFileDialog, "getSaveFileName", lambda *_, **__: (f"{next(self._names)}{suffix}", "")
        )

    def _do(self, what, act, is_done=lambda: True):
        """The time until it is done and painted. The gaps in a millisecond timer are the freezes."""
        loop, timer, ticks = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer), []
        acted, settled = [], count()

        def tick():
            ticks.append(time.perf_counter())
            if acted and is_done() and next(settled) >= 2:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        QTimer.singleShot(0, lambda: acted.append(act()))
        tick()
        loop.exec()
        timer.stop()
        self.freezes[what] = max(self.freezes[what], *map(float.__sub__, ticks[1:], ticks, strict=False))
        return ticks[-1] - ticks[0]
