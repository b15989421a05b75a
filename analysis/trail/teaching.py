"""A site's own paper form, made into a sheet from taps on its targets."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.sheet import MAX_TARGETS, Sheet, Target

USUAL_RADIUS_MM = 6.0
LEAST_TARGETS, MOST_TARGETS = 4, 52
_A4_MM = np.array([210.0, 297.0])
_MARGIN_MM = 15.0


def planned_targets(test: str, part: str, count: int, radius_mm: float = USUAL_RADIUS_MM) -> list[Target]:
    """In the order of tapping, not yet placed: the route, and on Shape Trail B then the twins from 2 on."""
    if not LEAST_TARGETS <= count <= MOST_TARGETS or not 1 <= radius_mm <= 30:
        raise AnalysisError(
            f"A route has {LEAST_TARGETS} to {MOST_TARGETS} targets, of 1 to 30 mm in radius."
        )

    def target(number: int, on_route: bool) -> Target:
        label = str(number)
        if (test, part) == ("classic", "B"):
            label = str(number // 2 + 1) if number % 2 else chr(ord("A") + number // 2 - 1)
        square = test == "shape" and (number % 2 == 1) == on_route
        order = number if on_route else None
        return Target(
            label=label,
            shape="square" if square else "circle",
            x_mm=0,
            y_mm=0,
            radius_mm=radius_mm,
            order=order,
        )

    twins = range(2, count + 1) if (test, part) == ("shape", "B") else ()
    return [target(number, True) for number in range(1, count + 1)] + [
        target(number, False) for number in twins
    ]


def placed(target: Target, x_mm: float, y_mm: float) -> Target:
    return target.model_copy(update={"x_mm": round(float(x_mm), 1), "y_mm": round(float(y_mm), 1)})


def on_page(targets: Sequence[Target]) -> tuple[list[Target], tuple[float, float]]:
    """The targets, shifted if they lie off an A4 page, and a page that holds them."""
    centres_mm = np.array([(target.x_mm, target.y_mm) for target in targets]).reshape(-1, 2)
    if ((centres_mm >= 0) & (centres_mm <= _A4_MM)).all():
        return list(targets), (210.0, 297.0)
    low, high = centres_mm.min(axis=0), centres_mm.max(axis=0)
    page_mm = np.maximum(_A4_MM, (high - low + 2 * _MARGIN_MM).round())
    shifted = centres_mm + (page_mm - low - high) / 2
    width, height = page_mm.tolist()
    return [placed(target, *centre) for target, centre in zip(targets, shifted, strict=True)], (width, height)


def taught_sheet(name: str, test: str, role: str, targets: Sequence[Target]) -> Sheet:
    """It has no marks, so it is aligned on its own targets."""
    if not name.strip() or not name.isprintable() or len(name) > 60:
        raise AnalysisError("The sheet needs a name of 1 to 60 characters.")
    route = [target for target in targets if target.order is not None]
    if len(route) < LEAST_TARGETS or len(targets) > MAX_TARGETS:
        raise AnalysisError(f"Tap at least {LEAST_TARGETS} targets of the route.")
    for first, second in combinations(targets, 2):
        if np.hypot(first.x_mm - second.x_mm, first.y_mm - second.y_mm) < 0.75 * (
            first.radius_mm + second.radius_mm
        ):
            raise AnalysisError(
                f"Targets {first.label} and {second.label} overlap. Move one, or make them smaller."
            )
    targets, page_mm = on_page(targets)
    part, practice = role[0].upper(), role.endswith("practice")
    return Sheet(
        name=name.strip(), test=test, part=part, practice=practice, page_mm=page_mm, targets=tuple(targets)
    )
