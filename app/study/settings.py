"""How a study gives its test."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from trailpen.analysis.norms.catalogue import USUAL_NORMS, norms_for
from trailpen.analysis.trail.catalogue import TESTS
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.typed_times import LONGEST_S
from trailpen.app.errors import InputError

PAPERS_MM = {"A4": (210.0, 297.0), "Letter": (215.9, 279.4)}
LIMITS_S = (10, LONGEST_S)


@dataclass(frozen=True)
class Settings:
    test: str
    norm: str
    limit_a_s: float | None
    limit_b_s: float | None
    #: Whether retests take the next form. Equal length is not equal difficulty, so by default they do not.
    rotate_forms: bool = False
    paper: str = "A4"
    sound: bool = False

    def __post_init__(self) -> None:
        for what, value, choices in (("test", self.test, TESTS), ("paper", self.paper, PAPERS_MM)):
            if value not in choices:
                raise InputError(f"No {what} is named {value!r}. Choose one of: {', '.join(choices)}.")
        if self.norm not in (norms := norms_for(self.test)):
            raise InputError(
                f"The {self.test} test has no norm {self.norm!r}. Choose one of: {', '.join(norms)}."
            )
        least_s, most_s = LIMITS_S
        if not all(
            limit_s is None or least_s <= limit_s <= most_s for limit_s in (self.limit_a_s, self.limit_b_s)
        ):
            raise InputError(f"A time limit must be {least_s} to {most_s} seconds, or none.")

    @classmethod
    def of(cls, test: str, norm: str | None = None) -> Self:
        """With the test's usual limits, and its usual norm unless one is given."""
        limits_s = (150, 300) if test == "classic" else (None, None)
        return cls(test, norm or USUAL_NORMS.get(test, ""), *limits_s)

    def limit_s(self, sheet: Sheet) -> float | None:
        """Practice has none."""
        return {"a": self.limit_a_s, "b": self.limit_b_s}.get(sheet.role) if sheet.test == self.test else None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))
