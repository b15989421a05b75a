"""Where an export's files go. They appear together or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from trailpen.app.errors import InputError
from trailpen.app.files.disk import check_folder, check_writable, drafting

MANIFEST = "export.json"


@dataclass(frozen=True)
class Place:
    """A folder of its own, or else a main file whose companions stand beside it under its name."""

    path: Path
    #: The file that the path stands for, by the name that it has in a folder. None for a folder.
    main: str | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent if self.main else self.path

    def name_of(self, name: str) -> str:
        if not self.main:
            return name
        tag = "-spss" * self.main.endswith(".sav")  # so that x.sav and x.csv can share a folder
        return self.path.name if name == self.main else f"{self.path.stem}{tag}-{name}"

    def check(self, names: list[str], replace: bool) -> None:
        if not self.main:
            check_folder(self.path, replace)
            return
        for name in names:
            path = self.folder / self.name_of(name)
            if path.is_dir() and not name.endswith("/"):
                raise InputError(f"{path} is a folder. Choose another name.")
            check_writable(path, replace)


@dataclass(frozen=True)
class Output:
    place: Place
    draft: Path
    #: Of the files so far, from the place's folder.
    names: list[str] = field(default_factory=list)

    def new_file(self, name: str) -> Path:
        self.names.append(self.place.name_of(name))
        (path := self.draft / self.names[-1]).parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        return path

    def write(self, name: str, data: bytes) -> None:
        self.new_file(name).write_bytes(data)


@contextmanager
def output_to(place: Place, replace: bool) -> Iterator[Output]:
    """What is left of an earlier export there is removed: it may hold names, or someone who has withdrawn."""
    earlier = _listed(place) if replace else set()
    with drafting(place.folder, replace or bool(place.main)) as draft:
        yield (output := Output(place, draft))
    folder = place.folder.resolve()
    for name in earlier - set(output.names):
        if (path := (folder / name).resolve()).is_relative_to(folder) and path.is_file():
            path.unlink()
            with suppress(OSError):  # at the first folder that still holds something
                for parent in path.parents:
                    parent.rmdir()


def json_bytes(value: object) -> bytes:
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode()


def _listed(place: Place) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((place.folder / place.name_of(MANIFEST)).read_bytes())
        if "trailpen" in manifest["versions"]:
            return set(map(str, manifest["files"]))
    return set()
