"""The pen tablets connected to this computer, each with the route that works on this platform."""

import os
import sys
from dataclasses import dataclass
from typing import Any

from serial.tools.list_ports import comports

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.link import backend, name_of, open_device
from trailpen.drivers.hid.pen_reports import DIGITIZER_PAGE, WACOM_PAGE
from trailpen.drivers.hid.routes import find_route
from trailpen.drivers.profiles import find_profile

#: The source that takes a pen's events from the desktop. Only the window can open it.
DESKTOP = "desktop"

_PEN_USAGES = (0x01, 0x02, 0x20)
_KEYBOARD = (0x01, 0x06)
_VENDOR_PAGES = 0xFF00
_Listed = dict[str, Any]


@dataclass(frozen=True)
class Tablet:
    source: str
    name: str
    #: Why it cannot be used, if it cannot.
    problem: str | None = None


class TabletFinder:
    """For one thread. A usable tablet is opened once only, so it is safe to look often."""

    def __init__(self, platform: str = sys.platform) -> None:
        self._platform = platform
        self._usable: dict[tuple[bytes, ...], list[Tablet]] = {}

    def find(self) -> list[Tablet]:
        """Only devices that list a pen or come from a tablet maker are opened, and never a keyboard."""
        devices: dict[object, list[_Listed]] = {}
        for listed in _interfaces():
            if _lists_pen(listed) or find_profile(listed["vendor_id"], listed["product_id"]):
                devices.setdefault((listed["vendor_id"], listed["product_id"]), []).append(listed)
        found = {}
        for device, interfaces in devices.items():
            key = (repr(device).encode(), *(listed["path"] for listed in interfaces))
            found[key] = self._usable.get(key) or self._routes(interfaces)
        self._usable = {key: tablets for key, tablets in found.items() if not any(t.problem for t in tablets)}
        return [tablet for tablets in found.values() for tablet in tablets]

    def _routes(self, interfaces: list[_Listed]) -> list[Tablet]:
        """Pens that describe themselves, or else a maker's layout, or else the desktop or what is wrong."""
        described: list[Tablet] = []
        opaque: list[Tablet] = []
        problems: list[Tablet] = []
        for listed in interfaces:
            if self._platform == "win32" and listed["usage_page"] < _VENDOR_PAGES:
                continue  # Windows lets a standard pen be opened, but not read
            tablet = _as_tablet(listed)
            try:
                handle, identity = open_device(os.fsdecode(listed["path"]))
                handle.close()
                (opaque if find_route(identity).layout else described).append(tablet)
            except DeviceError as error:
                problems.append(Tablet(tablet.source, tablet.name, str(error)))
        if self._platform == "win32" and any(map(_lists_pen, interfaces)):
            name = name_of(interfaces[0])
            return [*(described or opaque), Tablet(f"{DESKTOP}:{name}", f"{name}, through Windows")]
        return described or opaque or problems


def serial_ports() -> list[tuple[str, str]]:
    """Names and descriptions. Nothing is sent to them, since other equipment may be on the line."""
    return [(port.device, port.description) for port in sorted(comports())]


def capturable() -> list[Tablet]:
    """Every HID interface but those that could carry typing."""
    return [_as_tablet(listed) for listed in _interfaces()]


def _interfaces() -> list[_Listed]:
    """One entry for each path, a pen's if it has one. hidapi lists a path once for each of its uses."""
    listing = backend().enumerate()
    typing = {listed["path"] for listed in listing if (listed["usage_page"], listed["usage"]) == _KEYBOARD}
    by_path = {listed["path"]: listed for listed in sorted(listing, key=_lists_pen)}
    return [listed for path, listed in sorted(by_path.items()) if _lists_pen(listed) or path not in typing]


def _as_tablet(listed: _Listed) -> Tablet:
    return Tablet(f"hid:{os.fsdecode(listed['path'])}", name_of(listed))


def _lists_pen(listed: _Listed) -> bool:
    return listed["usage_page"] in (DIGITIZER_PAGE, WACOM_PAGE) and listed["usage"] in _PEN_USAGES
