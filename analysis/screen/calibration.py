"""From a forest's votes to probabilities, and from those to a headline."""

from typing import Literal, Self, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat

from trailpen.analysis.screen.forest import Integers
from trailpen.analysis.trail.trace import Floats

Verdict = Literal["unlikely", "unclear", "likely"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
#: How many times the evidence must raise or lower the odds of impairment.
LEAST_RATIO = 3.0
_POWERS = np.geomspace(0.25, 4, 41)
_LEAST_VOTE = 0.01  # one tree in a hundred


class Calibration(BaseModel):
    """Temperature scaling about the training mix. It has one parameter, as small cohorts can fit no more."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    #: Each class's share of the training visits.
    mix: list[PositiveFloat]
    power: PositiveFloat

    @classmethod
    def fitted(cls, votes: Floats, classes: Integers) -> Self:
        """`votes` come from forests that had not seen these people. Targets are softened, as by Platt."""
        sizes = np.bincount(classes, minlength=votes.shape[1])
        mix = (sizes + 1) / (sizes + 1).sum()
        targets = (np.eye(len(mix))[classes] * sizes + 1) / (sizes[classes, None] + len(mix))
        candidates = (cls(mix=mix.tolist(), power=power) for power in _POWERS.tolist())
        return max(candidates, key=lambda candidate: (targets * np.log(candidate.apply(votes))).sum())

    def apply(self, votes: Floats) -> Floats:
        mix = np.array(self.mix)
        weights = mix * ((votes + _LEAST_VOTE * mix) / mix) ** self.power
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def verdicts(self, probabilities: Floats) -> Integers:
        """Places in VERDICTS. A cohort of mostly patients must not by itself make impairment likely."""
        odds = (1 - probabilities[:, 0]) / probabilities[:, 0]
        before = (1 - self.mix[0]) / self.mix[0]
        return np.select(
            [odds <= min(before / LEAST_RATIO, 1), odds >= max(before * LEAST_RATIO, 1)], [0, 2], 1
        )
