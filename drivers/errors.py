"""How a source ends, for a bad reason or a good one."""


class DeviceError(Exception):
    """A source cannot be opened or read. The message says why, and what to do."""


class SourceEnded(Exception):
    """A recording has been played to its end."""
