"""Recording a HID device's raw reports, so that the owner of an unknown tablet can send its format."""

from collections.abc import Callable
from contextlib import closing, suppress

from trailpen.app.errors import InputError
from trailpen.drivers.discovery import capturable
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.link import HidLink
from trailpen.drivers.hid.reports import Recording
from trailpen.drivers.reader import DeviceReader


def capture(source: str, seconds: float, on_open: Callable[[str], None]) -> Recording:
    """Ctrl+C or unplugging ends it early. A keyboard is refused, since the file is made to be shared."""
    if source not in [tablet.source for tablet in capturable()]:
        raise InputError(
            f"{source} is no HID device that can be captured. Choose one from `trailpen devices --all`."
        )
    with closing(DeviceReader(HidLink, source.removeprefix("hid:"))) as reader:
        recording, until_s = Recording(reader.identity, []), reader.now() + seconds
        with suppress(KeyboardInterrupt, DeviceError):
            on_open(reader.identity.name)
            while reader.now() < until_s:
                recording.reports.extend(reader.read(0.05))
    return recording
