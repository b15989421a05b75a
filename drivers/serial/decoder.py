"""A serial stream to samples, however it is split into reads."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from trailpen.drivers.packet import Reading
from trailpen.drivers.pen import Device, Mode, Samples, samples_of
from trailpen.drivers.serial import packets
from trailpen.drivers.serial.link import SerialIdentity
from trailpen.drivers.serial.startup import PROTOCOLS
from trailpen.drivers.transport import Report


class SerialDecoder:
    def __init__(self, identity: SerialIdentity) -> None:
        protocol, tablet = identity.protocol, identity.tablet
        pressure_bits = (tablet.max_pressure or 0).bit_length()
        formats: dict[str, tuple[bytes, Callable[[bytes], Reading]]] = {
            "wacom4": (packets.WACOM4, partial(packets.wacom4, pressure_bits=pressure_bits)),
            "isdv4": (packets.ISDV4, packets.isdv4),
            "mm": (packets.MM, packets.mm),
            "calcomp": (packets.CALCOMP, packets.calcomp),
        }
        pattern, self._read = formats[protocol]
        self._pattern, self._rest = re.compile(pattern), b""
        x, y, per_mm = tablet.max_x, tablet.max_y, tablet.counts_per_mm
        y_range = (y, 0) if protocol == "calcomp" else (0, y)  # its origin is at the bottom
        pressure_range = (0, tablet.max_pressure) if tablet.max_pressure else None
        self.device = Device(
            name=f"{PROTOCOLS[protocol].name} {tablet.model}".strip(),
            key=f"serial:{protocol}:{tablet.model}:{x}x{y}",  # not the port, whose name changes on replugging
            modes={0: Mode((0, x), y_range, pressure_range, ("in_range", "tip"))},
            size_mm=(x / per_mm[0], y / per_mm[1]) if per_mm else None,
        )

    def feed(self, reports: Sequence[Report]) -> Samples:
        """A sample has the time at which its packet's last byte was read."""
        readings = []
        for time_s, data in reports:
            stream, used = self._rest + data, 0
            for packet in self._pattern.finditer(stream):
                readings.append((time_s, self._read(packet[0])))
                used = packet.end()
            self._rest = stream[used:][-packets.LONGEST :]
        return samples_of(readings)
