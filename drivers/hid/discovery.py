"""The pen tablets connected to this computer."""

import json
import os
import sys
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.decoder import Decoder
from trailpen.drivers.hid.hidapi import backend, name_of, open_device
from trailpen.drivers.hid.pen_reports import DIGITIZER_PAGE, WACOM_PAGE

_PEN_USAGES = (0x01, 0x02, 0x20)


@dataclass(frozen=True)
class Tablet:
    path: str
    name: str
    #: Why it cannot be used, if it cannot.
    problem: str | None = None


def find_tablets() -> list[Tablet]:
    """Each usable pen interface; for a tablet with none, its interfaces and what is wrong with them.

    Only devices that list a pen or come from a tablet maker are opened, so keyboards are left alone.
    """
    vendors = json.loads(files("trailpen.resources").joinpath("tablets/vendors.json").read_bytes())
    interfaces: dict[tuple[int, int], dict[bytes, Tablet]] = {}
    for listed in backend().enumerate():
        if _lists_pen(listed) or f"{listed['vendor_id']:04x}" in vendors:
            found = interfaces.setdefault((listed["vendor_id"], listed["product_id"]), {})
            if listed["path"] not in found:
                found[listed["path"]] = _inspect(listed)
    tablets: list[Tablet] = []
    for found in interfaces.values():
        tablets += [tablet for tablet in found.values() if tablet.problem is None] or found.values()
    return tablets


def _lists_pen(listed: dict[str, Any]) -> bool:
    return listed["usage_page"] in (DIGITIZER_PAGE, WACOM_PAGE) and listed["usage"] in _PEN_USAGES


def _inspect(listed: dict[str, Any]) -> Tablet:
    path, name = os.fsdecode(listed["path"]), name_of(listed)
    if sys.platform == "win32" and listed["usage_page"] < 0xFF00:
        return Tablet(path, name, "Windows keeps standard pens to itself. Use this tablet on Linux or macOS.")
    try:
        handle, identity = open_device(path)
        handle.close()
        Decoder(identity)
    except DeviceError as error:
        return Tablet(path, name, str(error))
    return Tablet(path, name)
