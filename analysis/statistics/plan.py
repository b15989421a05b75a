"""What to analyse, and how. A plan is saved as JSON, so that a run can be repeated."""

import json
from collections import Counter
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from trailpen.analysis.errors import AnalysisError

Method = Literal["norms", "trajectory", "hierarchical", "clustering", "mmse", "growth"]
Rule = Literal["gls", "correlation", "equal"]

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Month = Annotated[float, Field(ge=0, le=1500)]
_Points = Annotated[float, Field(gt=0, le=1000)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Roles(_Part):
    """The column that plays each part. None says that no column does."""

    participant: _Name | None = "participant"
    group: _Name | None = "group"
    #: The planned visit, in months from baseline.
    month: _Name | None = "month"
    age: _Name | None = "age"
    sex: _Name | None = "sex"
    #: Holds `training` or `validation`.
    set: _Name | None = "set"
    version: _Name | None = "version"
    apoe: _Name | None = "apoe"
    orientation: _Name | None = "orientation"
    registration: _Name | None = "registration"
    attention: _Name | None = "attention"
    recall: _Name | None = "recall"
    language: _Name | None = "language"


class Measure(_Part):
    """One test's column. `adjust` and `log` shape its Z-score; `domain` pools its model of change."""

    name: _Name
    #: 1 if higher is better, else -1.
    direction: Literal[1, -1] = 1
    adjust: Literal["linear", "loess"] = "linear"
    log: bool = False
    domain: _Name | None = None


class Outcome(_Part):
    """A column of the table or of the Z-scores, for the group-by-visit model."""

    name: _Name
    with_age: bool = False


class Plan(_Part):
    """A plan may be incomplete, as a suggestion can be: a run says what it still needs."""

    name: str = ""
    methods: tuple[Method, ...] = Field(min_length=1)
    roles: Roles = Roles()
    #: If given, rows of other groups, or of other visits, are left out of every method.
    groups: tuple[_Name, ...] = ()
    visits: tuple[_Month, ...] = ()
    control: _Name | None = None
    tests: tuple[Measure, ...] = ()
    seed: int = Field(default=0, ge=0)

    outcomes: tuple[Outcome, ...] = ()
    #: The group whose changes join the adjusted family of contrasts. None: all but the controls.
    focus: _Name | None = None
    change_point: _Month | None = None
    #: Outliers. The group-by-visit model is run with them and without.
    exclude: tuple[_Name, ...] = ()

    #: The column of months that the trend follows. None: the planned visit.
    time: _Name | None = None
    covariates: tuple[_Name, ...] = ()
    report_months: tuple[_Month, ...] = ()
    replicates: int = Field(default=1000, ge=0, le=10_000)
    weights: Rule = "gls"

    columns: tuple[_Name, ...] = ()
    clusters: int = Field(default=5, ge=2, le=50)
    keep: int = Field(default=3, ge=1)

    medications: tuple[_Name, ...] = ()
    #: One MMSE version for every row, or else a site's own five maxima.
    version: Literal[30, 51, 56] | None = None
    maxima: tuple[_Points, _Points, _Points, _Points, _Points] | None = None
    #: A transition ends at the last visit within these months of the first.
    follow_up: tuple[_Month, _Month] = (6, 48)

    @model_validator(mode="before")
    @classmethod
    def _without_data(cls, given: object) -> object:
        """The table is named by whoever runs the plan."""
        return {key: given[key] for key in given if key != "data"} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, names in {
            "tests": [test.name for test in self.tests],
            "outcomes": [outcome.name for outcome in self.outcomes],
            "covariates": self.covariates,
            "columns": self.columns,
            "medications": self.medications,
        }.items():
            if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
                raise ValueError(f"`{key}` names {twice[0]!r} twice")
        if self.version and self.maxima:
            raise ValueError("it gives both `version` and `maxima`, and only one can apply")
        if not 0 < self.follow_up[0] <= self.follow_up[1]:
            raise ValueError("`follow_up` must be the least and the most months, both above 0")
        return self

    def to_json(self) -> str:
        """Without the keys that have their default."""
        return self.model_dump_json(indent=1, exclude_defaults=True) + "\n"


def parse_plan(text: str) -> Plan:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise AnalysisError(f"The plan is not valid JSON ({error}). Correct it, or save it again.") from error
    if not isinstance(given, dict):
        raise AnalysisError('A plan is one JSON object, such as {"methods": ["mmse"]}. Give one plan alone.')
    try:
        return Plan.model_validate(given)
    except ValidationError as error:
        raise AnalysisError(f"The plan cannot be used: {_cause(error)}. Correct the plan.") from error


def _cause(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the spelling is the better clue.
    first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    place = ", ".join(f"entry {at + 1}" if isinstance(at, int) else f"`{at}`" for at in first["loc"])
    if first["type"] == "extra_forbidden":
        parts: dict[object, type[_Part]] = {"roles": Roles, "tests": Measure, "outcomes": Outcome}
        known = list(parts.get(first["loc"][0], Plan).model_fields)
        close = get_close_matches(str(first["loc"][-1]).lower(), known, 1)
        hint = f"perhaps `{close[0]}` is meant" if close else f"the keys are {', '.join(known)}"
        return f"{place} is not a known key ({hint})"
    if first["type"] == "missing":
        return f"{place} is missing"
    message = first["msg"].removeprefix("Value error, ").replace("tuple", "list").replace("Tuple", "The list")
    return f"{place} is {json.dumps(first['input'])[:60]} ({message})" if place else message
