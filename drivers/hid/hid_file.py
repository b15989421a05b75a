"""The `.hid` text format that hid-recorder writes."""

import math

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.reports import Identity, Recording
from trailpen.drivers.transport import Report


def parse_recording(text: str) -> Recording:
    """Raises DeviceError, naming the line, if the text is damaged."""
    name, ids, firmware, parameters = "Recorded tablet", (0, 0), "", b""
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
            elif kind == "# firmware":
                firmware = rest.strip()
            elif kind == "# parameters":
                parameters = _counted_bytes(rest)
            elif kind == "I":
                _bus, vendor, product = rest.split()
                ids = int(vendor, 16), int(product, 16)
        except ValueError:
            raise DeviceError(
                f"Line {number} is damaged or cut short. Restore the file, or delete that line."
            ) from None
    if descriptor is None:
        raise DeviceError("It has no report descriptor (a line that starts with 'R:'). Use a .hid recording.")
    return Recording(Identity(name, *ids, descriptor, "", firmware, parameters), reports)


def format_recording(recording: Recording) -> str:
    """With times from 0 and no serial number, so that the file can be sent to others."""
    identity, start_s = recording.identity, recording.reports[0][0] if recording.reports else 0
    lines = [
        f"R: {_counted(identity.descriptor)}",
        f"N: {_one_line(identity.name)}",
        f"I: 3 {identity.vendor_id:04x} {identity.product_id:04x}",
    ]
    if identity.firmware or identity.parameters:
        lines += [
            f"# firmware: {_one_line(identity.firmware)}",
            f"# parameters: {_counted(identity.parameters)}",
        ]
    lines += [f"E: {time_s - start_s:013.6f} {_counted(data)}" for time_s, data in recording.reports]
    return "\n".join(lines) + "\n"


def _counted(data: bytes) -> str:
    return f"{len(data)} {data.hex(' ')}"


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, text))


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
