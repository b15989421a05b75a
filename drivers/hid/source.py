"""A transport and a decoder together. Live pens, replays and the simulator all come through here."""

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.decoder import Decoder
from trailpen.drivers.hid.reports import Transport
from trailpen.drivers.pen import Samples


class HidSource:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        try:
            self._decoder = Decoder(transport.identity)
        except DeviceError:
            transport.close()
            raise
        self.device = self._decoder.device

    def now(self) -> float:
        return self._transport.now()

    def read(self, timeout_s: float) -> Samples:
        return self._decoder.decode(self._transport.read(timeout_s))[1]

    def close(self) -> None:
        self._transport.close()
