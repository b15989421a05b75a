"""Labelled visits, ready to learn from. Folds are split by person, and each chooses its own templates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.case import CONTROLS, LABELS, Case, label_text
from trailpen.analysis.screen.forest import Integers
from trailpen.analysis.screen.scope import Scope, scopes_for
from trailpen.analysis.trail.definitions import ALL_FEATURES
from trailpen.analysis.trail.template import Medoids, Recipe
from trailpen.analysis.trail.trace import Floats
from trailpen.analysis.trail.typed_times import LONGEST_S

FOLDS = 5
LEAST_PEOPLE = 10
#: The distances between controls grow with the square of their number, so beyond this a share stands for all.
MOST_CANDIDATES = 100
SEED = 0


class Example(NamedTuple):
    person: str
    label: str
    case: Case


class Design(NamedTuple):
    """A row for every visit of the cohort, made with what some of them alone have taught."""

    names: list[str]
    table: Floats
    #: By role.
    templates: dict[str, Floats]

    def with_unfinished_as(self, value: float) -> Floats:
        """The table, with this for each time and contrast that stands for an unfinished part."""
        times = [name in ALL_FEATURES and ALL_FEATURES[name].family == "time" for name in self.names]
        return np.where((self.table > LONGEST_S) & times, value, self.table)


@dataclass
class Cohort:
    """Each person's visits are in order of time."""

    #: The controls come first, if it is known which they are.
    labels: list[str]
    has_controls: bool
    #: For each visit, its label's place and its person.
    classes: Integers
    people: NDArray[np.str_]
    columns: dict[str, Floats]
    #: The visits in each scope, from the most informed scope to the least.
    scopes: list[tuple[Scope, Integers]]
    recipe: Recipe = "stable"
    #: Empty for a table.
    cases: Sequence[Case] = ()
    _medoids: dict[str, tuple[Integers, Medoids]] = field(default_factory=dict)
    _distances: dict[tuple[str, int], dict[str, Floats]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """It keeps the scopes that have enough people."""
        widest = self.count(self.scopes[-1][1] if self.scopes else np.empty(0, int))
        self.scopes = [pair for pair in self.scopes if min(self.count(pair[1]).values()) >= LEAST_PEOPLE]
        if len(self.labels) < 2 or not self.scopes:
            found = ", ".join(f"{label_text(label)} {count}" for label, count in widest.items())
            short = sum(
                max(LEAST_PEOPLE - count, 0) for count in [*widest.values(), 0][: max(len(widest), 2)]
            )
            raise AnalysisError(
                f"Too few people to train on ({found}). A model needs {LEAST_PEOPLE} in each of at least two "
                f"groups, and in every group that it learns. Add {short} more with their diagnoses, or leave "
                "a small group out."
            )
        self.folds = self._deal_folds()

    def count(self, rows: Integers) -> dict[str, int]:
        """Of people. Someone whose diagnosis changed counts under each."""
        people, classes = self.people[rows], self.classes[rows]
        return {label: len(set(people[classes == at].tolist())) for at, label in enumerate(self.labels)}

    def first_visits(self, rows: Integers) -> Integers:
        return np.sort(rows[np.unique(self.people[rows], return_index=True)[1]])

    def design(self, scope: Scope, seen: Integers) -> Design:
        """The templates come from the controls among `seen`, and features that they all lack are left out."""
        columns, templates = dict(self.columns), {}
        for role in scope.sheets:
            controls, medoids = self._controls(scope, role)
            if len(places := np.flatnonzero(np.isin(controls, seen))):
                row = int(controls[medoids.among(places)])
                figure = self.cases[row].parts[role].features.figure
                assert figure
                templates[role] = figure.template_mm
                if (role, row) not in self._distances:
                    rows = [c.template_values({role: figure.template_mm}, self.recipe) for c in self.cases]
                    self._distances[role, row] = _columns(rows)
                columns |= self._distances[role, row]
        names = [n for n, values in columns.items() if scope.allows(n) and not np.isnan(values[seen]).all()]
        if not names:
            raise AnalysisError(
                "Too few people have any of the values to learn from. Fill in the empty cells."
            )
        return Design(names, np.column_stack([columns[name] for name in names]), templates)

    def _controls(self, scope: Scope, role: str) -> tuple[Integers, Medoids]:
        if role not in self._medoids:
            figures = {
                row: figure
                for row in np.flatnonzero(self.classes == 0).tolist()
                if not scope.why_not(case := self.cases[row]) and (figure := case.parts[role].features.figure)
            }
            figures = dict([*figures.items()][:: math.ceil(len(figures) / MOST_CANDIDATES) or 1])
            self._medoids[role] = np.array([*figures], int), Medoids([*figures.values()], self.recipe)
        return self._medoids[role]

    def _deal_folds(self) -> Integers:
        """People are dealt round like cards, group by group, to spread each scope and label evenly."""
        _, first, person = np.unique(self.people, return_index=True, return_inverse=True)
        worst, scopes = np.zeros(len(first), int), np.zeros(len(first), int)
        np.maximum.at(worst, person, self.classes)
        for _, rows in self.scopes:
            scopes[np.unique(person[rows])] += 1
        shuffled = np.random.default_rng(SEED).permutation(len(first))[first.argsort().argsort()]
        return np.asarray(np.lexsort((shuffled, scopes, worst)).argsort()[person] % FOLDS)


def cohort_of(examples: Sequence[Example], recipe: Recipe = "stable") -> Cohort:
    cases = [example.case for example in examples]
    labels = [name for name in LABELS if name == CONTROLS or any(e.label == name for e in examples)]
    return Cohort(
        labels,
        True,
        np.array([labels.index(example.label) for example in examples], int),
        np.array([example.person for example in examples], str),
        _columns([case.values for case in cases]),
        [(scope, np.flatnonzero([not scope.why_not(case) for case in cases])) for scope in scopes_for(cases)],
        recipe,
        cases,
    )


def _columns(rows: Sequence[dict[str, float]]) -> dict[str, Floats]:
    held = set().union(*rows)
    return {n: np.array([row.get(n, np.nan) for row in rows], float) for n in ALL_FEATURES if n in held}
