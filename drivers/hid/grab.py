"""On Linux, keeps a tablet's pen and touch from the desktop while its reports are read."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path

_EVIOCGRAB = 0x40044590


def hold_pointer(path: str, held: ExitStack) -> None:
    """Until `held` closes or the process dies. Without access, only the window's guard is left."""
    if sys.platform == "linux":
        import fcntl

        for node in event_nodes(path, Path("/")):
            with suppress(OSError):
                fcntl.ioctl(held.enter_context(node.open("rb", buffering=0)), _EVIOCGRAB, 1)


def event_nodes(path: str, root: Path) -> list[Path]:
    """The inputs with absolute positions on the same USB device, so never a keyboard or a mouse."""
    interface = (root / "sys/class/hidraw" / Path(path).name / "device").resolve()
    device = interface.parents[1] if (interface.parent / "bInterfaceNumber").exists() else interface
    return [
        root / "dev/input" / event.name
        for event in sorted((root / "sys/class/input").glob("event*"))
        if event.resolve().is_relative_to(device) and _has_position(event)
    ]


def _has_position(event: Path) -> bool:
    try:
        return int((event / "device/capabilities/abs").read_text().split()[-1], 16) & 0b11 == 0b11
    except OSError:  # unplugged meanwhile
        return False
