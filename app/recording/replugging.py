"""Looking for a tablet that was unplugged during a block, until it is back."""

import threading
from contextlib import suppress

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import USER_ERRORS
from trailpen.app.recording.pens import open_pen
from trailpen.drivers.discovery import TabletFinder
from trailpen.drivers.pen import Device, Source

_LOOK_EVERY_S = 0.3


def wait_for_tablet(name: str, sheet: Sheet, device: Device, until: threading.Event) -> Source | None:
    """The same tablet, opened again; None if `until` comes first. A HID tablet may return by another path."""
    finder = TabletFinder()
    while not until.wait(_LOOK_EVERY_S):
        names = [name]
        if name.startswith("hid:"):
            names = [tablet.source for tablet in finder.find() if not tablet.problem]
        for other in names:
            with suppress(*USER_ERRORS):
                source = open_pen(other, sheet).source
                if source.device == device:
                    return source
                source.close()
    return None
