"""Which role each of a table's columns has."""

import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.headings import DIAGNOSIS_OF, IMPORT_HEADINGS, NAME_HEADINGS
from trailpen.analysis.statistics.mmse.person import CATEGORIES
from trailpen.app.imports.options import REPEATABLE, ROLES
from trailpen.app.study.labels import is_known_test


def roles_of(table: pd.DataFrame, stated: Mapping[str, str], scores: Collection[str] = ()) -> dict[str, str]:
    """By column. A role that the user gives to one column is suggested for no other.

    `scores` names the other tests that the study already has.
    """
    roles = {cells.column_named(table, name): cells.key_of(role) for name, role in stated.items()}
    if unknown := set(roles.values()) - set(ROLES):
        raise AnalysisError(f"No role is named {min(unknown)!r}. Choose one of: {', '.join(ROLES)}.")
    for role in set(roles.values()) - set(REPEATABLE):
        if len(both := [name for name in roles if roles[name] == role]) > 1:
            raise AnalysisError(f"Columns {both[0]!r} and {both[1]!r} are both read as {role}. Keep one.")
    keys = {_squeezed(name): name for name in table.columns}
    # Without its four fellows, a column such as `attention` is a test in its own right.
    whole = all(name in keys or f"mmse{name}" in keys for name in CATEGORIES)
    points = {f"mmse_{name}": (f"mmse_{name}", *[name] * whole) for name in CATEGORIES}
    versions = {"mmse_version": ("mmse_version", *["version"] * whole)}
    for role, headings in (IMPORT_HEADINGS | points | versions).items():
        found = [keys[key] for key in map(_squeezed, headings) if key in keys and keys[key] not in roles]
        if found and role not in roles.values():
            roles[found[0]] = role
    by_role = {role: name for name, role in roles.items()}
    group = by_role.get("group")
    if group and "diagnosis" not in by_role and not stated.keys() & {group} and _is_diagnosis(table, group):
        roles[group] = "diagnosis"
    return {name: roles.get(name) or _other_role(table, name, scores) for name in table.columns}


def recoded(table: pd.DataFrame, recodes: Sequence[str]) -> pd.DataFrame:
    """Each is applied to the cells as they were, so that two codes can change places."""
    changed = table.copy()
    for recode in recodes:
        if not (found := re.fullmatch(r"([^:]+):(.+)=(.*)", recode.strip())):
            raise AnalysisError(f"{recode!r} is not a recoding. Write COLUMN:OLD=NEW, as in sex:1=male.")
        name = cells.column_named(table, found[1].strip())
        old = [cell.casefold() == found[2].strip().casefold() for cell in table[name]]
        changed.loc[old, name] = found[3].strip()
    return changed


def _squeezed(name: str) -> str:
    return cells.key_of(name).replace("_", "")


def _is_diagnosis(table: pd.DataFrame, name: str) -> bool:
    """Controls alone may be one arm of a trial."""
    found = {DIAGNOSIS_OF.get(cells.key_of(cell)) for cell in set(cells.texts(table, name).tolist()) - {""}}
    return None not in found and bool(found - {"healthy"})


def unknown_numbers(table: pd.DataFrame, roles: Mapping[str, str]) -> list[str]:
    """The columns of numbers that are not imported. They may hold scores, or record numbers."""
    return [name for name, role in roles.items() if role == "ignore" and cells.is_numeric(table, name)]


def _other_role(table: pd.DataFrame, name: str, scores: Collection[str]) -> str:
    """Scores go into pseudonymised exports, so only a known test's heading is taken for one."""
    if _squeezed(name) in map(_squeezed, NAME_HEADINGS):
        return "name"
    is_test = is_known_test(name) or cells.key_of(name) in map(cells.key_of, scores)
    return "score" if is_test and cells.is_numeric(table, name) else "ignore"
