"""Invented cohorts of any size, for the tests and the benchmark."""

import numpy as np
import pandas as pd

from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS
from trailpen.analysis.statistics.plan import Measure, Plan


def followed(rng, sizes=(40, 50), tests=2, months=(0, 3, 12, 36), missed=0.12, level=1.0, slope=0.12):
    """Groups `a` (the controls), `b` …; tests `t0`, `t1` … with an error SD of 0.5 and a trend for `b`.

    `level` and `slope` are the SDs between people, one for all groups or one for each.
    """
    people, visits = sum(sizes), len(months)
    group = np.repeat(np.arange(len(sizes)), sizes)
    month = np.tile(np.array(months, float), (people, 1))
    exact = month + (month > 0) * rng.uniform(-1, 1, month.shape)
    age = rng.uniform(55, 85, people).round(1)
    each = {
        "participant": [f"P{number:05}" for number in range(people)],
        "group": np.array(list("abcdef"))[group],
        "sex": rng.permutation(np.resize(["F", "M"], people)),
        "education": rng.integers(6, 20, people),
        "depression": rng.integers(0, 30, people),
    }
    table = pd.DataFrame({name: np.repeat(values, visits) for name, values in each.items()})
    table["month"], table["month_exact"] = month.ravel(), exact.ravel()
    table["age"] = (age[:, None] + month / 12).ravel()
    ability = rng.normal(size=(2, people, 1))
    spread = np.array([np.broadcast_to(sd, len(sizes))[group] for sd in (level, slope)])[:, :, None]
    for test in range(tests):
        start, trend = spread * (0.6 * ability + 0.8 * rng.normal(size=ability.shape))
        trend -= 0.15 * (group == 1)[:, None]
        score = start + trend * month / 12 + 0.3 * (month > 0) - 0.03 * (age[:, None] - 70)
        table[f"t{test}"] = (100 + score + rng.normal(0, 0.5, month.shape)).ravel()
    return table[(table["month"] == 0) | (rng.random(len(table)) > missed)].reset_index(drop=True)


def plan_for(table, *methods, **keys):
    names = table.filter(regex=r"^t\d+$").columns
    tests = [Measure(name=name, domain=f"d{at // 2}") for at, name in enumerate(names)]
    return Plan(**{"methods": methods, "control": "a", "tests": tests} | keys)


def mmse_cohort(rng, people):
    """Two visits each, on all three versions, with APOE for a third and four medications."""
    version = rng.choice(list(VERSIONS), people).repeat(2)
    ability = rng.normal(size=(people, 1)).repeat(2, axis=0) + rng.normal(0, 1, (2 * people, 5))
    points = rng.binomial([VERSIONS[each] for each in version], 1 / (1 + np.exp(-0.5 - ability)))
    table = pd.DataFrame(points, columns=CATEGORIES).assign(version=version)
    table["participant"] = np.arange(people).repeat(2)
    table["month"] = np.column_stack([np.zeros(people, int), rng.integers(1, 60, people)]).ravel()
    table["apoe"] = rng.choice(["e2/e3", "e3/e3", "e3/e4", "e4/e4", *[""] * 8], people).repeat(2)
    for drug in range(4):
        table[f"drug{drug}"] = rng.binomial(1, 0.2, people).repeat(2)
    return table
