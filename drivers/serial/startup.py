"""Each protocol's start-up exchange: quieten the tablet, ask who it is, and start its stream."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from serial import PARITY_NONE, PARITY_ODD, Serial

from trailpen.drivers.serial import packets

_REPLY_S, _QUIET_S = 1.0, 0.1
_MM_AN_INCH = 25.4


@dataclass(frozen=True)
class Tablet:
    model: str
    max_x: int
    max_y: int
    max_pressure: int | None
    counts_per_mm: tuple[float, float] | None


@dataclass(frozen=True)
class Protocol:
    name: str
    #: Returns None if nothing that speaks the protocol answers.
    start: Callable[[Serial], Tablet | None]
    parity: str = PARITY_NONE


def _wacom4(port: Serial) -> Tablet | None:
    for port.baudrate in (38400, 19200, 9600):
        _send(port, b"\r$", 0.25)
        _send(port, b"\r#", 0.075)
    _send(port, b"SP\r", 0.05)
    model = _ask(port, b"~#", rb"~#(([A-Z]{2})[ -~]*?V(\d+)\.(\d+)[ -~]*)")
    if not model:
        return None
    early = model[2] in (b"UD", b"KT") and (int(model[3]), int(model[4])) <= (1, 2)
    bits = 9 if model[2] == b"ET" else 7 if early else 8  # ET is the Graphire
    size = _ask(port, b"~C\r", rb"~C *(\d{1,6}), *(\d{1,6})")
    scale = _ask(port, b"~R\r", rb"~R(?:\w+,){3}0*([1-9]\d{0,4}),0*([1-9]\d{0,4})")
    _send(port, b"MU1\rOC1\r~M0\r~M1\rIT0\rIN0\rSR\rZF1\rST\r")
    return Tablet(
        model[1].decode().strip(),
        int(size[1]) if size else 0xFFFF,
        int(size[2]) if size else 0xFFFF,
        (1 << bits) - 1,
        (int(scale[1]) / _MM_AN_INCH, int(scale[2]) / _MM_AN_INCH) if scale and size else None,
    )


def _isdv4(port: Serial) -> Tablet | None:
    for port.baudrate in (38400, 19200):
        _send(port, b"0", 0.25)
        if reply := _ask(port, b"*", rb"[\xc0-\xff][\x00-\x7f]{10}"):
            _send(port, b"1")
            x, y, pressure, _ = packets.isdv4(reply[0])
            return Tablet("", x, y, pressure or None, (100, 100))
    return None


def _mm(port: Serial) -> Tablet | None:
    _send(port, b"\0", 0.2)
    _send(port, b"B", 0.05)
    firmware = _ask(port, b"z?", rb"[ -~]{3,}", 0.3)
    _send(port, b"h", 0.05)
    if not (reply := _ask(port, b"a", packets.MM)):
        return None
    _send(port, b"bzb@F")
    x, y, *_ = packets.mm(reply[0])
    return Tablet(firmware[0].decode().strip() if firmware else "", x, y, None, (500 / _MM_AN_INCH,) * 2)


def _calcomp(port: Serial) -> Tablet | None:
    """Pressure stays off: it would take the place of the tip's switch, and few pens have it."""
    for command in (b"^23", b"JR1000,0", b"VA0"):
        _send(port, b"\x1b%" + command + b"\r", 0.1)
    if not (reply := _ask(port, b"\x1b%VS\r", packets.CALCOMP)):
        return None
    _send(port, b"\x1b%IR\r")
    # The reply looks like any packet of a tablet that is already streaming, but lies further out.
    x, y, *_ = max(map(packets.calcomp, reply.re.findall(reply.string)), key=lambda read: read[0] + read[1])
    return Tablet("", x, y, None, (1000 / _MM_AN_INCH,) * 2)


PROTOCOLS = {
    "wacom4": Protocol("Wacom IV", _wacom4),
    "isdv4": Protocol("Wacom ISDv4", _isdv4),
    "mm": Protocol("Summagraphics MM", _mm, PARITY_ODD),
    "calcomp": Protocol("CalComp", _calcomp),
}


def _send(port: Serial, command: bytes, wait_s: float = 0) -> None:
    port.write(command)
    port.flush()
    time.sleep(wait_s)


def _ask(port: Serial, command: bytes, pattern: bytes, wait_s: float = _REPLY_S) -> re.Match[bytes] | None:
    """A reply may lack its ending, so it is taken to be whole shortly after it first fits the pattern."""
    port.reset_input_buffer()
    _send(port, command)
    reply, deadline = b"", time.monotonic() + wait_s
    while time.monotonic() < deadline:
        reply += port.read(64)
        if re.search(pattern, reply):
            deadline = min(deadline, time.monotonic() + _QUIET_S)
    return re.search(pattern, reply)
