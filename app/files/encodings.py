"""A table's text, in any of the encodings in which Excel saves one."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

from trailpen.app.errors import InputError
from trailpen.app.files.disk import read_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]


def read_table_text(path: Path) -> str:
    """The file's text, with every line ending as a line feed."""
    # With no threshold, no reading is dropped for looking odd, as a table of codes and symbols may.
    readings = from_bytes(
        read_bytes(path), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # They come best first. UTF-8 goes before the others, since it is rarely valid by chance.
    reading = max(readings, key=lambda reading: reading.encoding == "utf_8", default=None)
    if reading is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16, Windows-1252 or GBK. "
            "Save it as UTF-8 (in Excel: CSV UTF-8)."
        )
    return str(reading).replace("\r\n", "\n").replace("\r", "\n")
