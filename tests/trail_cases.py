"""Invented Trail Making recordings whose scores are known by construction.

Nothing here comes from the scorer: a person's actions are planned first and counted as they are planned.
A piece that the scoring rules could read in two ways is drawn again. Points are complex numbers, in mm.
"""

from collections import namedtuple

import numpy as np

Case = namedtuple("Case", "sheet time_s xy_mm pressure kinds expected")
Stroke = namedtuple("Stroke", "start end bow path gaps")  # gaps: closest approach to each shape

PAGE, RADIUS, ROUTE = 210 + 297j, 6.0, 25
REACH_MM, NEAR_MM, PROMPT_S = 2.0, 6.0, 30.0
STOP_S = 0.25  # a rest that anyone would call a stop
TRIES = 12


def invent(seed, moved=False):
    """One recording and its right answers; `moved` gives the same drawing on a displaced sheet."""
    rng = np.random.default_rng(seed)
    sheet, case = _sheet(rng, seed), None
    while case is None:
        case = _Person(rng, sheet).record(moved)
    return case


def _sheet(rng, seed):
    test, part = ("classic", "shape")[rng.integers(2)], "AB"[rng.integers(2)]
    count = 2 * ROUTE - 1 if (test, part) == ("shape", "B") else ROUTE
    spots = []
    while len(spots) < count:
        spots, free = [], np.round(rng.uniform(20, 190, 800) + 1j * rng.uniform(25, 272, 800), 1)
        while free.size and len(spots) < count:
            spots.append(free[0])
            free = free[abs(free - free[0]) >= 20]
    route, left, choices = spots[:1], spots[1:ROUTE], rng.integers(1, 5)
    while left:
        left.sort(key=lambda spot: abs(spot - route[-1]))
        route.append(left.pop(rng.integers(min(choices, len(left)))))
    targets = []
    for i, spot in enumerate(route + spots[ROUTE:]):
        twin = i >= ROUTE
        number = i - ROUTE + 2 if twin else i + 1
        label = str(number)
        if (test, part) == ("classic", "B"):
            label = chr(ord("A") + i // 2) if i % 2 else str(i // 2 + 1)
        shape = "square" if test == "shape" and number % 2 != twin else "circle"
        place = {"x_mm": float(spot.real), "y_mm": float(spot.imag), "radius_mm": RADIUS}
        targets.append({"label": label, "shape": shape, **place, "order": None if twin else number})
    name = f"{test}-{part}-{seed}"
    return {"name": name, "test": test, "part": part, "page_mm": [210, 297], "targets": targets}


def _arc(start, end, bow, along):
    return start + (end - start) * (along + 1j * bow * np.sin(np.pi * along))


def _on_page(points, margin):
    inset = points - PAGE / 2
    return abs(inset.real).max() < PAGE.real / 2 - margin and abs(inset.imag).max() < PAGE.imag / 2 - margin


class _Person:
    """One attempt at a sheet. Targets are indexed by place on the route, from 0, with the twins after."""

    def __init__(self, rng, sheet):
        self.rng, self.sheet = rng, sheet
        self.centres = np.array([t["x_mm"] + 1j * t["y_mm"] for t in sheet["targets"]])
        self.half_side = np.array([RADIUS * (t["shape"] == "square") for t in sheet["targets"]])
        self.pace = self.spread(0.65, 2.8)
        self.dwell = 0 if self.chance(0.25) else self.spread(0.2, 1.3)
        self.glide = 0 if self.dwell else rng.uniform(0, 0.6)  # speed at a target, over the mean speed
        self.scatter, self.curve = rng.uniform(0.8, 3), rng.uniform(0.02, 0.07)
        self.tremor = rng.uniform(0.3, 1.27) if self.chance(0.25) else 0  # the largest displacement
        self.clear = REACH_MM + 1 + self.tremor  # surely not on a shape
        self.far = NEAR_MM + 1 + self.tremor  # surely not near it
        self.pieces = []  # start, end, bow, seconds, contact
        self.arrivals = []  # piece, target, how many places that moved the route on
        self.kinds, self.visited, self.errors, self.lifts = set(), {0}, 0, 0
        self.at, self.heading, self.must_show = self.aim(0), 1, False

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def spread(self, low, high):
        return low * (high / low) ** self.rng.random()

    def gaps(self, points, which=slice(None)):
        """Distance from points to the shapes' outlines; not positive inside a shape."""
        offset, half = np.subtract.outer(points, self.centres[which]), self.half_side[which]
        x, y = np.maximum(abs(offset.real) - half, 0), np.maximum(abs(offset.imag) - half, 0)
        return np.sqrt(x * x + y * y) - (RADIUS - half)

    def aim(self, target):
        """A point that is on this target and surely on no other."""
        while True:
            point = self.centres[target] + complex(*self.rng.normal(0, self.scatter, 2))
            gaps = self.gaps(point)
            if gaps[target] < REACH_MM - 0.6 - self.tremor and (gaps < self.clear).sum() == 1:
                return point

    def stroke(self, start, end):
        along = np.linspace(0, 1, int(abs(end - start) / 1.5) + 3)
        while True:
            bow = np.clip(self.rng.normal(0, self.curve), -0.18, 0.18)
            path = _arc(start, end, bow, along)
            if _on_page(path, 7):
                return Stroke(start, end, bow, path, self.gaps(path).min(axis=0))

    def rest(self, seconds, contact=True):
        self.pieces.append((self.at, self.at, 0, seconds, contact))
        self.must_show &= seconds < STOP_S

    def think(self):
        self.rest(self.dwell * min(self.rng.lognormal(0, 0.55), 5))

    def draw(self, stroke, contact=True, show=False):
        """Make a stroke. With `show`, the pen plainly stops or turns at its end."""
        turn = abs(np.angle((stroke.path[1] - stroke.start) / self.heading, deg=True))
        if self.must_show and (turn < 75 or not contact):
            self.rest(self.rng.uniform(STOP_S, 0.6))
        seconds = self.pace * 0.095 * abs(stroke.end - stroke.start) ** 0.58 * self.rng.uniform(0.8, 1.25)
        self.pieces.append((stroke.start, stroke.end, stroke.bow, seconds, contact))
        self.at, self.heading, self.must_show = stroke.end, stroke.end - stroke.path[-2], show
        if contact and (self.gaps(np.array([stroke.start, stroke.end])).min(0)[stroke.gaps <= 0] > 2).any():
            self.kinds.add("passes_through")

    def arrive(self, stroke, target, places=1, show=False):
        self.draw(stroke, show=show)
        self.arrivals.append((len(self.pieces) - 1, target, places))
        self.visited.add(target)
        self.think()

    def lift(self, seconds, over=None):
        """Lift the pen and put it back in the same place, perhaps after hovering over a target."""
        self.rest(STOP_S)
        home = self.at
        if over is not None:
            self.draw(self.stroke(home, self.aim(over)), contact=False)
            self.kinds.add("hover")
        self.rest(seconds, contact=False)
        if over is not None:
            self.draw(self.stroke(self.at, home), contact=False)
        self.rest(STOP_S)
        self.lifts += 1

    def hesitate(self, due, seconds):
        """Stop part of the way to the due target, away from all shapes but those already reached."""
        others = [i for i in range(len(self.centres)) if i not in self.visited]
        for _ in range(TRIES):
            point = _arc(self.at, self.centres[due], self.rng.normal(0, 0.05), self.rng.uniform(0.25, 0.7))
            if self.gaps(point, others).min() > self.far and _on_page(point, 10):
                stroke = self.stroke(self.at, point)
                if stroke.gaps[due] > self.clear:
                    self.draw(stroke)
                    self.kinds.add("hesitation")
                    break
        self.rest(seconds)

    def excursion(self, due, wrong):
        """Go to one or two wrong targets, or to one already reached. Returns the stroke to the due target."""
        rng, count = self.rng, len(self.centres)
        pool = list(range(due + 1, count)) if wrong else sorted(self.visited - {due - 1})
        pool.sort(key=lambda i: abs(self.centres[i] - self.at))
        tempting = pool[:4] + [i for i in (due + 1, due + 2, due + ROUTE - 1, due + ROUTE - 1) if i in pool]
        for _ in range(TRIES if pool else 0):
            visits = dict.fromkeys(rng.choice(tempting, 2 if wrong and self.chance(0.2) else 1))
            back = rng.choice(["return_on_paper", "return_lifted", "no_return"], p=[0.45, 0.4, 0.15])
            stops = [self.at, *(self.aim(i) for i in visits)]
            out = [self.stroke(stops[i], stops[i + 1]) for i in range(len(visits))]
            home = self.stroke(stops[-1], self.aim(due - 1))
            onward = self.stroke(stops[-1] if back == "no_return" else home.end, self.aim(due))
            inked = [*out, home] if back == "return_on_paper" else out
            gaps = np.min([stroke.gaps for stroke in inked], axis=0)
            touched = (np.minimum(gaps, onward.gaps) if back == "no_return" else gaps) < self.clear
            like_a_skip = due + 2 < ROUTE and touched[due + 1] and touched[due + 2]
            if like_a_skip or gaps[due] < self.clear or self.gaps(np.array(stops), due).min() < self.far:
                continue
            for stroke in out:
                self.draw(stroke, show=True)
                self.think()
            if back != "no_return":
                self.draw(home, contact=back == "return_on_paper", show=True)
                self.think()
            if back == "return_lifted":
                self.rest(STOP_S)
                self.lifts += 1
            self.errors += wrong
            self.kinds |= {"error", str(back)} if wrong else {"revisit"}
            self.kinds |= {"long_excursion"} if len(visits) > 1 else set()
            return onward
        return None

    def near_miss(self, due):
        """Stop or turn just outside the due target, and go on to the next."""
        for _ in range(TRIES):
            ray = self.centres[due] + np.exp(2j * np.pi * self.rng.random()) * np.arange(8, 15, 0.1)
            wanted = self.rng.uniform(REACH_MM + 0.5 + self.tremor, NEAR_MM - 0.5 - self.tremor)
            point = ray[abs(self.gaps(ray, due) - wanted).argmin()]
            if (self.gaps(point) < wanted + 2 + self.tremor).sum() > 1 or not _on_page(point, 10):
                continue
            first, second = self.stroke(self.at, point), self.stroke(point, self.aim(due + 1))
            if min(first.gaps[due], second.gaps[due]) > REACH_MM + 0.2 + self.tremor:
                self.draw(first, show=True)
                self.think()
                self.arrive(second, due + 1, places=2, show=True)
                self.kinds.add("near_miss")
                return True
        return False

    def skip(self, due):
        """Leave out the due target, neither touching it nor stopping near it, and draw the next two."""
        for _ in range(3):
            stops = np.array([self.at, self.aim(due + 1), self.aim(due + 2)])
            first, second = self.stroke(*stops[:2]), self.stroke(*stops[1:])
            if min(first.gaps[due], second.gaps[due]) > self.clear and self.gaps(stops, due).min() > self.far:
                self.draw(first, show=True)
                self.think()
                self.arrive(second, due + 2, places=3, show=True)
                self.visited.add(due + 1)
                self.errors += 1
                self.kinds.add("skip")
                return True
        return False

    def plan(self):
        """Work through the sheet, and return the furthest place reached."""
        rng = self.rng
        last = int(rng.integers(6, ROUTE)) if self.chance(0.15) else ROUTE
        # The share of people with each habit, and how often they show it at a target.
        shares = np.array([0.45, 0.4, 0.3, 0.25, 0.22, 0.1, 0.1, 0.7])
        rates = np.array([0.11, 0.12, 0.14, 0.06, 0.05, 0.05, 0.06, 0.15])
        error, lift, miss, skip, stuck, slow, revisit, hesitate = rates * (rng.random(8) < shares)
        self.rest(rng.uniform(0.2, 1.5), contact=False)
        self.arrivals.append((len(self.pieces), 0, 1))
        self.rest(rng.uniform(STOP_S, 1))
        while (due := self.arrivals[-1][1] + 1) < last:
            if self.chance(lift):
                self.lift(self.spread(0.15, 4), rng.integers(due, ROUTE) if self.chance(0.25) else None)
            if due + 2 < last and self.chance(skip) and self.skip(due):
                continue
            if due + 1 < last and self.chance(miss) and self.near_miss(due):
                continue
            wait = rng.uniform(33, 70) if self.chance(stuck) else rng.uniform(12, 25) * self.chance(slow)
            if wait and self.chance(0.25):
                self.lift(wait)
            elif wait and self.chance(0.7):
                self.rest(wait)
            elif wait or self.chance(hesitate):
                self.hesitate(due, wait or self.spread(0.15, 2))
            onward, on_last = None, self.gaps(self.at, due - 1) < REACH_MM
            if on_last and ((wrong := self.chance(error)) or self.chance(revisit)):
                onward = self.excursion(due, wrong)
            self.arrive(onward or self.stroke(self.at, self.aim(due)), due)
        self.rest(rng.uniform(33, 45) if last < ROUTE and self.chance(0.25) else rng.uniform(STOP_S, 1))
        self.rest(0.3, contact=False)
        return last

    def sample(self):
        """The plan as a tablet reports it: times, points, pressures, and each piece's first sample."""
        rng = self.rng
        start, end, bow, seconds, contact = (np.array(column) for column in zip(*self.pieces, strict=True))
        edges, rate = np.r_[0, seconds.cumsum()], rng.choice([100, 100, 125, 133, 150, 200, 200])
        time = np.arange(int(edges[-1] * rate)) / rate
        piece = np.searchsorted(edges, time, side="right") - 1
        u = (time - edges[piece]) / seconds[piece]
        along = self.glide * u + (1 - self.glide) * u**3 * (10 - 15 * u + 6 * u * u)  # minimum jerk
        points = _arc(start[piece], end[piece], bow[piece], along)
        points += rng.uniform(0.01, 0.04) * rng.standard_normal(2 * time.size).view(complex)
        if self.tremor:
            phase = 2 * np.pi * rng.uniform(4, 8) * time + np.sin(rng.uniform(0.5, 2) * time)
            ellipse = np.cos(phase) + 1j * rng.uniform(0, 0.6) * np.sin(phase)
            points += self.tremor * np.exp(2j * np.pi * rng.random()) * ellipse
            self.kinds.add("tremor")
        pressure = rng.uniform(0.3, 0.75) + 0.12 * np.sin(rng.uniform(0.5, 1.5) * time)
        pressure = (pressure + rng.normal(0, 0.01, time.size)).round(3) * contact[piece]
        if self.chance(0.25):
            guard = int(0.15 * rate)  # keeps a flicker from joining a lift or another flicker
            for i in rng.integers(guard, time.size - 2 * guard, int(edges[-1] * rng.uniform(0.1, 0.6))):
                if pressure[i - guard : i + 2 * guard].all():
                    pressure[i : i + (1 if self.chance(0.6) else rng.integers(1, int(0.05 * rate) + 1))] = 0
                    self.kinds.add("flicker")
        if self.chance(0.25):
            period = rng.choice([0.012, 0.016, 0.02])
            time = np.ceil(time / period - 1e-9).clip(0) * period
            self.kinds.add("bursts")
        return time.round(4), points, pressure, np.searchsorted(piece, np.arange(len(edges)))

    def displace(self, points):
        """The drawing as the tablet sees it when the sheet has slipped or lies upside down."""
        flipped = self.chance(0.3)
        self.kinds.add("upside_down" if flipped else "slipped")
        while True:
            size = self.rng.uniform(1, 5) * self.chance(0.5) if flipped else self.rng.uniform(5, 15)
            turn = -1 if flipped else np.exp(1j * np.radians(self.rng.uniform(-5, 5)))
            seen = PAGE / 2 + (points - PAGE / 2) * turn + size * np.exp(2j * np.pi * self.rng.random())
            if _on_page(seen, 0) and abs(seen - points).mean() >= 5:  # a turn can undo a shift
                return seen

    def record(self, moved):
        """The finished case, or None if it is not clear how many prompts fell due."""
        last = self.plan()
        time, points, pressure, first = self.sample()
        reached = []
        for piece, target, _ in self.arrivals:
            span = slice(first[piece], first[piece + 1])
            touching = (self.gaps(points[span], target) <= REACH_MM) & (pressure[span] > 0)
            if not touching.any():  # a flicker hid the arrival
                return None
            reached.append(time[span][touching.argmax()])
        completed = last == ROUTE
        waits = np.diff([*reached, reached[-1] if completed else time[-1]])
        shared = np.array([places > 1 for _, _, places in self.arrivals[1:]] + [False])
        if (abs(waits - PROMPT_S) < 2).any() or (waits[shared] > PROMPT_S).any():
            return None
        prompts = int((waits > PROMPT_S).sum())
        found = {"lift": self.lifts, "stuck": prompts, "unfinished": not completed}
        self.kinds |= {kind for kind, present in found.items() if present}
        if self.kinds <= {"passes_through", "hesitation"}:
            self.kinds.add("clean")
        self.kinds |= set() if self.dwell else {"no_dwell"}
        points = self.displace(points) if moved else points
        expected = {"completed": completed, "targets_reached": last, "errors": self.errors}
        expected |= {"pen_lifts": self.lifts, "prompts_due": prompts, "sheet_moved": bool(moved)}
        expected["completion_s"] = round(float(reached[-1] - reached[0]), 4) if completed else None
        xy = np.column_stack([points.real, points.imag]).round(2)
        return Case(self.sheet, time, xy, pressure, self.kinds, expected)
