"""The norms on offer. Each belongs to one test, or to the site that gathered it."""

from typing import NamedTuple

LEAST_CONTROLS = 50


class Norm(NamedTuple):
    title: str
    #: None if it suits any.
    test: str | None


NORMS = {
    "site": Norm("This site's own controls", None),
    "tombaugh": Norm("Tombaugh 2004 (Canada)", "classic"),
    "nacc": Norm("NACC UDS-3, 2018 (USA)", "classic"),
    "stt": Norm("Shape Trail cut-offs by age (unverified)", "shape"),
}
USUAL_NORMS = {"shape": "site", "classic": "tombaugh"}


def norms_for(test: str) -> dict[str, str]:
    return {name: norm.title for name, norm in NORMS.items() if norm.test in (None, test)}


def norm_advice(name: str) -> str:
    if name == "site":
        return f"No norm applies until {LEAST_CONTROLS} people diagnosed healthy have taken the test here."
    return f"{NORMS[name].title} was gathered on other sheets, so on Trailpen's own it is approximate."
