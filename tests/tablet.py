"""A tablet on a socket, for the real reader process to open through tests/stand_in.

It is 320 x 220 mm with both axes running to 32767, and the page lies on it sideways and off centre.
"""

import json
import socket
import struct
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

DESCRIPTOR = bytes.fromhex(
    "050d 0902 a101 850a 0920 a100 0942 0932 1500 2501 7501 9502 8102 9506 8103"
    "0501 0930 0931 26ff7f 7510 9502 8102 050d 0930 26ff1f 9501 8102 c0 c0"
)


def report(x_mm, y_mm, pressure):
    x, y = (y_mm + 14) / 320, (214 - x_mm) / 220
    return struct.pack(
        "<BBHHH", 10, 2 | (pressure > 0), round(x * 32767), round(y * 32767), round(pressure * 8191)
    )


class StandInTablet:
    def __init__(self, path):
        self.path, self.source = path, f"hid:{path}"
        self._links, self.listing = [], Path(f"{path}.json")
        self.pose_as(DESCRIPTOR)
        self.plug_in()

    def pose_as(self, descriptor, **listed):
        """`listed` is what hidapi says of it; keys such as "200" hold its USB strings, in hex."""
        self._descriptor = descriptor
        usual = {
            "vendor_id": 0x1209,
            "product_id": 1,
            "usage_page": 0x0D,
            "usage": 2,
            "serial_number": "S-123",
        }
        self.listing.write_text(json.dumps(usual | {"product_string": "Stand-in tablet"} | listed))

    @property
    def link(self):
        """To whoever opened the tablet last."""
        return self._links[-1]

    def received(self):
        messages = []
        while self.link.poll(0.05):
            messages.append(self.link.recv())
        return messages

    def plug_in(self):
        self._plugged = True
        self._socket = socket.create_server(self.path, family=socket.AF_UNIX)
        self._socket.settimeout(0.02)
        self._thread = threading.Thread(target=self._accept)
        self._thread.start()

    def unplug(self):
        self._plugged = False
        self._thread.join()
        self._socket.close()
        Path(self.path).unlink(missing_ok=True)
        while self._links:
            self._links.pop().close()

    def send(self, reports, period_s=0.002):
        """Returns the time at which each report went out."""
        times, link = [], self.link
        with suppress(OSError):  # the reader has closed the device
            for data in reports:
                link.send_bytes(data)
                times.append(time.perf_counter())
                time.sleep(period_s)
        return times

    def tap(self, x_mm, y_mm):
        self.send([report(x_mm, y_mm, pressure) for pressure in (0, 0.2, 0.4, 0.4, 0.2, 0, 0)])

    def touch(self, target):
        self.send([report(target.x_mm, target.y_mm, 0.5)] * 5)

    def rest(self, target, shift_mm=(0, 0)):
        """For 0.3 s or a little more."""
        self.send([report(target.x_mm + shift_mm[0], target.y_mm + shift_mm[1], 0.5)] * 150)

    def draw(self, targets, pressure=0.5, shift_mm=(0, 0)):
        """Straight lines from centre to centre, in steps of 2 mm."""
        centres = np.array([(target.x_mm, target.y_mm) for target in targets]) + shift_mm
        along = np.concatenate([[0], np.hypot(*np.diff(centres, axis=0).T).cumsum()])
        steps = np.arange(0, along[-1] + 2, 2)
        points = zip(*(np.interp(steps, along, axis) for axis in centres.T), strict=True)
        return self.send([report(x, y, pressure) for x, y in points])

    def _accept(self):
        while self._plugged:
            with suppress(TimeoutError):
                client, _ = self._socket.accept()
                client.setblocking(True)
                self._links.append(link := Connection(client.detach()))
                link.send_bytes(self._descriptor)
