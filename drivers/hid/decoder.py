"""Input reports to samples, in device counts exactly as the descriptor states them."""

import hashlib
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.descriptor import DescriptorError, Field
from trailpen.drivers.hid.pen_reports import PenReport, find_pen_reports
from trailpen.drivers.hid.reports import Identity, Report
from trailpen.drivers.pen import SAMPLE, Device, Flag, Mode, Samples

_AXES = ("x", "y", "pressure")
_Bytes = NDArray[np.uint8]


class Decoder:
    def __init__(self, identity: Identity) -> None:
        try:
            self._pens = find_pen_reports(identity.descriptor)
        except DescriptorError as error:
            raise DeviceError(f"{identity.name} cannot be read: {error}.") from error
        if not self._pens:
            raise DeviceError(
                f"{identity.name} describes no pen with position and pressure. "
                "Choose another of the tablet's interfaces, or another tablet."
            )
        layout = hashlib.sha256(identity.descriptor).hexdigest()[:16]
        self.device = Device(
            name=identity.name,
            key=f"hid:{identity.vendor_id:04x}:{identity.product_id:04x}:{layout}:{identity.serial}",
            modes={pen.report_id: _mode(pen) for pen in self._pens},
            declared_size_mm=self._pens[0].declared_size_mm,
        )

    def decode(self, reports: Sequence[Report]) -> tuple[NDArray[np.intp], Samples]:
        """The positions of the pen reports among `reports`, and their samples.

        Battery, touch and button reports are passed over, as is one too short to hold the pen's values.
        """
        samples = np.zeros(len(reports), SAMPLE)
        samples["time_s"] = list(map(itemgetter(0), reports))
        payloads = list(map(itemgetter(1), reports))
        lengths = np.fromiter(map(len, payloads), np.intp)
        data, starts = np.frombuffer(b"".join(payloads) + b"\0", np.uint8), lengths.cumsum() - lengths
        is_pen = np.zeros(len(reports), bool)
        for pen in self._pens:
            size = max(field.bit_offset + field.bits + 7 for field in pen.fields.values()) // 8
            rows = (lengths >= size) & (data[starts] == pen.report_id if pen.report_id else True)
            if rows.any():
                _fill(samples, rows, data, starts[rows], pen)
                is_pen |= rows
        return np.flatnonzero(is_pen), samples if is_pen.all() else samples[is_pen]


def _mode(pen: PenReport) -> Mode:
    x_range, y_range, pressure_range = (pen.fields[axis].logical for axis in _AXES)
    return Mode(x_range, y_range, pressure_range, tuple(sorted(pen.fields.keys() - _AXES)))


def _fill(
    samples: Samples, rows: NDArray[np.bool_], data: _Bytes, starts: NDArray[np.intp], pen: PenReport
) -> None:
    samples["mode"][rows] = pen.report_id
    for name, field in pen.fields.items():
        values = _values(data, starts, field)
        if name.upper() in Flag.__members__:
            samples["flags"][rows] |= (values != 0) * np.uint8(Flag[name.upper()])
        else:
            samples[name][rows] = values


def _values(data: _Bytes, starts: NDArray[np.intp], field: Field) -> NDArray[np.int64]:
    first, shift = divmod(field.bit_offset, 8)
    values = np.zeros(len(starts), np.int64)
    for byte in range((shift + field.bits + 7) // 8):
        values |= data[starts + (first + byte)].astype(np.int64) << 8 * byte
    values = (values >> shift) & ((1 << field.bits) - 1)
    if field.logical[0] < 0:
        values -= (values >> (field.bits - 1)) << field.bits
    return values
