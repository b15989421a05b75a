"""A study as the long table that the statistics take: a row for each person and planned visit."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from trailpen.analysis.screen.case import label_text
from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS
from trailpen.app.errors import InputError
from trailpen.app.operations.measuring import outcomes_of
from trailpen.app.operations.scores import counted
from trailpen.app.operations.screening import parts_to_review
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.consent import consenting_ids
from trailpen.app.study.measures import Outcome
from trailpen.app.study.participants import Participant, list_participants
from trailpen.app.study.study import Study
from trailpen.app.study.visits import DAYS_IN_MONTH, Visit, all_visits

if TYPE_CHECKING:
    import pandas as pd

#: A visit with no planned month takes the nearest of these, or later the nearest whole year.
USUAL_MONTHS = (0, 3, 6, 12, 18, 24)
MMSE_COLUMNS = {name: f"mmse_{name}" for name in CATEGORIES}


class StudyTable(NamedTuple):
    table: pd.DataFrame
    #: What was left out, for the reader.
    note: str
    #: The MMSE maxima, if all are the same and the site's own.
    maxima: tuple[float, ...] | None


def visit_scores(visit: Visit, outcomes: Iterable[Outcome]) -> dict[str, float | None]:
    """A visit's scores by their columns. The MMSE is out of 30, and a part that needs review has no time.

    A part that ran out of time counts as its limit, so that the slowest stay in.
    """
    assessment, parts = visit.assessment, {} if visit.limited_by else counted(outcomes)
    parts = {role: outcome for role, outcome in parts.items() if not outcome.needs_review}
    times = {f"trail_{r}_s": parts[r].completion_s or parts[r].limit_s for r in "ab" if r in parts}
    mmse = None if assessment.mmse is None else 30 * assessment.mmse / sum(assessment.mmse_maxima)
    known = {name: value for name, value in (times | {"mmse_total": mmse}).items() if value is not None}
    return {**assessment.scores, **known}


def study_table(study: Study, progress: Progress = quiet) -> StudyTable:
    """Of those who gave research consent, under their random codes. Rows are labelled by ID and date."""
    import pandas as pd

    from trailpen.analysis.table import key_of

    study.require("results")
    visits = all_visits(study)
    outcomes = outcomes_of(study, [visit.id for visit in visits], progress)
    by_person = defaultdict(list)
    for visit in visits:
        if study.is_demo or not any(outcome.simulated for outcome in outcomes[visit.id]):
            by_person[visit.participant_id].append(visit)
    medications = sorted({name for visit in visits for name in visit.assessment.medications or ()})
    rows: dict[str, dict[str, Any]] = {}
    left_out: Counter[str] = Counter()
    consenting = consenting_ids(study)
    for person in sorted(list_participants(study), key=lambda person: person.pseudonym):
        if person.id not in consenting:
            left_out["people without research consent"] += bool(by_person[person.id])
            continue
        months = set()
        for visit in by_person[person.id]:
            row = _row(person, visit, by_person[person.id], medications)
            left_out["times that need review"] += len(parts_to_review(outcomes[visit.id]))
            if row["month"] in months:
                left_out["later visits in the same planned month"] += 1
            elif scores := visit_scores(visit, outcomes[visit.id]):
                months.add(row["month"])
                own = {
                    f"{name} score" if key_of(name) in row else name: value for name, value in scores.items()
                }
                rows[f"{person.code}, month {row['month']:g}"] = row | own
    note = "".join(f" Left out ({why}): {count}." for why, count in (+left_out).items()).strip()
    if not rows:
        raise InputError(f"The study has no scores to analyse yet. Record or import some visits. {note}")
    maxima = {visit.assessment.mmse_maxima for visit in visits if visit.assessment.mmse_points}
    own_maxima = maxima.pop() if len(maxima) == 1 and not maxima & {*VERSIONS.values()} else None
    return StudyTable(
        pd.DataFrame.from_dict(rows, orient="index").dropna(axis=1, how="all"), note, own_maxima
    )


def _row(person: Participant, visit: Visit, visits: list[Visit], medications: list[str]) -> dict[str, Any]:
    """A person's group is the first that was entered for them, or else their first diagnosis."""
    entered, first = visit.assessment, visits[0]
    exact = (first.assessment.month or 0) + (visit.day - first.day).days / DAYS_IN_MONTH
    nearest = min((*USUAL_MONTHS, 12 * round(exact / 12)), key=lambda month: abs(month - exact))
    groups = [
        *(other.assessment.group for other in visits),
        *(label_text(other.diagnosis or "") for other in visits),
    ]
    taken = entered.medications
    return {
        "participant": person.pseudonym,
        "group": next(filter(None, groups), None),
        "month": nearest if entered.month is None else entered.month,
        "month_exact": round(exact, 2),
        "age": person.age_years(visit.day),
        "sex": {"female": "F", "male": "M"}.get(person.sex),
        "education": person.education_years,
        "depression": entered.depression,
        "apoe": entered.apoe,
        "version": next(
            (n for n, most in VERSIONS.items() if entered.mmse_points and most == entered.mmse_maxima), None
        ),
        **dict(zip(MMSE_COLUMNS.values(), entered.mmse_points or [None] * len(CATEGORIES), strict=True)),
        **{f"takes {name}": None if taken is None else int(name in taken) for name in medications},
    }
