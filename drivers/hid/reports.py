"""What a HID transport hands over: who the device is, and its time-stamped reports."""

from dataclasses import dataclass
from typing import Protocol

#: The time it was read, and its bytes, beginning with the report id.
Report = tuple[float, bytes]


@dataclass(frozen=True)
class Identity:
    name: str
    vendor_id: int
    product_id: int
    descriptor: bytes
    serial: str = ""


@dataclass(frozen=True)
class Recording:
    identity: Identity
    reports: list[Report]


class Transport(Protocol):
    """Like a Source, but it yields undecoded reports."""

    identity: Identity

    def now(self) -> float: ...

    def read(self, timeout_s: float) -> list[Report]: ...

    def close(self) -> None: ...
