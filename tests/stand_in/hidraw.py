"""Takes hidapi's place, with its calls and its errors. Its one device is a tests.tablet.StandInTablet."""

import json
import os
from multiprocessing.connection import Client
from pathlib import Path


def _described():
    return json.loads(Path(os.environ["STAND_IN_LISTING"]).read_text())


def enumerate():
    path = os.environ["STAND_IN_TABLET"]
    keyboard = {"path": b"keyboard", "vendor_id": 0x046D, "product_id": 1, "usage_page": 1, "usage": 6}
    return [keyboard, *([_described() | {"path": path.encode()}] if Path(path).exists() else [])]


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

    def get_indexed_string(self, index):
        self._link.send(("string", index))
        if str(index) not in _described():
            raise OSError("get indexed string error")
        return bytes.fromhex(_described()[str(index)]).decode("utf-16-le", "surrogatepass").split("\0")[0]

    def send_feature_report(self, data):
        self._link.send(("feature", bytes(data).hex()))

    def write(self, data):
        self._link.send(("output", bytes(data).hex()))

    def read(self, size, timeout_ms):
        assert timeout_ms > 0, "hidapi would block for ever"
        try:
            return list(self._link.recv_bytes()[:size]) if self._link.poll(timeout_ms / 1000) else []
        except EOFError, ConnectionError:
            raise OSError("read error") from None

    def close(self):
        if self._link:
            self._link.close()
