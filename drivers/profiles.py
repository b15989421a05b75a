"""What is known of tablets beyond what they say of themselves: the files in `resources/tablets`."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

UDEV_RULES = "70-trailpen.rules"


@dataclass(frozen=True)
class Profile:
    """With no `product_ids`, it stands for all of a maker's other tablets."""

    name: str
    vendor_id: str
    product_ids: tuple[str, ...] = ()
    #: How the firmware's name begins, where models share a product id.
    firmware: tuple[str, ...] = ()
    #: The active area.
    size_mm: tuple[float, float] | None = None
    #: The reports that the tablet sends but does not describe (see `hid.layouts`), and their greatest
    #: x, y and pressure.
    layout: str | None = None
    maximum: tuple[int, int, int] | None = None
    #: Reports that switch it to that layout, in hex.
    feature_reports: tuple[str, ...] = ()
    output_reports: tuple[str, ...] = ()
    #: Where its descriptor is wrong.
    pressure_big_endian: bool = False
    pressure_max: int = 0


def folder() -> Traversable:
    return files("trailpen.resources") / "tablets"


@cache
def profiles() -> tuple[Profile, ...]:
    return tuple(
        _profile(entry)
        for file in sorted(folder().iterdir(), key=str)
        if file.name.endswith(".json")
        for entry in json.loads(file.read_bytes())
    )


def find_profile(vendor_id: int, product_id: int, firmware: str = "") -> Profile | None:
    """The model's profile, or else its maker's."""
    fitting = [
        profile
        for profile in profiles()
        if profile.vendor_id == f"{vendor_id:04x}"
        and (not profile.product_ids or f"{product_id:04x}" in profile.product_ids)
        and (not profile.firmware or firmware.startswith(profile.firmware))
    ]
    return max(fitting, key=lambda profile: bool(profile.product_ids), default=None)


def _profile(entry: dict[str, Any]) -> Profile:
    entry |= {key: tuple(value) for key, value in entry.items() if isinstance(value, list)}
    return Profile(**entry)
