"""Bytes on their way from a device. Reader processes import this, so it needs no numpy."""

from typing import Protocol

#: The time at which some bytes were read, and those bytes. A HID report begins with its id.
Report = tuple[float, bytes]

#: The longest that a link waits for bytes.
POLL_S = 0.02


class Link(Protocol):
    """An open device, inside its reader process."""

    @property
    def identity(self) -> object:
        """What the device's decoder needs to know. It must be picklable."""

    def read(self) -> Report | None:
        """Stamped with `time.perf_counter`. Raises DeviceError once the device has gone."""

    def close(self) -> None: ...


class Transport(Protocol):
    """Like a Source, but it yields undecoded reports."""

    def now(self) -> float: ...

    def read(self, timeout_s: float) -> list[Report]: ...

    def close(self) -> None: ...
