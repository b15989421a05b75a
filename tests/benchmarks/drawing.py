"""The cost of one frame of live ink, against pyqtgraph plotting the same trace as one curve."""

from itertools import count

import numpy as np

from tests.benchmarks.timing import SHEET, application, seconds, simulated_trace
from trailpen.app.gui.canvas import Canvas

_FRAMES, _SAMPLES_A_FRAME = 300, 3


def run(rng, folder):
    for samples in (2_000, 60_000):
        trace = simulated_trace(rng, samples + _FRAMES * _SAMPLES_A_FRAME)
        ours, peer = _canvas(trace, samples), _pyqtgraph(trace, samples)
        median, slow = np.quantile(ours, [0.5, 0.99]) * 1000
        figure = (
            f"{median:.2f} ms (99%: {slow:.2f}); pyqtgraph takes {1000 * peer / median:.1f} times as long"
        )
        yield f"a frame at {samples:,} points", figure


def _shown(widget):
    widget.resize(540, 640)
    widget.show()
    for _ in range(10):
        application().processEvents()


def _canvas(trace, samples):
    def frame():
        start = next(starts)
        canvas.add_ink(trace[start : start + _SAMPLES_A_FRAME])
        application().processEvents()

    application()
    canvas, starts = Canvas(), count(samples, _SAMPLES_A_FRAME)
    canvas.show_page(SHEET, SHEET.page_mm)
    canvas.add_ink(trace[:samples])
    _shown(canvas)
    times = [seconds(frame, 1) for _ in range(_FRAMES)]
    canvas.close()
    return times


def _pyqtgraph(trace, samples):
    """With its quickest pen, one pixel wide and not smoothed, which cannot show pressure."""
    import pyqtgraph

    def frame():
        curve.setData(*trace.xy_mm[: next(ends)].T)
        application().processEvents()

    plot, ends = pyqtgraph.PlotWidget(), count(samples, _SAMPLES_A_FRAME)
    plot.setRange(xRange=(0, 210), yRange=(0, 297))
    plot.addItem(curve := pyqtgraph.PlotCurveItem())
    _shown(plot)
    taken = seconds(frame, 30)
    plot.close()
    return taken
