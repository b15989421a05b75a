"""How well held-out probabilities tell the groups apart, with 95% intervals.

The intervals count people and not visits, so repeated visits do not narrow them.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from trailpen.analysis.screen.forest import Integers
from trailpen.analysis.trail.trace import Floats

_Z = 1.959964
_SHARES = np.linspace(0, 1, 2001)
_BINS = 5
Interval = tuple[float, float]


class Task(NamedTuple):
    name: str
    #: The classes on each side, from the least impaired side to the most.
    sides: list[list[int]]

    def truth(self, classes: Integers) -> Integers:
        """Each visit's side, or -1."""
        return np.select([np.isin(classes, side) for side in self.sides], range(len(self.sides)), -1)


class Validation(BaseModel):
    task: str
    visits: int
    accuracy: float
    accuracy_interval: Interval
    auc: float
    auc_interval: Interval
    #: For two sides only. The second side is the one to be detected.
    sensitivity: float | None = None
    sensitivity_interval: Interval | None = None
    specificity: float | None = None
    specificity_interval: Interval | None = None
    #: The sensitivity at false-positive rates of 0, 0.02 … 1.
    roc: list[float] = []
    #: Of visits, by true side and then by predicted side.
    confusion: list[list[int]]


def tasks_of(labels: Sequence[str]) -> list[Task]:
    """Every pair. With more labels, also the last and the first against the rest, and all at once."""
    places = list(range(len(labels)))
    tasks = [Task(f"{labels[a]} v {labels[b]}", [[a], [b]]) for a, b in combinations(places, 2)]
    if len(labels) > 2:
        tasks.append(Task(f"{labels[-1]} v rest", [places[:-1], places[-1:]]))
        tasks.append(Task(" v ".join(labels), [[place] for place in places]))
    return tasks


def impairment_task(labels: Sequence[str]) -> Task:
    return Task(f"{labels[0]} v rest", [[0], list(range(1, len(labels)))])


def validate(task: Task, classes: Integers, people: NDArray[np.str_], probabilities: Floats) -> Validation:
    """From the probabilities of all classes."""
    truth = task.truth(classes)
    sides = np.column_stack([probabilities[:, side].sum(axis=1) for side in task.sides])
    return judge(task.name, truth[truth >= 0], people[truth >= 0], sides[truth >= 0])


def judge(name: str, truth: Integers, people: NDArray[np.str_], support: Floats) -> Validation:
    """From the support for each side. With more than two, the AUC is the mean over pairs (Hand and Till)."""
    from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

    sides = range(support.shape[1])
    support = (support + 1e-12) / (support + 1e-12).sum(axis=1, keepdims=True)
    confusion = confusion_matrix(truth, support.argmax(axis=1), labels=sides)
    counts = [len(set(people[truth == side].tolist())) for side in sides]
    accuracy = float(np.trace(confusion) / len(truth))
    auc = float(roc_auc_score(truth, support[:, 1] if len(sides) == 2 else support, multi_class="ovo"))
    found = Validation(
        task=name,
        visits=len(truth),
        accuracy=accuracy,
        accuracy_interval=share_interval(accuracy, len(set(people.tolist()))),
        auc=auc,
        auc_interval=auc_interval(auc, *sorted(counts)[:2]),
        confusion=confusion.tolist(),
    )
    if len(sides) == 2:
        found.specificity, found.sensitivity = rates = (np.diag(confusion) / confusion.sum(axis=1)).tolist()
        found.specificity_interval, found.sensitivity_interval = map(
            share_interval, rates, counts, strict=True
        )
        found.roc = np.interp(np.linspace(0, 1, 51), *roc_curve(truth, support[:, 1])[:2]).round(3).tolist()
    return found


def reliability(impaired: NDArray[np.bool_], predicted: Floats) -> list[tuple[float, float, int]]:
    """For each fifth of the scale that is used: the mean prediction, the true share and the visits."""
    bins = (predicted * _BINS).astype(int).clip(max=_BINS - 1)
    held = (bins == at for at in np.unique(bins))
    return [(float(predicted[rows].mean()), float(impaired[rows].mean()), int(rows.sum())) for rows in held]


def share_interval(share: float, count: int) -> Interval:
    """Wilson's."""
    return _score_interval(share, lambda true: true * (1 - true) / count)


def auc_interval(auc: float, first: int, second: int) -> Interval:
    """Newcombe's (2006, method 5), which keeps a width even at an AUC of 1."""
    others = (first + second) / 2 - 1
    return _score_interval(
        auc, lambda t: t * (1 - t) * (1 + others * ((1 - t) / (2 - t) + t / (1 + t))) / (first * second)
    )


def _score_interval(estimate: float, variance: Callable[[Floats], Floats]) -> Interval:
    """All true values from which the estimate would be no surprise."""
    possible = np.append(_SHARES[(estimate - _SHARES) ** 2 <= _Z**2 * variance(_SHARES)], estimate)
    return round(float(possible.min()), 4), round(float(possible.max()), 4)
