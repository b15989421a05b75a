"""The device check: the pen hovers, then draws, and the samples show whether the tablet is fit for a test."""

import math
from dataclasses import dataclass, replace

import numpy as np

from trailpen.analysis.trail.clock import Timing
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.recording.pens import Pen
from trailpen.app.recording.tracing import Tracer, timing_of_samples
from trailpen.app.study.blocks import Setup
from trailpen.drivers.pen import SAMPLE, Samples

HOVER_S, DRAW_S = 3.0, 8.0
LEAST_RATE_HZ = 50
_NIB_MARGIN = 0.02
_MOST_THRESHOLD = 0.3
_MOST_LOST = 0.01


@dataclass(frozen=True)
class Findings:
    #: Whether the tablet saw the pen while it hovered, and felt it while it drew.
    hovered: bool
    touched: bool
    timing: Timing
    #: Hardly any samples were lost.
    is_steady: bool
    #: The lightest and the heaviest sample, 0 to 1. None without pressure or without contact.
    pressure: tuple[float, float] | None
    #: The pen read as pressed while it hovered.
    worn_nib: bool
    #: The pressure below which contact should be ignored: 0 for a sound nib, None if none can help.
    threshold: float | None
    #: None if neither the tablet's size nor its alignment is known.
    sheet_fits: bool | None

    @property
    def is_fast_enough(self) -> bool:
        return (self.timing.rate_hz or 0) >= LEAST_RATE_HZ

    @property
    def ok(self) -> bool:
        steady = self.is_fast_enough and self.is_steady
        sound = not self.worn_nib and not self.timing.pen_stuck
        return self.touched and steady and sound and self.sheet_fits is not False


class DeviceCheck:
    """Call `poll` often, and `advance` to begin each of the two phases."""

    def __init__(self, pen: Pen, sheet: Sheet) -> None:
        self.pen, self._sheet = pen, sheet
        self._tracer = Tracer(replace(pen.setup, alignment=None))
        self._phases: list[list[Samples]] = []
        self._until_s = -math.inf

    @property
    def phase(self) -> int:
        """0 for hovering, 1 for drawing, 2 once both are done."""
        return len(self._phases) - self.is_listening

    @property
    def is_listening(self) -> bool:
        return self._until_s > -math.inf

    @property
    def seconds_left(self) -> float:
        return max(self._until_s - self.pen.source.now(), 0)

    def advance(self) -> None:
        """Begins the next phase, or ends this one early."""
        if self.is_listening:
            self._until_s = self.pen.source.now()
        elif self.phase < 2:
            self.pen.source.read(0)
            self._until_s = self.pen.source.now() + (HOVER_S, DRAW_S)[self.phase]
            self._phases.append([np.empty(0, SAMPLE)])

    def poll(self, timeout_s: float = 0) -> Trace:
        """Returns what the pen has done since the last call, on the tablet's own surface."""
        over = not self.seconds_left
        samples = self.pen.source.read(timeout_s)
        if self.is_listening:
            self._phases[-1].append(samples)
        if over:
            self._until_s = -math.inf
        return self._tracer.feed(samples)

    def findings(self) -> Findings:
        hover, drawing = map(np.concatenate, self._phases)
        return examine(hover, drawing, self.pen.setup, self._sheet)


def examine(hover: Samples, drawing: Samples, setup: Setup, sheet: Sheet) -> Findings:
    """It ignores any threshold already set, so that a new nib gets a new verdict."""
    setup = replace(setup, threshold=0)
    above, drawn = Tracer(setup).feed(hover), Tracer(setup).feed(drawing)
    worn = bool(len(above) and above.down.mean() > 0.25)  # a brief touch is the hand's slip
    threshold = float(np.quantile(above.pressure[above.down], 0.95)) + _NIB_MARGIN if worn else 0.0
    pressure = drawn.pressure[drawn.down & ~np.isnan(drawn.pressure)]
    timing = timing_of_samples(drawing, setup)
    return Findings(
        hovered=bool(len(above)),
        touched=bool(drawn.down.any()),
        timing=timing,
        is_steady=timing.lost_samples <= _MOST_LOST * len(drawing),
        pressure=(float(pressure.min()), float(pressure.max())) if len(pressure) else None,
        worn_nib=worn,
        threshold=round(threshold, 3) if threshold <= _MOST_THRESHOLD else None,
        sheet_fits=_fits(setup, sheet),
    )


def _fits(setup: Setup, sheet: Sheet) -> bool | None:
    """A tablet that felt all four marks holds the sheet, since the targets lie within them."""
    shapes = Shapes(sheet.targets)
    reach_mm = shapes.radii_mm[:, None]
    corners_mm = np.vstack([shapes.centres_mm - reach_mm, shapes.centres_mm + reach_mm, *sheet.marks_mm])
    if size_mm := setup.device.size_mm:
        return bool((np.sort(np.ptp(corners_mm, axis=0)) <= np.sort(size_mm)).all())
    return True if setup.alignment else None
