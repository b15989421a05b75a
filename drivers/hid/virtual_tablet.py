"""Pen positions in millimetres, spoken as a HID tablet would speak them."""

import struct
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.reports import Identity, Recording

#: The active area. Its corner and axes are the page's, so a virtual tablet needs no aligning.
AREA_MM = (210, 297)

_REPORT = np.dtype([("id", "u1"), ("flags", "u1"), ("x", "<i4"), ("y", "<i4"), ("pressure", "<i4")])
_REPORT_ID, _TIP, _IN_RANGE = 2, 1, 2


@dataclass(frozen=True)
class VirtualTablet:
    name: str
    counts_per_mm: int
    #: None on a tablet without pressure.
    max_pressure: int | None

    @property
    def identity(self) -> Identity:
        width, height = AREA_MM
        descriptor = b"".join(
            [
                bytes.fromhex("050d 0902 a101 8502 0920 a100"),  # a pen, report 2, its stylus
                bytes.fromhex("0942 0932 1500 2501 7501 9502 8102 9506 8103"),  # tip, in range, padding
                bytes.fromhex("0501 7520 9501 6511 550f"),  # 32-bit values, in tenths of a centimetre
                _axis(0x30, width * self.counts_per_mm, width),
                _axis(0x31, height * self.counts_per_mm, height),
                bytes.fromhex("050d 6500 5500"),
                _axis(0x30, self.max_pressure or 1, 0),
                bytes.fromhex("c0 c0"),
            ]
        )
        return Identity(self.name, 0, 0, descriptor)

    def decoder(self) -> HidDecoder:
        """A decoder of this tablet's reports.

        A HID pen is known by its pressure field, so a tablet without pressure has one too, which stays 0.
        The device that its decoder describes has none.
        """
        decoder = HidDecoder(self.identity)
        if self.max_pressure is None:
            modes = {key: replace(mode, pressure_range=None) for key, mode in decoder.device.modes.items()}
            decoder.device = replace(decoder.device, modes=modes)
        return decoder

    def speak(
        self, time_s: NDArray[np.float64], xy_mm: NDArray[np.float64], pressure: NDArray[np.float64]
    ) -> Recording:
        """One report a sample. Pressure is 0 to 1: 0 if lifted, NaN if unknown. A position may be NaN."""
        reports = np.zeros(len(time_s), _REPORT)
        reports["id"] = _REPORT_ID
        reports["flags"] = (pressure != 0) * _TIP | np.isfinite(xy_mm).all(axis=1) * _IN_RANGE
        reports["x"], reports["y"] = np.rint(np.nan_to_num(xy_mm) * self.counts_per_mm).T
        if self.max_pressure:
            reports["pressure"] = np.rint(pressure * self.max_pressure)
        data = reports.view(f"V{_REPORT.itemsize}").tolist()
        return Recording(self.identity, list(zip(time_s.tolist(), data, strict=True)))


def _axis(usage: int, logical_maximum: int, physical_maximum: int) -> bytes:
    return struct.pack("<BBBiBiBB", 0x09, usage, 0x27, logical_maximum, 0x47, physical_maximum, 0x81, 0x02)


#: 21,000 x 29,700 over A4, as in Zhang et al. 2023. The paper does not give the pressure range.
PAPER_TABLET = VirtualTablet("Simulated tablet", counts_per_mm=100, max_pressure=2047)
#: Fine enough to carry a trace file's digits unchanged.
FILE_TABLET = VirtualTablet("Trace file", counts_per_mm=10_000, max_pressure=1_000_000)
NO_PRESSURE_TABLET = replace(FILE_TABLET, name="Trace file without pressure", max_pressure=None)
