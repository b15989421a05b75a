"""Raw samples to a trace in millimetres."""

from trailpen.analysis.trail.alignment import Alignment
from trailpen.analysis.trail.trace import Trace
from trailpen.app.study.blocks import Setup
from trailpen.drivers.pen import Samples
from trailpen.drivers.readings import interpret


def to_trace(samples: Samples, setup: Setup) -> Trace:
    """With no alignment, the trace lies on `surface_mm` and is fit only to be looked at."""
    readings = interpret(samples, setup.device)
    alignment = setup.alignment or Alignment.scaling(*surface_mm(setup))
    return Trace(readings.time_s, alignment.apply(readings.position), readings.pressure, readings.down)


def surface_mm(setup: Setup) -> tuple[float, float]:
    """A surface as wide as A4 is long, in the proportions that the tablet declares if they are credible."""
    width, height = setup.device.declared_size_mm or (297, 210)
    return 297.0, 297 * height / width if 0.4 <= height / width < 0.9 else 210.0
