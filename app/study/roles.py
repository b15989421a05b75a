"""Who may do what. One person may hold any of the roles."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from trailpen.app.errors import InputError

ROLES = {
    "examiner": "Gives the test, blind to diagnoses and screens",
    "clinician": "Sees results, and enters diagnoses and scores",
    "researcher": "Analyses, imports and exports, and sees no names",
    "administrator": "Manages accounts, backups and erasure",
}
Right = Literal["test", "set up", "enter", "names", "results", "research", "manage"]


class Rule(NamedTuple):
    doing: str
    roles: tuple[str, ...]


RULES: dict[Right, Rule] = {
    "test": Rule("Giving the test", ("examiner",)),
    "set up": Rule("Changing how the test is given", ("examiner", "administrator")),
    "enter": Rule("Working with participants", ("examiner", "clinician", "researcher")),
    "names": Rule("Working with names, notes and reviews", ("examiner", "clinician")),
    "results": Rule("Working with diagnoses, scores and models", ("clinician", "researcher")),
    "research": Rule("Importing and exporting", ("researcher",)),
    "manage": Rule("Managing the study", ("administrator",)),
}


def checked_roles(names: Iterable[str]) -> list[str]:
    wanted = {name.strip().lower() for name in names}
    if not wanted or wanted - set(ROLES):
        raise InputError(f"An account needs one or more of these roles, and no other: {', '.join(ROLES)}.")
    return [role for role in ROLES if role in wanted]
