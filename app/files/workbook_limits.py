"""Refusing a workbook that would take far more work to read than its size and its values explain."""

import io
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

from trailpen.app.errors import InputError
from trailpen.app.files.disk import MAX_FILE_MB

#: Work is counted in cells. Reading this much takes a second or two, and any workbook may need it.
_FREE_WORK = 300_000
#: Each value pays for its own XML elements, and for a few empty cells.
_WORK_PER_VALUE = 4
#: The least room that a real value takes in the file, and unpacked in a sheet. Values beyond these are
#: repeats, or stored texts that no cell shows, and pay for nothing.
_LEAST_PACKED_BYTES, _LEAST_SHEET_BYTES = 2, 10
#: The work of each XML element. Any other, such as a style or a merged range, takes longer to read.
_WORK = {"c": 1, "v": 1, "f": 1, "t": 1, "row": 2, "si": 2, "is": 2}
_OTHER_WORK = 5
_VALUE_ELEMENTS = ("v", "t")
#: A sheet is opened once for its size and once for its cells.
_MOST_OPENINGS = 2


class LimitedArchive(zipfile.ZipFile):
    """A workbook's zip archive, which measures each XML part before handing it to the reader."""

    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._path = path
        sheet_bytes = sum(part.file_size for part in self.infolist() if "sharedStrings" not in part.filename)
        self._most_values = min(len(data) // _LEAST_PACKED_BYTES, sheet_bytes // _LEAST_SHEET_BYTES)
        self._values = 0
        self._work = 0
        self._openings: Counter[str] = Counter()
        if sum(part.file_size for part in self.infolist()) > MAX_FILE_MB * 1_000_000:
            raise InputError(f"{path} unpacks to more than {MAX_FILE_MB} MB. Save its table as CSV.")

    def open(self, name: str | zipfile.ZipInfo, *arguments: Any, **options: Any) -> IO[bytes]:
        self._openings[str(name)] += 1
        if self._openings[str(name)] > _MOST_OPENINGS:
            raise zipfile.BadZipFile("Several sheets share one part.")
        if self._openings[str(name)] == 1:
            self._measure(name)
        return super().open(name, *arguments, **options)

    def _measure(self, name: str | zipfile.ZipInfo) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._count
        parser.StartDoctypeDeclHandler = _refuse_doctype
        # A damaged part is the reader's to refuse, if it needs that part.
        with super().open(name) as part, suppress(expat.ExpatError):
            while chunk := part.read(1 << 20):
                parser.Parse(chunk)
            parser.Parse(b"", True)

    def _count(self, tag: str, attributes: dict[str, str]) -> None:
        element = tag.rpartition(":")[2]
        self._work += _WORK.get(element, _OTHER_WORK)
        if "sqref" in attributes:  # the ranges that a rule or a format covers
            self._work += _OTHER_WORK * attributes["sqref"].count(" ")
        if element in _VALUE_ELEMENTS and self._values < self._most_values:
            self._values += 1
        if self._work > _FREE_WORK + _WORK_PER_VALUE * self._values:
            raise InputError(
                f"{self._path} is too large once unpacked: it is mostly empty cells, formats or repeats. "
                "Copy its table into a new workbook, or save it as CSV."
            )


def _refuse_doctype(*declaration: object) -> None:
    """No spreadsheet program writes one, and its abbreviations could multiply the text."""
    raise zipfile.BadZipFile("A part declares a document type.")
