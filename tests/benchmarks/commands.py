"""Whole commands, start-up included, and the first demo in the window."""

import time
from functools import partial

import numpy as np

from tests.benchmarks.timing import SHEET, application, seconds, simulated_trace
from tests.commands import output
from trailpen.app.gui.window import MainWindow


def run(rng, folder):
    trace, file, demo = simulated_trace(rng, 60_000), folder / "trace.csv", folder / "demo"
    table = np.column_stack([trace.time_s, trace.xy_mm, trace.pressure])
    np.savetxt(file, table, "%.3f", ",", header="time_s,x_mm,y_mm,pressure", comments="")
    for what, repeats, arguments in (
        ("--help", 5, ["--help"]),
        ("score, 60,000 samples", 3, ["score", file, "--sheet", SHEET.name]),
        ("score, 20 such files", 1, ["score", *[file] * 20, "--sheet", SHEET.name]),
        ("features --template, 60,000 samples", 3, ["features", file, "--template", file]),
        ("demo --no-window, the first time", 1, ["demo", "--no-window", "--study", demo]),
    ):
        yield f"trailpen {what}", f"{seconds(partial(output, *arguments), repeats):.2f} s"
    yield "the first demo in the window", _first_demo(folder / "window")


def _first_demo(folder):
    qt, began, shares = application(), time.perf_counter(), set()
    window = MainWindow()
    window.show()
    window.start_demo(folder)
    while not window.workspace:
        assert not window.welcome.job.problem.text()
        qt.processEvents()
        shares.add(window.welcome.job.bar.value())
        time.sleep(0.01)
    taken = time.perf_counter() - began
    window.close()
    return f"{taken:.1f} s, with {len(shares)} steps of progress"
