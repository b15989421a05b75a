"""The input fields that a HID report descriptor declares (HID 1.11, section 6.2.2)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from trailpen.drivers.errors import DeviceError

#: Linux refuses longer reports too. The limit also bounds the work that a broken descriptor can cause.
MAX_REPORT_BITS = 16384 * 8
_MAX_FIELDS = 20_000

_INPUT, _OUTPUT, _COLLECTION, _FEATURE, _END_COLLECTION = 0x80, 0x90, 0xA0, 0xB0, 0xC0
_USAGE, _USAGE_MINIMUM, _USAGE_MAXIMUM = 0x08, 0x18, 0x28
_PUSH, _POP, _LONG_ITEM = 0xA4, 0xB4, 0xFE
_VARIABLE, _APPLICATION = 0x02, 0x01
_SIZES = (0, 1, 2, 4)
_GLOBALS = {
    0x04: "usage_page",
    0x14: "logical_minimum",
    0x24: "logical_maximum",
    0x34: "physical_minimum",
    0x44: "physical_maximum",
    0x54: "unit_exponent",
    0x64: "unit",
    0x74: "report_size",
    0x84: "report_id",
    0x94: "report_count",
}


class DescriptorError(DeviceError):
    """The bytes are not a report descriptor."""


@dataclass(frozen=True)
class Field:
    usage: int  # page << 16 | id
    bit_offset: int  # from the report's first byte, its id included
    bits: int
    logical: tuple[int, int]
    physical: tuple[int, int]
    unit: int
    unit_exponent: int
    application: int  # the usage of the application collection around the field


@dataclass
class InputReport:
    report_id: int  # 0 where the device does not number its reports
    bits: int
    fields: list[Field] = field(default_factory=list)


@dataclass(frozen=True)
class _Globals:
    """The items' data bytes. Whether they are signed is only known once they are used."""

    usage_page: bytes = b""
    logical_minimum: bytes = b""
    logical_maximum: bytes = b""
    physical_minimum: bytes = b""
    physical_maximum: bytes = b""
    unit_exponent: bytes = b""
    unit: bytes = b""
    report_size: bytes = b""
    report_id: bytes = b""
    report_count: bytes = b""


def parse_descriptor(descriptor: bytes) -> list[InputReport]:
    """Each input report with its variable fields. Arrays and padding only take up room."""
    parser = _Parser()
    for tag, data in _items(descriptor):
        parser.take(tag, data)
    return list(parser.reports.values())


class _Parser:
    def __init__(self) -> None:
        self.reports: dict[int, InputReport] = {}
        self._globals = _Globals()
        self._pushed: list[_Globals] = []
        self._applications = [0]  # one entry for each open collection
        self._usages: list[range] = []
        self._usage_minimum = 0
        self._unpaged = 0  # how many of the latest usages were given with no page of their own
        self._fields = 0

    def take(self, tag: int, data: bytes) -> None:
        if tag in _GLOBALS:
            self._globals = replace(self._globals, **{_GLOBALS[tag]: data})
        elif tag == _PUSH:
            self._pushed.append(self._globals)
        elif tag == _POP and self._pushed:
            self._globals = self._pushed.pop()
        elif tag in (_USAGE, _USAGE_MINIMUM, _USAGE_MAXIMUM):
            self._usage(tag, data)
        elif tag in (_INPUT, _OUTPUT, _FEATURE, _COLLECTION, _END_COLLECTION):
            self._main(tag, _unsigned(data))

    def _usage(self, tag: int, data: bytes) -> None:
        usage = _unsigned(data)
        if len(data) < 4:
            usage |= _unsigned(self._globals.usage_page) << 16
        if tag == _USAGE_MINIMUM:
            self._usage_minimum = usage
        else:
            self._usages.append(range(usage if tag == _USAGE else self._usage_minimum, usage + 1))
            self._unpaged = self._unpaged + 1 if len(data) < 4 else 0

    def _apply_late_page(self) -> None:
        """A usage page may follow its usages: the one in force at the main item holds for them."""
        page = _unsigned(self._globals.usage_page)
        for index in reversed(range(len(self._usages) - self._unpaged, len(self._usages))):
            usages = self._usages[index]
            shift = (page - (usages.start >> 16)) << 16
            if not shift:
                break
            self._usages[index] = range(usages.start + shift, usages.stop + shift)

    def _main(self, tag: int, flags: int) -> None:
        self._apply_late_page()
        if tag == _INPUT:
            self._input(flags)
        elif tag == _COLLECTION:
            usage = next(chain(*self._usages), 0)
            self._applications.append(usage if flags == _APPLICATION else self._applications[-1])
        elif tag == _END_COLLECTION and len(self._applications) > 1:
            self._applications.pop()
        self._usages, self._usage_minimum, self._unpaged = [], 0, 0

    def _input(self, flags: int) -> None:
        state = self._globals
        number, size, count = map(_unsigned, (state.report_id, state.report_size, state.report_count))
        report = self.reports.setdefault(number, InputReport(number, 8 if number else 0))
        start = report.bits
        report.bits += size * count
        if number > 255 or report.bits > MAX_REPORT_BITS:
            raise DescriptorError("its report descriptor declares an impossible report")
        if not flags & _VARIABLE or not size:
            return
        exponent = _unsigned(state.unit_exponent) & 0x0F  # a nibble, though some send a signed byte
        shared = (
            size,
            _limits(state.logical_minimum, state.logical_maximum),
            _limits(state.physical_minimum, state.physical_maximum),
            _unsigned(state.unit),
            exponent - 16 if exponent > 7 else exponent,
            self._applications[-1],
        )
        # Values past the last usage repeat it, and only a usage's first value matters to a pen.
        usages = list(islice(chain(*self._usages), count))
        self._fields += len(usages)
        if self._fields > _MAX_FIELDS:
            raise DescriptorError("its report descriptor declares too many fields")
        report.fields += [Field(usage, start + at * size, *shared) for at, usage in enumerate(usages)]


def _items(descriptor: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(descriptor):
        prefix = descriptor[at]
        size = 2 + _unsigned(descriptor[at + 1 : at + 2]) if prefix == _LONG_ITEM else _SIZES[prefix & 3]
        data = descriptor[at + 1 : at + 1 + size]
        if len(data) < size:
            raise DescriptorError("its report descriptor ends in the middle of an item")
        yield prefix & 0xFC, data
        at += 1 + size


def _unsigned(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _limits(minimum: bytes, maximum: bytes) -> tuple[int, int]:
    """A maximum is signed only if its minimum is negative."""
    low = int.from_bytes(minimum, "little", signed=True)
    return low, int.from_bytes(maximum, "little", signed=low < 0)
