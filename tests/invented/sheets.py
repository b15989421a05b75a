"""The sheets that invented people draw on, and their geometry. Points are complex numbers, in mm."""

import json
from pathlib import Path

import numpy as np

SHIPPED = Path(__file__).parents[2] / "resources" / "sheets"
RANDOM_ROUTE = 25
RANDOM_SPACING_MM = 20


def choose_sheet(rng):
    """A shipped form, now and then a practice sheet, or a random layout."""
    test = ("classic", "shape")[rng.integers(2)]
    part = "AB"[rng.integers(2)]
    source = rng.choice(["form", "practice", "random"], p=[0.62, 0.08, 0.3])
    if source == "random":
        return _random_sheet(rng, test, part)
    ending = "-practice" if source == "practice" else rng.choice(["", "-form2", "-form3", "-form4"])
    return json.loads((SHIPPED / f"{test}-{part}{ending}.json").read_text(encoding="utf-8"))


def _scatter(rng, count):
    while True:
        spots = []
        free = np.round(rng.uniform(20, 190, 800) + 1j * rng.uniform(25, 272, 800), 1)
        while free.size:
            spots.append(free[0])
            if len(spots) == count:
                return spots
            free = free[abs(free - free[0]) >= RANDOM_SPACING_MM]


def _random_sheet(rng, test, part):
    """A layout whose route steps to one of the nearest free spots, and so may cross itself and others."""
    twins = RANDOM_ROUTE - 1 if (test, part) == ("shape", "B") else 0
    spots = _scatter(rng, RANDOM_ROUTE + twins)
    route, free = spots[:1], spots[1:RANDOM_ROUTE]
    choices = rng.integers(1, 5)
    while free:
        free.sort(key=lambda spot: abs(spot - route[-1]))
        route.append(free.pop(rng.integers(min(choices, len(free)))))

    targets = []
    for order, spot in enumerate(route, start=1):
        label = str(order)
        if (test, part) == ("classic", "B"):
            label = str(order // 2 + 1) if order % 2 else chr(ord("A") + order // 2 - 1)
        targets.append(_target(label, test == "shape" and order % 2 == 1, spot, order))
    for number, spot in enumerate(spots[RANDOM_ROUTE:], start=2):
        targets.append(_target(str(number), number % 2 == 0, spot, None))
    name = f"{test}-{part}-random"
    return {"name": name, "test": test, "part": part, "page_mm": [210, 297], "targets": targets}


def _target(label, is_square, spot, order):
    return {
        "label": label,
        "shape": "square" if is_square else "circle",
        "x_mm": float(spot.real),
        "y_mm": float(spot.imag),
        "radius_mm": 6.0,
        "order": order,
    }


class Layout:
    """A sheet's shapes, indexed by place on the route from 0, with the twins of the Shape Trail after."""

    def __init__(self, sheet):
        route = [target for target in sheet["targets"] if target["order"]]
        route.sort(key=lambda target: target["order"])
        targets = route + [target for target in sheet["targets"] if not target["order"]]
        self.route_length = len(route)
        self.count = len(targets)
        self.page = complex(*sheet["page_mm"])
        self.centres = np.array([complex(target["x_mm"], target["y_mm"]) for target in targets])
        self.radii = np.array([target["radius_mm"] for target in targets])
        self.is_square = np.array([target["shape"] == "square" for target in targets])

    def gaps(self, points, which=slice(None)):
        """The distance from each point to each shape's outline; negative inside the shape."""
        offset = np.subtract.outer(points, self.centres[which])
        radius = self.radii[which]
        to_circle = abs(offset) - radius
        if not self.is_square[which].any():
            return to_circle
        x, y = abs(offset.real) - radius, abs(offset.imag) - radius
        to_square = np.where((x > 0) & (y > 0), np.sqrt(x * x + y * y), np.maximum(x, y))
        return np.where(self.is_square[which], to_square, to_circle)

    def point_outside(self, target, direction, gap_mm):
        """The point in this direction from a target's centre that lies `gap_mm` outside its outline."""
        ray = self.centres[target] + direction / abs(direction) * np.arange(0, 25, 0.1)
        return ray[abs(self.gaps(ray, target) - gap_mm).argmin()]

    def holds(self, points, margin_mm):
        """Whether all the points lie on the page, inside the margin."""
        offset = np.asarray(points) - self.page / 2
        return bool(
            abs(offset.real).max() < self.page.real / 2 - margin_mm
            and abs(offset.imag).max() < self.page.imag / 2 - margin_mm
        )
