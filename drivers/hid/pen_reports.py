"""Which of a descriptor's reports describe a pen, and where its values lie in them."""

from dataclasses import dataclass

from trailpen.drivers.hid.descriptor import Field, InputReport, parse_descriptor

DIGITIZER_PAGE = 0x0D
WACOM_PAGE = 0xFF0D

_NAMES = {
    0x0001_0030: "x",
    0x0001_0031: "y",
    0x000D_0030: "pressure",
    0x000D_0042: "tip",
    0x000D_0032: "in_range",
    0x000D_0045: "eraser",
    0x000D_003C: "invert",
    0x000D_0056: "scan_time",
    0x000D_0051: "contact_id",
    0x0009_0001: "button1",
    0xFF0D_0130: "x",
    0xFF0D_0131: "y",
    0xFF0D_0220: "sequence",
}
_TOUCH_APPLICATIONS = {0x000D_0004, 0x000D_0005}
_MM_PER_UNIT = {0x11: 10.0, 0x13: 25.4, 0x33: 25.4}  # 0x33, a cubic inch, is a common slip for the inch


@dataclass(frozen=True)
class PenReport:
    report_id: int
    report_bytes: int
    fields: dict[str, Field]

    @property
    def declared_size_mm(self) -> tuple[float, float] | None:
        width, height = (_span_mm(self.fields[axis]) for axis in "xy")
        return (width, height) if width > 0 and height > 0 else None


def find_pen_reports(descriptor: bytes) -> list[PenReport]:
    """The reports with X, Y and tip pressure that do not come from a finger."""
    pens = []
    for report in parse_descriptor(descriptor):
        fields = _named_fields(report)
        if (
            {"x", "y", "pressure"} <= fields.keys()
            and "contact_id" not in fields
            and _standard(fields["x"].application) not in _TOUCH_APPLICATIONS
        ):
            pens.append(PenReport(report.report_id, (report.bits + 7) // 8, fields))
    return pens


def _named_fields(report: InputReport) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for field in report.fields:
        name = _NAMES.get(_standard(field.usage))
        if name and field.bits <= 32:
            fields.setdefault(name, field)
    return fields


def _standard(usage: int) -> int:
    """Wacom's page reuses the Digitizer page's numbers below 0x100."""
    page, number = divmod(usage, 0x10000)
    return DIGITIZER_PAGE << 16 | number if page == WACOM_PAGE and number < 0x100 else usage


def _span_mm(field: Field) -> float:
    low, high = field.physical
    return (high - low) * 10.0**field.unit_exponent * _MM_PER_UNIT.get(field.unit, 0.0)
