"""Remedies name the command line's options. The window calls them by its own fields."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from trailpen.app.errors import USER_ERRORS, InputError
from trailpen.app.imports.report import Report

_OPTION = re.compile(r"(--[a-z-]+)( N\b| s\|ms| YYYY-MM-DD| NAME=\w+| shape or classic)?")


def with_fields(
    fields: Mapping[str, str], operation: Callable[..., Report], *given: Any, **named: Any
) -> Report:
    """Runs the operation. `fields` has a caption for each option."""

    def reworded(text: str) -> str:
        return _OPTION.sub(lambda found: f'"{fields[found[1]]}"' if found[1] in fields else found[0], text)

    try:
        report = operation(*given, **named)
    except USER_ERRORS as error:
        raise InputError(reworded(str(error))) from error
    report.notes = [*map(reworded, report.notes)]
    return report
