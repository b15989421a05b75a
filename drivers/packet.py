"""One packet's values. Reader processes import this, so it needs no numpy."""

from enum import IntFlag

#: x, y and pressure in device counts, and flags.
Reading = tuple[int, int, int, int]


class Flag(IntFlag):
    """The bits of a sample's `flags`, as the device set them."""

    TIP = 1
    IN_RANGE = 2
    ERASER = 4
    INVERT = 8
    BUTTON1 = 16


def flags(tip: object = False, in_range: object = False, eraser: object = False) -> int:
    return bool(tip) | bool(in_range) << 1 | bool(eraser) << 2
