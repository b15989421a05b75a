"""A transport and a decoder together. Live pens, replays and the simulator all come through here."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.link import HidLink
from trailpen.drivers.hid.replay import Replay
from trailpen.drivers.hid.reports import Recording
from trailpen.drivers.pen import Device, Samples
from trailpen.drivers.pendo.decoder import PendoDecoder
from trailpen.drivers.pendo.link import PendoLink
from trailpen.drivers.reader import DeviceReader
from trailpen.drivers.serial.decoder import SerialDecoder
from trailpen.drivers.serial.link import SerialLink
from trailpen.drivers.transport import Report, Transport


class Decoder(Protocol):
    device: Device

    def feed(self, reports: Sequence[Report]) -> Samples: ...


class DecodedSource:
    def __init__(self, transport: Transport, decoder: Decoder) -> None:
        self._transport, self._decoder = transport, decoder
        self.device = decoder.device

    def now(self) -> float:
        return self._transport.now()

    def read(self, timeout_s: float) -> Samples:
        return self._decoder.feed(self._transport.read(timeout_s))

    def close(self) -> None:
        self._transport.close()


def open_replay(recording: Recording, speed: Callable[[], float]) -> DecodedSource:
    return DecodedSource(Replay(recording, speed), HidDecoder(recording.identity))


def open_hid(path: str) -> DecodedSource:
    return _decoded(DeviceReader(HidLink, path), HidDecoder)


def open_serial(protocol: str, port: str) -> DecodedSource:
    return _decoded(DeviceReader(SerialLink, protocol, port), SerialDecoder)


def open_pendo(library: str) -> DecodedSource:
    return _decoded(DeviceReader(PendoLink, library), PendoDecoder)


def _decoded(reader: DeviceReader, make_decoder: Callable[[Any], Decoder]) -> DecodedSource:
    try:
        return DecodedSource(reader, make_decoder(reader.identity))
    except DeviceError:
        reader.close()
        raise
