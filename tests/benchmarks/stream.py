"""A fast tablet in another process, recorded by the window while a model trains. For Linux."""

import fcntl
import multiprocessing
import os
import socket
import struct
import sys
import termios
import time
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer

from tests.benchmarks.timing import application
from tests.tablet import StandInTablet, report
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.sheet import Shapes
from trailpen.app.gui.window import MainWindow
from trailpen.app.operations.demo import add_newcomer, build_demo
from trailpen.app.operations.training import train_study
from trailpen.app.recording.desk import Step
from trailpen.app.study.blocks import load_samples
from trailpen.app.worker import in_study

RATE_HZ, QUEUE = 500, 30
SECONDS = float(os.environ.get("BENCHMARK_SECONDS", 300))


def run(rng, folder):
    stand_in, path = str(Path(__file__).parents[1] / "stand_in"), str(folder / "tablet")
    sys.path.insert(0, stand_in)
    for name in ("hid", "hidraw"):
        sys.modules.pop(name, None)
    tablet = StandInTablet(path)
    os.environ.update(STAND_IN_TABLET=path, STAND_IN_LISTING=str(tablet.listing))
    application()
    window = MainWindow()
    try:
        yield from _record(window, tablet, build_demo(folder / "demo"), rng)
    finally:
        window.close()
        tablet.unplug()


def _record(window, tablet, access, rng):
    def train(_=None):
        trainings.append(time.perf_counter())
        workspace.model.job.run(partial(in_study, access, train_study), train)

    window.show()
    window.open_study(access)
    workspace, test, trainings = window.workspace, window.workspace.test, []
    _wait(lambda: test.pens.name)
    workspace.start_visit(add_newcomer(workspace.study, "mci"))
    desk = test.desk
    test.advance()
    desk.go_to(3)
    test.advance()
    _wait(lambda: desk.step is Step.ALIGNING)
    for mark in desk.sheet.marks_mm:
        tablet.tap(*mark)
    _wait(lambda: desk.recorder)
    train()
    frames, context = _Frames(window, test.view.canvas), multiprocessing.get_context("spawn")
    results, far_end = context.Pipe()
    sender = context.Process(target=_send, args=(tablet.link, _reports(rng), far_end))
    sender.start()
    _wait(results.poll)
    sent_s, dropped, fullest = results.recv()
    sender.join()
    _wait(lambda: time.perf_counter() > sent_s[-1] + 0.5)
    desk.stop()
    _wait(lambda: not desk.is_busy)

    samples = load_samples(workspace.study, desk.attempt.block.id)
    read_s = samples["time_s"][samples["pressure"] > 0]
    lost = dropped + len(sent_s) - len(read_s)
    yield f"{RATE_HZ} reports a second for {SECONDS:g} s", f"{lost} of {dropped + len(sent_s):,} lost"
    yield f"the fullest that the queue of {QUEUE} became", fullest
    yield "models trained meanwhile", len(trainings) - 1
    painted_s, newest_s = np.array(frames.painted).T
    delays_ms = 1000 * (painted_s[np.searchsorted(newest_s, read_s)] - sent_s)
    median, slow, worst = np.quantile(delays_ms, [0.5, 0.99, 1])
    yield "from sending to painted", f"median {median:.1f} ms, 99% {slow:.1f} ms, worst {worst:.0f} ms"


def _reports(rng):
    """Slowly along the route, so that the block lasts."""
    route = Shapes(built_in_sheet("shape-B").route[:-1]).points
    count = round(RATE_HZ * SECONDS)
    along = np.linspace(0, len(route) - 1, count)
    points = np.interp(along - np.sin(2 * np.pi * along) / (2 * np.pi), np.arange(len(route)), route)
    points += 0.4 * np.exp(2j * np.pi * 6 * np.arange(count) / RATE_HZ)
    return [
        report(p.real, p.imag, pressure)
        for p, pressure in zip(points, rng.uniform(0.3, 0.7, count), strict=True)
    ]


def _send(link, reports, results):
    """Like the system's queue, it drops a report when QUEUE are waiting to be read."""

    def waiting(connection):
        return struct.unpack("i", fcntl.ioctl(connection.fileno(), termios.TIOCOUTQ, bytes(4)))[0]

    probe, _unread = (Connection(end.detach()) for end in socket.socketpair())
    probe.send_bytes(reports[0])
    sent_s, fullest, cost, began = [], 0, waiting(probe), time.perf_counter()
    for number, data in enumerate(reports):
        time.sleep(max(began + number / RATE_HZ - time.perf_counter(), 0))
        fullest = max(fullest, queued := waiting(link) // cost)
        if queued < QUEUE:
            sent_s.append(time.perf_counter())
            link.send_bytes(data)
    results.send((np.array(sent_s), len(reports) - len(sent_s), fullest))


class _Frames(QObject):
    """After each repaint of the window: the time, and the stamp of the newest sample in it."""

    def __init__(self, window, canvas):
        super().__init__()
        self._canvas, self.painted = canvas, []
        window.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() != QEvent.Type.UpdateRequest or not self._canvas.has_ink:
            return False
        watched.event(event)
        self.painted.append((time.perf_counter(), self._canvas._ink[-1].time_s[-1]))
        return True


def _wait(condition):
    loop, timer = QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
