"""A visit's MMSE, its other scores, and what the statistics adjust for."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from trailpen.analysis.statistics.mmse.person import VERSIONS, mmse_profile
from trailpen.app.errors import InputError

MOST_SCORES = 200
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
_Five = tuple[float, float, float, float, float]


def _genotype(text: object) -> object:
    """From 34, 4/3, E3/E4 and the like."""
    if not isinstance(text, str):
        return text
    found = re.fullmatch(r"(?:apoe?)?\W*[eε]?([234])\W*[eε]?([234])", text.strip().lower())
    if not found:
        raise ValueError("write two alleles, as in e3/e4")
    return "e{}/e{}".format(*sorted(found.groups()))


class Assessment(BaseModel):
    """What was not entered is None, or empty."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    #: The study's own arm or group. Without one, the statistics use the diagnosis.
    group: _Name | None = None
    #: The planned visit, in months from baseline. Without one, the statistics go by the date.
    month: Annotated[float, Field(ge=0, le=1200)] | None = None
    depression: float | None = None
    apoe: Annotated[str | None, BeforeValidator(_genotype)] = None
    #: An empty list says that none is taken.
    medications: Annotated[tuple[_Name, ...], Field(max_length=MOST_SCORES)] | None = None
    #: In the order of CATEGORIES.
    mmse_points: _Five | None = None
    mmse_maxima: _Five = VERSIONS[30]
    #: For old records that have no category points.
    mmse_total: Annotated[float, Field(ge=0)] | None = None
    scores: dict[_Name, float] = Field(default={}, max_length=MOST_SCORES)

    def _checked(self) -> Self:
        if self.mmse_points:
            total = mmse_profile(self.mmse_points, self.mmse_maxima).total
            if self.mmse_total not in (None, total):
                raise InputError(
                    f"The MMSE points add up to {total:g}, not {self.mmse_total:g}. Correct either."
                )
        if (self.mmse_total or 0) > sum(self.mmse_maxima):
            raise InputError(
                f"The MMSE total is above {sum(self.mmse_maxima):g}. Correct it, or the version."
            )
        return self

    @property
    def mmse(self) -> float | None:
        return sum(self.mmse_points) if self.mmse_points else self.mmse_total

    def changed(self, **changes: Any) -> Assessment:
        """With the MMSE checked too, which reading a stored one need not repeat."""
        try:
            return Assessment.model_validate(self.model_dump() | changes)._checked()
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ").lower()
            raise InputError(f"{first['loc'][0]} cannot be {first['input']!r:.60}: {cause}.") from error

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
