"""Takes hidapi's place, with its calls and its errors. Its one device is a tests.tablet.StandInTablet."""

import os
from multiprocessing.connection import Client
from pathlib import Path


def enumerate():
    path = os.environ["STAND_IN_TABLET"]
    tablet = {"path": path.encode(), "vendor_id": 0x1209, "product_id": 1, "usage_page": 0x0D, "usage": 2}
    keyboard = {"path": b"keyboard", "vendor_id": 0x046D, "product_id": 1, "usage_page": 1, "usage": 6}
    listed = [tablet | {"product_string": "Stand-in tablet", "serial_number": "1"}]
    return [keyboard, *(listed if Path(path).exists() else [])]


class device:
    _link = None

    def open_path(self, path):
        assert path != b"keyboard"
        try:
            self._link = Client(path.decode())
        except OSError:
            raise OSError("open failed") from None

    def get_report_descriptor(self):
        return list(self._link.recv_bytes())

    def read(self, size, timeout_ms):
        assert timeout_ms > 0, "hidapi would block for ever"
        try:
            return list(self._link.recv_bytes()[:size]) if self._link.poll(timeout_ms / 1000) else []
        except EOFError:
            raise OSError("read error") from None

    def close(self):
        if self._link:
            self._link.close()
