"""Who a HID device is, and a recording of its reports."""

from dataclasses import dataclass

from trailpen.drivers.profiles import Profile, find_profile
from trailpen.drivers.transport import Report


@dataclass(frozen=True)
class Identity:
    name: str
    vendor_id: int
    product_id: int
    descriptor: bytes
    serial: str = ""
    #: A Huion tablet's USB strings 201 and 200, where they can be read; the second without its header.
    firmware: str = ""
    parameters: bytes = b""

    @property
    def profile(self) -> Profile | None:
        return find_profile(self.vendor_id, self.product_id, self.firmware)


@dataclass(frozen=True)
class Recording:
    identity: Identity
    reports: list[Report]
