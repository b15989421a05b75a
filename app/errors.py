"""Errors that are the user's to mend. Each message says what happened and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trailpen.analysis.errors import AnalysisError
from trailpen.drivers.errors import DeviceError


class InputError(Exception):
    """A file, an option or a typed value cannot be used."""


class StudyError(Exception):
    """A study cannot be opened, read or written."""


USER_ERRORS = (InputError, StudyError, DeviceError, AnalysisError)


@contextmanager
def naming(path: Path | None) -> Iterator[None]:
    """Adds the file to the refusals of code that sees only its contents."""
    try:
        yield
    except (AnalysisError, DeviceError) as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from error
