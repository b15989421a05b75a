"""How a HID interface's reports are to be read: by its descriptor or, failing that, by its maker's layout."""

from dataclasses import dataclass

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.descriptor import DescriptorError, InputReport, parse_descriptor
from trailpen.drivers.hid.pen_reports import WACOM_PAGE, PenReport, find_pen_reports
from trailpen.drivers.hid.reports import Identity


@dataclass(frozen=True)
class Route:
    pens: list[PenReport]
    layout: str | None

    @property
    def needs_switch(self) -> bool:
        return bool(self.layout) or any(pen.fields["x"].application >> 16 == WACOM_PAGE for pen in self.pens)


def find_route(identity: Identity) -> Route:
    """The descriptor comes first: where Linux has switched a tablet, it rewrites descriptor and reports."""
    try:
        pens = find_pen_reports(identity.descriptor)
    except DescriptorError as error:
        raise DeviceError(f"{identity.name} cannot be read: {error}.") from error
    if pens:
        return Route(pens, None)
    layout = identity.profile.layout if identity.profile else None
    if layout and any(_carries(report, layout) for report in parse_descriptor(identity.descriptor)):
        return Route([], layout)
    raise DeviceError(
        f"{identity.name} describes no pen with position and pressure. Choose another of the tablet's "
        "interfaces, or record this one's format with `trailpen capture`."
    )


def _carries(report: InputReport, layout: str) -> bool:
    """A tablet has other opaque interfaces too, for touch and for its buttons."""
    page, size = report.fields[0].application >> 16 if report.fields else 0, report.bits // 8
    return {
        "huion": page == 0xFF00 and report.report_id == 8 and size >= 10,
        "xppen": page == 0xFF0A and report.report_id == 2 and size >= 8,
        "wacom1": report.report_id == 2 and size == 10,
        "wacom2": size == 193,  # as Wacom's Windows driver presents it
    }[layout]
