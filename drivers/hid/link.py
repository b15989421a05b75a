"""A HID device, opened through hidapi and switched to its full pen mode."""

import importlib
import os
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.grab import hold_pointer
from trailpen.drivers.hid.reports import Identity
from trailpen.drivers.hid.routes import find_route
from trailpen.drivers.profiles import UDEV_RULES, find_profile, folder
from trailpen.drivers.transport import POLL_S, Report

_LONGEST_REPORT = 4096
_HUION_PARAMETERS, _HUION_FIRMWARE = 200, 201
_SWITCH_PAUSE_S = 0.15


class HidLink:
    def __init__(self, path: str) -> None:
        self._handle, identity = open_device(path)
        self._held = ExitStack()
        self._held.callback(self._handle.close)
        hold_pointer(path, self._held)
        with suppress(DeviceError):  # a device of unknown format is read as it is, for a capture
            identity = switch_on(self._handle, identity)
        self.identity = identity

    def read(self) -> Report | None:
        try:
            data = self._handle.read(_LONGEST_REPORT, round(POLL_S * 1000))
        except OSError as error:
            raise DeviceError(
                f"{self.identity.name} was unplugged or stopped answering. Replug it."
            ) from error
        return (time.perf_counter(), bytes(data)) if data else None

    def close(self) -> None:
        self._held.close()


def backend() -> Any:
    """On Linux the package's `hid` goes through libusb and takes the tablet from the kernel."""
    return importlib.import_module("hidraw" if sys.platform == "linux" else "hid")


def open_device(path: str) -> tuple[Any, Identity]:
    """The hidapi handle, which the caller closes, and who the device is. Nothing is sent to it."""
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


def switch_on(handle: Any, identity: Identity) -> Identity:
    """A standard pen is left alone: its tablet stops using it once switched to a maker's layout.

    A refused step is no error, since the system's own driver may have taken it already.
    """
    route, profile = find_route(identity), identity.profile
    if not profile or not route.needs_switch:
        return identity
    if route.layout == "huion":
        firmware, parameters = (_string(handle, index) for index in (_HUION_FIRMWARE, _HUION_PARAMETERS))
        return replace(
            identity, firmware=firmware, parameters=parameters.encode("utf-16-le", "surrogatepass")
        )
    steps = [(handle.send_feature_report, report) for report in profile.feature_reports]
    for done, (send, report) in enumerate(
        steps + [(handle.write, report) for report in profile.output_reports]
    ):
        time.sleep(_SWITCH_PAUSE_S if done else 0)
        with suppress(OSError):
            send(bytes.fromhex(report))
    return identity


def name_of(listed: dict[str, Any]) -> str:
    return (listed.get("product_string") or "").strip() or "HID device"


def _string(handle: Any, index: int) -> str:
    try:
        return str(handle.get_indexed_string(index))
    except OSError, ValueError:  # only Windows can ask
        return ""


def _cannot_open(path: str, listed: dict[str, Any]) -> str:
    if not listed:
        return f"No tablet is connected at {path}. Plug it in, and choose it again from the list of devices."
    if sys.platform == "linux" and Path(path).exists() and not os.access(path, os.R_OK | os.W_OK):
        remedy = f"Ask an administrator to run this, then replug the tablet: {_udev_command(listed)}"
    elif sys.platform == "darwin":
        remedy = "Allow Input Monitoring under Privacy & Security in System Settings, then restart Trailpen."
    else:
        remedy = "Close other programs that use the tablet, and replug it."
    return f"{name_of(listed)} at {path} cannot be opened. {remedy}"


def _udev_command(listed: dict[str, Any]) -> str:
    vendor = f"{listed['vendor_id']:04x}"
    if find_profile(listed["vendor_id"], listed["product_id"]):
        install = f'sudo cp "{folder() / UDEV_RULES}" /etc/udev/rules.d/'
    else:
        rule = f'KERNEL=="hidraw*", ATTRS{{idVendor}}=="{vendor}", TAG+="uaccess"'
        install = f"echo '{rule}' | sudo tee /etc/udev/rules.d/70-trailpen-{vendor}.rules"
    return f"{install} && sudo udevadm control --reload"
