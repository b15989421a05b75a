"""Lines of backups. Each folder that holds a study numbers its backups in a line of its own.

A study that was restored, copied or moved begins a new line, and so never counts as its original.
"""

import secrets
from pathlib import Path

from pydantic import BaseModel, ValidationError

from trailpen.app.files.disk import write_whole

LINE_FILE = "backup-line.json"


class Line(BaseModel):
    #: Eight random hexadecimal digits.
    name: str
    #: The folder that the line belongs to, and the file system's number for it. A copy has others.
    folder: str
    inode: int
    #: The last number that was given to a backup.
    number: int = 0

    def save(self, folder: Path) -> None:
        write_whole(folder / LINE_FILE, self.model_dump_json(indent=1).encode(), replace=True)


def new_line(folder: Path) -> Line:
    return Line(name=secrets.token_hex(4), folder=_printable(folder), inode=folder.stat().st_ino)


def line_of(folder: Path) -> Line | None:
    """The line of the study in this folder; None until it has made a backup from there."""
    try:
        line = Line.model_validate_json((folder / LINE_FILE).read_bytes())
    except OSError, ValidationError:
        return None
    return line if (line.folder, line.inode) == (_printable(folder), folder.stat().st_ino) else None


def _printable(folder: Path) -> str:
    return str(folder.resolve()).encode(errors="replace").decode()
