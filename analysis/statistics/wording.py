"""The phrases and cells that findings share."""

import math
import re
from collections.abc import Iterable

from trailpen.analysis.findings import NOTHING, cell_text, p_text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def listed(items: Iterable[object], most: int = 8) -> str:
    """As in "a, b and c"."""
    words = [f"{item:g}" if isinstance(item, float) else str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def spoken(name: str) -> str:
    """A column's name, for a title: trail_b_s becomes trail b (s)."""
    return re.sub(r"_(m?s)$", r" (\1)", name).replace("_", " ")


def p_is(p: float) -> str:
    return "no p-value" if math.isnan(p) else f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def with_limits(estimate: float, lower: float, upper: float) -> str:
    if math.isnan(estimate):
        return NOTHING
    return f"{cell_text(float(estimate))} ({cell_text(float(lower))} to {cell_text(float(upper))})"


def share_of(hits: int, n: int) -> str:
    return f"{hits:,} of {n:,} ({hits / n:.0%})" if n else "0 of 0"
