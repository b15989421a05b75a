"""Each protocol's packet: the pattern that finds it in a stream, and the reading that it holds.

Bit 7 is set in a packet's first byte alone, so a short packet never matches, and the next one does.
"""

from trailpen.drivers.packet import Reading, flags

WACOM4 = rb"[\x80-\xff][\x00-\x7f]{6}"  # two bytes of tilt may follow
ISDV4 = rb"[\x80-\x8f\xa0-\xaf][\x00-\x7f]{8}"  # neither a touch nor the reply to a query
MM = rb"[\x80-\xff][\x00-\x7f]{4}"
CALCOMP = rb"[\x80-\xff][\x00-\x7f]{5}"
LONGEST = 9


def wacom4(packet: bytes, pressure_bits: int) -> Reading:
    head, x_high, x_low, buttons, y_high, y_low, top = packet
    nine_bits = (top << 2 | buttons >> 1 & 2 | head >> 2 & 1) ^ 0x100
    stylus = head >> 5 & 1  # a puck's first button is no tip
    return (
        (head & 3) << 14 | x_high << 7 | x_low,
        (buttons & 3) << 14 | y_high << 7 | y_low,
        nine_bits >> 9 - pressure_bits,
        flags(tip=stylus and buttons & 8, in_range=head & 0x40),
    )


def isdv4(packet: bytes) -> Reading:
    head, x_high, x_low, y_high, y_low, pressure_low, rest = packet[:7]
    return (
        x_high << 9 | x_low << 2 | rest >> 5 & 3,
        y_high << 9 | y_low << 2 | rest >> 3 & 3,
        (rest & 7) << 7 | pressure_low,
        flags(tip=head & 1, in_range=head & 0x20),
    )


def mm(packet: bytes) -> Reading:
    head, x_low, x_high, y_low, y_high = packet
    return x_high << 7 | x_low, y_high << 7 | y_low, 0, flags(tip=head & 1, in_range=not head & 0x40)


def calcomp(packet: bytes) -> Reading:
    head, x_high, x_low, top, y_high, y_low = packet
    return (
        (top >> 3 & 3) << 16 | (head & 3) << 14 | x_high << 7 | x_low,
        (top & 7) << 14 | y_high << 7 | y_low,
        0,
        flags(tip=head & 4, in_range=not top & 0x20),
    )
