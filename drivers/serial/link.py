"""A serial tablet, opened through pyserial and started."""

import errno
import sys
import time
from dataclasses import dataclass

from serial import Serial

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.serial.startup import PROTOCOLS, Tablet
from trailpen.drivers.transport import POLL_S, Report

if sys.platform == "win32":
    _PORT_ERRORS = (OSError, ValueError)
else:
    import termios

    _PORT_ERRORS = (OSError, ValueError, termios.error)  # pyserial lets the last one through


@dataclass(frozen=True)
class SerialIdentity:
    protocol: str
    port: str
    tablet: Tablet


class SerialLink:
    def __init__(self, protocol: str, port: str) -> None:
        if protocol not in PROTOCOLS:
            raise DeviceError(
                f"No serial protocol is named {protocol!r}. Choose one of: {', '.join(PROTOCOLS)}."
            )
        speaks = PROTOCOLS[protocol]
        try:
            self._port = Serial(port, 9600, timeout=POLL_S, write_timeout=2, exclusive=True)
            self._port.parity = speaks.parity  # a virtual port refuses to open again with its last parity
            tablet = speaks.start(self._port)
        except _PORT_ERRORS as error:
            raise DeviceError(f"The serial port {port} cannot be used. {_remedy(error)}") from error
        if not tablet or not (tablet.max_x and tablet.max_y):
            self.close()
            raise DeviceError(
                f"No {speaks.name} tablet answers at {port}. Check its power, cable and protocol."
            )
        self.identity = SerialIdentity(protocol, port, tablet)

    def read(self) -> Report | None:
        try:
            data = self._port.read(self._port.in_waiting or 1)
        except OSError as error:
            raise DeviceError(f"The tablet at {self.identity.port} was unplugged. Replug it.") from error
        return (time.perf_counter(), data) if data else None

    def close(self) -> None:
        self._port.close()


def _remedy(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.EACCES and sys.platform == "linux":
        return "Ask an administrator to run `sudo usermod -aG dialout USER` for you, then log in again."
    if code in (errno.EBUSY, errno.EAGAIN):
        return "Another program has it open. Close that program."
    return "Check that the tablet is plugged in and that no other program uses it. See `trailpen devices`."
