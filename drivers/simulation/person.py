"""The traits of an invented participant.

One hidden severity drives them all. Its group means lie 1.1 and 2.6 SD from the controls', and each trait
adds its own scatter, so the groups overlap about as much as published Trail Making times do.
"""

import math
from dataclasses import dataclass

import numpy as np

#: Each profile's mean severity, in SD of the controls.
PROFILES = {"healthy": 0.0, "mci": 1.1, "ad": 2.6}


@dataclass(frozen=True)
class Person:
    severity: float
    age_years: int
    education_years: int
    sex: str
    search_s: float  # the usual pause before each stroke
    switch_cost: float  # how much longer the search takes among twins
    speed_mm_s: float
    curvature: float  # a stroke's usual bow, as a share of its length
    error_rate: float  # for each stroke; doubled among twins
    lift_rate: float
    pressure: float
    tremor_mm: float
    tremor_hz: float


def invent_person(profile: str, rng: np.random.Generator) -> Person:
    severity = PROFILES[profile] + rng.normal()

    def trait(usual: float, slope: float, scatter: float) -> float:
        return usual * math.exp(slope * severity + rng.normal(0, scatter))

    return Person(
        severity=severity,
        age_years=int(np.clip(rng.normal(69 + 1.5 * severity, 7), 50, 92)),
        education_years=int(np.clip(rng.normal(12 - 0.6 * severity, 3), 2, 20)),
        sex=str(rng.choice(["female", "male"])),
        search_s=trait(0.95, 0.26, 0.15),
        switch_cost=trait(3.0, 0.05, 0.15),
        speed_mm_s=trait(70, -0.1, 0.18),
        curvature=trait(0.035, 0.08, 0.25),
        error_rate=min(trait(0.008, 0.5, 0.4), 0.12),
        lift_rate=min(trait(0.05, 0.4, 0.6), 0.6),
        pressure=min(trait(0.55, -0.06, 0.2), 0.85),
        tremor_mm=min(trait(0.05, 0.2, 0.6), 0.7),
        tremor_hz=rng.uniform(4.5, 8.5),
    )
