"""The `.hid` text format that hid-recorder writes."""

import math

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.reports import Identity, Recording, Report


def parse_recording(text: str) -> Recording:
    """Raises DeviceError, naming the line, if the text is damaged."""
    name, ids = "Recorded tablet", (0, 0)
    descriptor: bytes | None = None
    reports: list[Report] = []
    for number, line in enumerate(text.splitlines(), 1):
        kind, _, rest = line.strip().partition(":")
        try:
            if kind == "E":
                reports.append(_report(rest))
            elif kind == "R":
                if descriptor is not None:
                    raise DeviceError(f"Line {number} starts a second device. Record the pen's device alone.")
                descriptor = _counted_bytes(rest)
            elif kind == "N":
                name = rest.strip() or name
            elif kind == "I":
                _bus, vendor, product = rest.split()
                ids = int(vendor, 16), int(product, 16)
        except ValueError:
            raise DeviceError(
                f"Line {number} is damaged or cut short. Restore the file, or delete that line."
            ) from None
    if descriptor is None:
        raise DeviceError("It has no report descriptor (a line that starts with 'R:'). Use a .hid recording.")
    return Recording(Identity(name, *ids, descriptor), reports)


def _report(text: str) -> Report:
    seconds, rest = text.split(maxsplit=1)
    time_s = float(seconds)
    if not math.isfinite(time_s):
        raise ValueError(seconds)
    return time_s, _counted_bytes(rest)


def _counted_bytes(text: str) -> bytes:
    length, *digits = text.split(maxsplit=1)
    data = bytes.fromhex("".join(digits))
    if len(data) != int(length):
        raise ValueError(text)
    return data
