"""Errors that are the user's to mend. Each message says what happened and what to do."""

from trailpen.analysis.errors import AnalysisError
from trailpen.drivers.errors import DeviceError


class InputError(Exception):
    """A file, an option or a typed value cannot be used."""


class StudyError(Exception):
    """A study cannot be opened, read or written."""


USER_ERRORS = (InputError, StudyError, DeviceError, AnalysisError)
