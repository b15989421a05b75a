"""Where an export's or a report's files go. They appear together or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from trailpen.app.errors import InputError
from trailpen.app.files.destinations import (
    Inputs,
    check_not_input,
    check_outside_studies,
    is_among,
    study_around,
)
from trailpen.app.files.disk import check_folder, check_writable, draft_for, move_in, read_bytes
from trailpen.app.files.drafts import keep_together
from trailpen.app.files.syncing import sync_tree

MANIFEST = "export.json"
#: Every report has this file, and no export has.
REPORT_PAGE = "report.html"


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
        check_outside_studies(self.path)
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
def output_to(place: Place, replace: bool, inputs: Inputs = ()) -> Iterator[Output]:
    """Files to write, which take the place of an earlier export's, or of an earlier report's.

    What is left of the earlier one is removed: it may hold names, or someone who has withdrawn. The inputs
    are neither replaced nor removed.
    """
    check_outside_studies(place.path)
    with draft_for(place.folder, replace or bool(place.main)) as draft:
        output = Output(place, draft)
        yield output
        _check_names(place, set(output.names), inputs)
        sync_tree(draft)
        keep_together(draft)
        if replace:
            _remove_earlier(place, inputs)
        move_in(draft, place.folder)


def check_report_folder(folder: Path, replace: bool) -> None:
    """Refuse a folder that cannot take a report, before the long work of making one."""
    Place(folder).check([], replace)
    _check_names(Place(folder), {REPORT_PAGE, MANIFEST}, ())


def json_bytes(value: object) -> bytes:
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode()


def _check_names(place: Place, names: set[str], inputs: Inputs) -> None:
    """Refuse to write over an input or a study, a report over an export, or an export over a report."""
    folder = place.folder
    for name in names:
        check_not_input(folder / name, inputs)
    for parent in {(folder / name).parent for name in names}:
        check_outside_studies(parent)
    for manifest in folder.glob(f"*{MANIFEST}"):
        listed = _listed(manifest)
        is_report = REPORT_PAGE in listed
        if listed & names and is_report != (REPORT_PAGE in names):
            held = "a report" if is_report else "an export"
            raise InputError(f"{folder} holds {held}, whose files would be lost. Choose another folder.")


def _remove_earlier(place: Place, inputs: Inputs) -> None:
    """The manifest goes last, so that it lists whatever a crash leaves."""
    folder, manifest = place.folder.resolve(), place.name_of(MANIFEST)
    for name in sorted(_listed(folder / manifest), key=lambda name: name == manifest):
        parent = (folder / name).parent.resolve()
        path = parent / Path(name).name  # of a link, the link itself and not what it leads to
        if not (parent.is_relative_to(folder) and path.is_file()):
            continue
        if is_among(path, inputs) or study_around(parent):
            continue
        path.unlink()
        with suppress(OSError):  # at the first folder that still holds something
            for emptied in path.parents:
                emptied.rmdir()


def _listed(manifest: Path) -> set[str]:
    """The files of an export or a report, with the manifest itself. Empty if it is no manifest of ours."""
    with suppress(InputError, ValueError, KeyError, TypeError, RecursionError):
        stated = json.loads(read_bytes(manifest))
        if "trailpen" in stated["versions"]:
            return {manifest.name, *map(str, stated["files"])}
    return set()
