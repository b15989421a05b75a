"""Raw samples to a trace in millimetres."""

from trailpen.analysis.trail.alignment import Alignment
from trailpen.analysis.trail.clock import Timing, timing_of
from trailpen.analysis.trail.gaps import LiftFinder
from trailpen.analysis.trail.trace import Trace
from trailpen.app.study.blocks import Setup
from trailpen.drivers.interpreter import Interpreter, missed_reports
from trailpen.drivers.pen import Samples


class Tracer:
    """Takes samples in pieces of any size. With no alignment, the trace is fit only to be looked at."""

    def __init__(self, setup: Setup) -> None:
        self._interpreter = Interpreter(setup.device, setup.threshold)
        self._alignment = setup.alignment or Alignment.scaling(*surface_mm(setup))
        self._lifts = LiftFinder(any_silence=setup.device.leaves_silently)

    def feed(self, samples: Samples) -> Trace:
        read = self._interpreter.interpret(samples)
        xy_mm = self._alignment.apply(read.position)
        return self._lifts.feed(Trace(read.time_s, xy_mm, read.pressure, read.down, read.ticks))


def timing_of_samples(samples: Samples, setup: Setup) -> Timing:
    return timing_of(Tracer(setup).feed(samples), missed_reports(samples, setup.device))


def surface_mm(setup: Setup) -> tuple[float, float]:
    """The tablet's size if known. Else as wide as A4 is long, in its declared proportions if credible."""
    width, height = setup.device.declared_size_mm or (297, 210)
    return setup.device.size_mm or (297.0, 297 * height / width if 0.4 <= height / width < 0.9 else 210.0)
