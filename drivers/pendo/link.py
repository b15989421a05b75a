"""A pad opened through `DigitNoteUSBController.dll`, which the user supplies.

The library also exports calls that wipe or renumber a pad. Only those named here are ever looked up.
"""

import ctypes
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.transport import POLL_S, Report

#: x, y and pressure, as the callback gives them.
POINT = struct.Struct("<3i")

_NEEDED = ("connectDevice", "switchToRealTimeMode", "SetCallBackForRealTimePenDatas")
_UNPLUGGED = ("SetCallBackForBreakConnected", "SetCallBackForPulloutDevice")

if sys.platform == "win32":
    _load, _callback = ctypes.WinDLL, ctypes.WINFUNCTYPE
else:
    _load, _callback = ctypes.CDLL, ctypes.CFUNCTYPE


class PendoLink:
    def __init__(self, file: str) -> None:
        self._library = library = _open_library(file)
        self._points: SimpleQueue[Report | None] = SimpleQueue()  # None says that the pad has gone
        # The library keeps only the callbacks' addresses, so they must stay alive here.
        self._on_point = _callback(None, ctypes.c_int, ctypes.c_int, ctypes.c_int)(self._add_point)
        self._on_unplug = _callback(None)(lambda: self._points.put(None))
        library.SetCallBackForRealTimePenDatas(self._on_point)
        for name in _UNPLUGGED:
            if hasattr(library, name):
                getattr(library, name)(self._on_unplug)
        if code := library.connectDevice():
            raise DeviceError(
                f"No PendoTech pad answers (the library gives code {code}). Plug it in and switch it on, "
                "and close the maker's own program."
            )
        maxima = [ctypes.c_int() for _ in range(3)]
        if hasattr(library, "getDeviceDataRange"):
            library.getDeviceDataRange(*map(ctypes.byref, maxima))
        #: Length, width and pressure; 0 where the library does not tell.
        self.identity = tuple(maximum.value for maximum in maxima)
        if code := library.switchToRealTimeMode():
            self.close()
            raise DeviceError(f"The PendoTech pad does not start sending (code {code}). Replug it.")

    def read(self) -> Report | None:
        with suppress(Empty):
            if report := self._points.get(timeout=POLL_S):
                return report
            raise DeviceError("The PendoTech pad was unplugged. Replug it.")
        return None

    def close(self) -> None:
        if hasattr(self._library, "disconnectDevice"):
            self._library.disconnectDevice()

    def _add_point(self, x: int, y: int, pressure: int) -> None:
        self._points.put((time.perf_counter(), POINT.pack(x, y, pressure)))


def _open_library(file: str) -> Any:
    advice = "Give the path of the maker's 64-bit DigitNoteUSBController.dll."
    try:
        library = _load(str(Path(file).resolve()))
    except OSError as error:
        cause = "is not a library for this computer" if Path(file).exists() else "does not exist"
        raise DeviceError(f"{file} {cause}. {advice}") from error
    if missing := [name for name in _NEEDED if not hasattr(library, name)]:
        raise DeviceError(f"{file} has no function {missing[0]}. {advice}")
    return library
