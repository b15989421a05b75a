"""Sheets, by a built-in name or from a file."""

from pathlib import Path

from pydantic import ValidationError

from trailpen.analysis.trail.catalogue import all_names, built_in_sheet
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError
from trailpen.app.files.destinations import write_output
from trailpen.app.files.disk import MAX_JSON_MB, read_text


def write_sheet(path: Path, sheet: Sheet, replace: bool = False) -> None:
    write_output(path, f"{sheet.model_dump_json(indent=1)}\n".encode(), replace)


def find_sheet(name_or_path: str) -> Sheet:
    for name in all_names():
        if name.casefold() == name_or_path.casefold():
            return built_in_sheet(name)
    path = Path(name_or_path)
    if not path.exists():
        raise InputError(
            f"No sheet or file is named {path}. Give a sheet file, or one of: {', '.join(all_names())}."
        )
    try:
        return Sheet.model_validate_json(read_text(path, MAX_JSON_MB))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        if place == "format":
            raise InputError(f"{path} is in a newer sheet format. Update Trailpen to use it.") from error
        cause = f"{place}: {first['msg']}" if place else first["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{path} is not a valid sheet ({cause}). Correct the file, or restore it."
        ) from error
