"""A visit's times against the study's norm, and against the person's earlier visits."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from trailpen.analysis.norms.catalogue import NORMS
from trailpen.analysis.norms.published import published_standing
from trailpen.analysis.norms.site import Change, reliable_change, site_standing
from trailpen.analysis.norms.standing import NoNorm, Person, Standing
from trailpen.analysis.screen.case import CONTROLS
from trailpen.app.operations.measuring import outcomes_of, person_at
from trailpen.app.operations.scores import counted
from trailpen.app.progress import Progress
from trailpen.app.study.measures import Outcome
from trailpen.app.study.participants import Participant, list_participants
from trailpen.app.study.sheets import own_sheets
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, all_visits, visits_of


class Timed(NamedTuple):
    visit: Visit
    #: The attempt that counts at one part.
    outcome: Outcome


@dataclass(frozen=True)
class Comparison:
    """Each dictionary is by role, for parts A and B."""

    norm: str
    #: The norm was gathered on other sheets than these.
    approximate: bool
    standings: dict[str, Standing]
    why_no_norm: str | None
    #: Up to this visit, without those that a condition limited or whose time is in doubt.
    history: dict[str, list[Timed]]
    #: Since the visit before, where enough controls were retested on the same two sheets.
    changes: dict[str, Change]
    #: False if norms are withheld from this visit, or from this reader.
    is_judged: bool
    #: The latest earlier visit that has one.
    last_mmse: Visit | None


def compare(
    study: Study, participant: Participant, visit: Visit, withheld: bool, progress: Progress
) -> Comparison:
    visits = visits_of(study, participant.id)
    earlier = visits[: [other.id for other in visits].index(visit.id) + 1]
    own_times = _times(study, earlier, progress, lambda outcome: not outcome.time_in_doubt)
    history = {role: found[participant.id] for role, found in own_times.items()}
    history = {role: times for role, times in history.items() if times}
    today = {
        role: t[-1].outcome for role, t in history.items() if t[-1].visit.id == visit.id and not withheld
    }
    norm, person = study.settings.norm, person_at(participant, visit)
    controls = _Controls(study, participant, progress)
    standings, changes, why_no_norm = {}, {}, None
    for role, outcome in today.items():
        if change := len(history[role]) > 1 and controls.change(history[role][-2].outcome, outcome):
            changes[role] = change
        if time_s := outcome.completion_s or outcome.limit_s:
            finished = outcome.completion_s is not None
            try:
                if norm == "site":
                    standings[role] = site_standing(controls.first_times(outcome), person, time_s, finished)
                else:
                    standings[role] = published_standing(norm, role, person, time_s, finished)
            except NoNorm as error:
                why_no_norm = str(error)
    last_mmse = next((other for other in reversed(earlier[:-1]) if other.assessment.mmse is not None), None)
    own = {sheet.fingerprint for sheet in own_sheets(study).values()}
    approximate = norm != "site" and any(outcome.sheet not in own for outcome in today.values())
    return Comparison(
        NORMS[norm].title, approximate, standings, why_no_norm, history, changes, not withheld, last_mmse
    )


@dataclass
class _Controls:
    """Everyone else's visits with the diagnosis healthy. They are read only if needed."""

    study: Study
    patient: Participant
    progress: Progress

    def first_times(self, outcome: Outcome) -> list[tuple[Person, float]]:
        """Retests are faster, so each control gives their first time on the sheet."""
        firsts = [
            next((timed for timed in times if timed.outcome.sheet == outcome.sheet), None)
            for times in self._times[outcome.role].values()
        ]
        return [
            (
                person_at(self._people[timed.visit.participant_id], timed.visit),
                timed.outcome.completion_s or math.inf,
            )
            for timed in firsts
            if timed
        ]

    def change(self, before: Outcome, now: Outcome) -> Change | None:
        if not (before.completion_s and now.completion_s):
            return None
        retests_s = []
        for times in self._times[now.role].values():
            pairs = [
                (first.outcome.completion_s, later.outcome.completion_s)
                for first, later in pairwise(times)
                if (first.outcome.sheet, later.outcome.sheet) == (before.sheet, now.sheet)
                and first.outcome.completion_s
                and later.outcome.completion_s
            ]
            retests_s += pairs[:1]
        return reliable_change(retests_s, before.completion_s, now.completion_s)

    @cached_property
    def _people(self) -> dict[str, Participant]:
        return {person.id: person for person in list_participants(self.study)}

    @cached_property
    def _times(self) -> dict[str, dict[str, list[Timed]]]:
        visits = [v for v in all_visits(self.study, CONTROLS) if v.participant_id != self.patient.id]
        return _times(self.study, visits, self.progress, self._may_count)

    def _may_count(self, outcome: Outcome) -> bool:
        return not outcome.needs_review and (self.study.is_demo or not outcome.simulated)


def _times(
    study: Study, visits: Sequence[Visit], progress: Progress, is_wanted: Callable[[Outcome], bool]
) -> dict[str, dict[str, list[Timed]]]:
    """By role and then by participant, in the order of the visits."""
    visits = [visit for visit in visits if not visit.limited_by]
    outcomes = outcomes_of(study, [visit.id for visit in visits], progress)
    found: dict[str, dict[str, list[Timed]]] = {role: defaultdict(list) for role in "ab"}
    for visit in visits:
        for role, outcome in counted(outcomes[visit.id]).items():
            if role in found and is_wanted(outcome):
                found[role][visit.participant_id].append(Timed(visit, outcome))
    return found
