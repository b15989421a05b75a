"""A visit's assessment, from what someone types."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS
from trailpen.app.errors import InputError
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.participants import tidy
from trailpen.app.study.study import Study

_NUMBERS = ("month", "depression", "mmse_total")


def amended(
    old: Assessment, typed: Mapping[str, str | Sequence[str]], scores: Sequence[str] = ()
) -> Assessment:
    """`typed` is by field, and each score reads `name = value`. An empty value clears its field."""
    changes: dict[str, Any] = {name: _value(name, text) for name, text in typed.items()}
    if changes.get("mmse_points") and "mmse_total" not in changes:
        changes["mmse_total"] = None
    values: dict[str, float | None] = dict(old.scores)
    for line in filter(str.strip, scores):
        if not (found := re.fullmatch(r"(.*[^\s=:])\s*[=:]\s*([^=:]*)", tidy(line))):
            raise InputError(
                f"{line!r} is not a score. Write the test's name and its score, as in naming = 27."
            )
        name = next((known for known in values if known.casefold() == found[1].casefold()), found[1])
        values[name] = number_in(name, found[2])
    return old.changed(**changes, scores={name: value for name, value in values.items() if value is not None})


def version_maxima(version: int) -> list[str]:
    if version not in VERSIONS:
        raise InputError(f"No MMSE version has {version} points. Choose 30, 51 or 56, or give the maxima.")
    return [*map(str, VERSIONS[version])]


def known_score_names(study: Study) -> list[str]:
    """Offered when typing, so that one test does not get two spellings."""
    study.require("results")
    query = "SELECT DISTINCT key FROM standing_visits, json_each(assessment, '$.scores') ORDER BY key"
    return [row[0] for row in study.db.run(query)]


def medications_in(text: str) -> list[str] | None:
    names = sorted({name.strip() for name in re.split(r"[,;+、]", tidy(text).casefold())} - {""})
    return [] if names == ["none"] else names or None


def _value(name: str, text: str | Sequence[str]) -> object:
    if isinstance(text, str):
        if name == "medications":
            return medications_in(text)
        return number_in(name, text) if name in _NUMBERS else tidy(text) or None
    values = [number_in("The MMSE", one) for one in text]
    if name == "mmse_points" and not any(value is not None for value in values):
        return None
    if len(values) != len(CATEGORIES) or None in values:
        raise InputError(f"The MMSE needs a number for each of: {', '.join(CATEGORIES)}.")
    return values


def number_in(name: str, text: str) -> float | None:
    """None if the text is empty. `name` is what a refusal calls it."""
    text = tidy(text).replace("\N{MINUS SIGN}", "-")
    if text and not re.fullmatch(r"[+-]?(\d+|\d*\.\d+|\d+,(\d{1,2}|\d{4,}))", text):
        raise InputError(f"{name} has {text!r}, which is not a number. Type one, as in 12.5.")
    return float(text.replace(",", ".")) if text else None
