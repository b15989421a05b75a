"""The built-in sheets. Their layouts are files, so that no release can differ from a printout."""

from functools import cache
from importlib.resources import files

from trailpen.analysis.trail.sheet import Sheet

TESTS = {"shape": "Shape Trail Test", "classic": "Classic Trail Making Test"}
#: The blocks of a visit, in the order in which they are given.
ROLES = ("a_practice", "a", "b_practice", "b")
FORMS = 4


def sheet_names(test: str, form: int = 1) -> list[str]:
    """In the order of ROLES. All forms share the practice sheets."""
    suffix = f"-form{form}" if form > 1 else ""
    return [f"{test}-{part}{ending}" for part in "AB" for ending in ("-practice", suffix)]


def all_names() -> list[str]:
    return list({name: 0 for test in TESTS for form in range(FORMS) for name in sheet_names(test, form + 1)})


def built_in_sheets(test: str, form: int = 1) -> list[Sheet]:
    return [built_in_sheet(name) for name in sheet_names(test, form)]


@cache
def built_in_sheet(name: str) -> Sheet:
    return Sheet.model_validate_json(files("trailpen.resources").joinpath(f"sheets/{name}.json").read_bytes())
