"""Published norms, whose figures and sources are in `resources/norms`."""

import json
import math
from functools import cache
from importlib.resources import files
from statistics import NormalDist
from typing import Any

from trailpen.analysis.norms.standing import (
    PERCENTILES,
    NoNorm,
    Person,
    Standing,
    check_range,
    standing_among,
)


def published_standing(norm: str, role: str, person: Person, time_s: float, finished: bool) -> Standing:
    figures = _row(norm, person)[role]
    if norm == "tombaugh":
        return standing_among(dict(zip(range(10, 100, 10), figures, strict=True)), time_s, finished)
    if norm == "nacc":
        if math.isnan(person.female):
            raise NoNorm("The norm needs this person's sex, as female or male. Enter it under Participants.")
        intercept, female, age, education, error_s = figures
        usual_s = (
            intercept + female * person.female + age * person.age_years + education * person.education_years
        )
        times_s = {share: NormalDist(usual_s, error_s).inv_cdf(1 - share / 100) for share in PERCENTILES}
        return standing_among(times_s, time_s, finished)
    side = "at or above" if time_s >= figures[0] else "under" if finished else "perhaps past"
    return Standing(f"{side} the cut-off of {figures[0]} s")


def _row(norm: str, person: Person) -> Any:
    rows = _rows(norm)
    check_range("age", person.age_years, rows[0]["ages"][0], rows[-1]["ages"][1])
    rows = [row for row in rows if row["ages"][0] <= int(person.age_years) <= row["ages"][1]]
    if rows[0]["education"] == [0, 30]:
        return rows[0]
    check_range("education", person.education_years, rows[0]["education"][0], rows[-1]["education"][1])
    return next(row for row in rows if person.education_years <= row["education"][1])


@cache
def _rows(norm: str) -> Any:
    return json.loads(files("trailpen.resources").joinpath(f"norms/{norm}.json").read_bytes())["rows"]
