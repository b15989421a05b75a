"""Input reports to samples, in device counts exactly as the descriptor or the maker's layout states them."""

import hashlib
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.hid import layouts
from trailpen.drivers.hid.descriptor import Field
from trailpen.drivers.hid.pen_reports import PenReport
from trailpen.drivers.hid.reports import Identity
from trailpen.drivers.hid.routes import find_route
from trailpen.drivers.packet import Flag
from trailpen.drivers.pen import SAMPLE, Device, Mode, Samples, samples_of
from trailpen.drivers.profiles import Profile
from trailpen.drivers.transport import Report

_AXES = ("x", "y", "pressure")
_Bytes = NDArray[np.uint8]


class HidDecoder:
    def __init__(self, identity: Identity) -> None:
        route, profile = find_route(identity), identity.profile
        self._pens, self._layout = route.pens, None
        if route.layout:
            self._layout, mode, size_mm = layouts.describe(route.layout, identity)
            modes, form = {0: mode}, f"{mode.x_range[1]}x{mode.y_range[1]}"
        else:
            modes = {pen.report_id: _mode(pen, profile) for pen in route.pens}
            size_mm = profile.size_mm if profile and profile.product_ids else None
            form = hashlib.sha256(identity.descriptor).hexdigest()[:16]
        self.device = Device(
            name=identity.name,
            key=f"hid:{identity.vendor_id:04x}:{identity.product_id:04x}:{form}:{identity.serial}",
            modes=modes,
            size_mm=size_mm,
            declared_size_mm=route.pens[0].declared_size_mm if route.pens else None,
            leaves_silently=route.layout in ("huion", "wacom1"),
        )

    def feed(self, reports: Sequence[Report]) -> Samples:
        return self.decode(reports)[1]

    def decode(self, reports: Sequence[Report]) -> tuple[NDArray[np.intp], Samples]:
        """The positions of the pen reports among `reports`, and their samples.

        Battery, touch and button reports are passed over, as is one too short to hold the pen's values.
        """
        if self._layout:
            readings = [(time_s, self._layout.read(data)) for time_s, data in reports]
            return np.flatnonzero([bool(reading) for _, reading in readings]), samples_of(readings)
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


def _mode(pen: PenReport, profile: Profile | None) -> Mode:
    x_range, y_range, (low, high) = (pen.fields[axis].logical for axis in _AXES)
    return Mode(
        x_range,
        y_range,
        (low, max(high, profile.pressure_max) if profile and profile.pressure_max else high),
        tuple(sorted(pen.fields.keys() - _AXES)),
        {name: 1 << pen.fields[name].bits for name in ("scan_time", "sequence") if name in pen.fields},
        pressure_big_endian=bool(profile and profile.pressure_big_endian),
    )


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
