"""Opening a device through hidapi, with the remedy where that fails."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.reports import Identity


def backend() -> Any:
    """On Linux the package's `hid` goes through libusb and takes the tablet from the kernel."""
    return importlib.import_module("hidraw" if sys.platform == "linux" else "hid")


def open_device(path: str) -> tuple[Any, Identity]:
    """The hidapi handle, which the caller closes, and who the device is."""
    hid = backend()
    listed: dict[str, Any] = next((item for item in hid.enumerate() if item["path"] == os.fsencode(path)), {})
    handle = hid.device()
    try:
        handle.open_path(os.fsencode(path))
        descriptor = bytes(handle.get_report_descriptor())
    except OSError as error:
        handle.close()
        raise DeviceError(_cannot_open(path, listed)) from error
    vendor_id, product_id = listed.get("vendor_id", 0), listed.get("product_id", 0)
    return handle, Identity(
        name_of(listed), vendor_id, product_id, descriptor, listed.get("serial_number") or ""
    )


def name_of(listed: dict[str, Any]) -> str:
    return (listed.get("product_string") or "").strip() or "HID device"


def _cannot_open(path: str, listed: dict[str, Any]) -> str:
    if not listed:
        return f"No tablet is connected at {path}. Plug it in, and choose it again from the list of devices."
    if sys.platform == "linux" and Path(path).exists() and not os.access(path, os.R_OK | os.W_OK):
        remedy = (
            "Ask an administrator to put this line into /etc/udev/rules.d/70-trailpen.rules, then replug it: "
            f'KERNEL=="hidraw*", ATTRS{{idVendor}}=="{listed["vendor_id"]:04x}", TAG+="uaccess"'
        )
    elif sys.platform == "darwin":
        remedy = "Allow Input Monitoring under Privacy & Security in System Settings, then restart Trailpen."
    else:
        remedy = "Close other programs that use the tablet, and replug it."
    return f"{name_of(listed)} at {path} cannot be opened. {remedy}"
