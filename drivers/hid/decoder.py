"""Input reports to samples, in device counts exactly as the descriptor states them."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.descriptor import DescriptorError, Field
from trailpen.drivers.hid.pen_reports import PenReport, find_pen_reports
from trailpen.drivers.hid.reports import Identity, Report
from trailpen.drivers.pen import SAMPLE, Device, Flag, Mode, Samples

_AXES = ("x", "y", "pressure")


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
        samples["time_s"] = [time_s for time_s, _ in reports]
        is_pen = np.zeros(len(reports), bool)
        for pen in self._pens:
            size = max(field.bit_offset + field.bits + 7 for field in pen.fields.values()) // 8
            rows = [
                row
                for row, (_, data) in enumerate(reports)
                if len(data) >= size and pen.report_id in (0, data[0])
            ]
            if rows:
                table = np.frombuffer(b"".join(reports[row][1][:size] for row in rows), np.uint8)
                samples[rows] = _fill(samples[rows], table.reshape(-1, size), pen)
                is_pen[rows] = True
        return np.flatnonzero(is_pen), samples[is_pen]


def _mode(pen: PenReport) -> Mode:
    x_range, y_range, pressure_range = (pen.fields[axis].logical for axis in _AXES)
    return Mode(x_range, y_range, pressure_range, tuple(sorted(pen.fields.keys() - _AXES)))


def _fill(samples: Samples, table: NDArray[np.uint8], pen: PenReport) -> Samples:
    samples["mode"] = pen.report_id
    for name, field in pen.fields.items():
        values = _values(table, field)
        if name.upper() in Flag.__members__:
            samples["flags"] |= (values != 0) * np.uint8(Flag[name.upper()])
        else:
            samples[name] = values
    return samples


def _values(table: NDArray[np.uint8], field: Field) -> NDArray[np.int64]:
    first, shift = divmod(field.bit_offset, 8)
    columns = table[:, first : first + (shift + field.bits + 7) // 8].astype(np.int64)
    values: NDArray[np.int64] = (columns << 8 * np.arange(columns.shape[1])).sum(axis=1)
    values = values >> shift & (1 << field.bits) - 1
    if field.logical[0] < 0:
        values -= values >> field.bits - 1 << field.bits
    return values
