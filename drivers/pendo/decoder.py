"""The library's points to samples. They come with no time, no switch and no word of range."""

from collections.abc import Sequence

from trailpen.drivers.packet import flags
from trailpen.drivers.pen import Device, Mode, Samples, samples_of
from trailpen.drivers.pendo.link import POINT
from trailpen.drivers.profiles import find_profile
from trailpen.drivers.transport import Report

_VENDOR_ID = 0x2D80


class PendoDecoder:
    def __init__(self, maxima: tuple[int, int, int]) -> None:
        paper = find_profile(_VENDOR_ID, 0)
        assert paper
        assert paper.maximum
        *sides, pressure = maxima if min(maxima) > 0 else paper.maximum
        # Which side is x is not known. The paper has the short one, and aligning mends a wrong guess.
        x, y = sorted(sides)
        is_papers = (x, y) == paper.maximum[:2]
        self.device = Device(
            name=paper.name if is_papers else "PendoTech pad",
            key=f"pendo:{x}x{y}",
            modes={0: Mode((0, x), (0, y), (0, pressure), ("tip",))},
            size_mm=paper.size_mm if is_papers else None,
        )

    def feed(self, reports: Sequence[Report]) -> Samples:
        points = [(time_s, POINT.unpack(data)) for time_s, data in reports if len(data) == POINT.size]
        return samples_of(
            [(time_s, (x, y, pressure, flags(tip=pressure > 0))) for time_s, (x, y, pressure) in points]
        )
