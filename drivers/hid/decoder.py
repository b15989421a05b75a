"""Input reports to samples, in device counts exactly as the descriptor or the maker's layout states them."""

import hashlib
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.hid import layouts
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
        self._readers, self._layout = [_PenReader(pen) for pen in route.pens], None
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
        for reader in self._readers:
            rows = lengths >= reader.size
            if reader.report_id:
                rows &= data[starts] == reader.report_id
            if rows.all():
                reader.fill(samples, slice(None), data, starts)
            elif rows.any():
                reader.fill(samples, rows, data, starts[rows])
            is_pen |= rows
        return is_pen.nonzero()[0], samples if is_pen.all() else samples[is_pen]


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


class _PenReader:
    """Cuts all of a pen's fields out of many reports at once, by one product with the bytes' weights."""

    def __init__(self, pen: PenReport) -> None:
        fields = list(pen.fields.values())
        self.report_id = pen.report_id
        spans = [range(field.bit_offset // 8, (field.bit_offset + field.bits + 7) // 8) for field in fields]
        self._bytes = np.unique(np.concatenate(spans))
        self.size = int(self._bytes[-1]) + 1
        # A field spans at most five bytes, so floats hold its value exactly.
        self._weights = np.array(
            [
                [256.0 ** (at - span.start) if at in span else 0 for at in self._bytes.tolist()]
                for span in spans
            ]
        )
        self._shifts, self._masks, self._signs = np.array(
            [[f.bit_offset % 8, (1 << f.bits) - 1, (f.logical[0] < 0) << f.bits - 1] for f in fields]
        ).T[..., None]
        self._flags = np.array([Flag.__members__.get(name.upper(), 0) for name in pen.fields], np.uint8)
        self._columns = {name: at for at, name in enumerate(pen.fields) if not self._flags[at]}

    def fill(
        self, samples: Samples, rows: slice | NDArray[np.bool_], data: _Bytes, starts: NDArray[np.intp]
    ) -> None:
        values = (self._weights @ data[self._bytes[:, None] + starts]).astype(np.int64)
        values = ((values >> self._shifts & self._masks) ^ self._signs) - self._signs
        for name, at in self._columns.items():
            samples[name][rows] = values[at]
        samples["flags"][rows] = self._flags @ (values != 0)
        samples["mode"][rows] = self.report_id
