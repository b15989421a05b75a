"""The demo's past years: simulated people who were timed by stopwatch, with the MMSE and other tests."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from trailpen.analysis.statistics.mmse.person import VERSIONS
from trailpen.analysis.trail.catalogue import built_in_sheets
from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.sheet import Shapes
from trailpen.app.recording.pens import seed_of, simulated_person
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.blocks import add_typed_block
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import add_visit, set_assessment, set_diagnosis
from trailpen.drivers.simulation.drawing import usual_time_s
from trailpen.drivers.simulation.person import PROFILES

ARCHIVE_SIZE = 140
_MONTHS = (0, 3, 12, 24)
_PROFILES = ("healthy", "mci", "healthy", "ad")
#: Each test's mean and SD in controls.
_TESTS = {"word_list": (22, 4), "delayed_recall": (8, 2), "naming": (26, 2), "fluency": (20, 4)}
#: The severity at which each MMSE category loses half its points.
_HALVED_AT = np.array([4.5, 7, 3.6, 2.2, 6])


def add_simulated(study: Study, code: str, profile: str) -> Participant:
    person = simulated_person(profile, seed_of(code))
    born = str(datetime.now().astimezone().year - person.age_years)
    participant = Participant(code, "", born, person.sex, person.education_years, research_consent=True)
    return save_participant(study, participant)


def add_archive(study: Study, people: int) -> None:
    with study.db.transaction():
        for number in range(people):
            code, profile = f"OLD-{number + 1:03}", _PROFILES[number % len(_PROFILES)]
            if not find_participant(study, code):
                months = _MONTHS[: 3 if number % 7 == 6 else None]  # some miss their last visit
                add_past_visits(study, add_simulated(study, code, profile), profile, months, 760 + 3 * number)


def add_past_visits(
    study: Study, participant: Participant, profile: str, months: Sequence[int], days_ago: int
) -> None:
    """Controls gain from practice, and the others also decline."""
    seed = seed_of(participant.code)
    person, rng = simulated_person(profile, seed), np.random.default_rng([seed, 1])
    start = datetime.now().astimezone() - timedelta(days_ago)
    decline, talents = 0.15 * PROFILES[profile] + rng.normal(0, 0.1), rng.normal(0, 0.5, len(_TESTS) + 5)
    apoe = "/".join(rng.choice(["e3", "e4"], 2, p=[0.85, 0.15] if profile == "healthy" else [0.65, 0.35]))
    medications = [name for name in ("donepezil", "memantine") if rng.random() < 0.2 * PROFILES[profile]]
    for month in months:
        day = start + timedelta(30.44 * month + rng.integers(-7, 8) * bool(month))
        visit = add_visit(study, participant.id, day.isoformat(timespec="seconds"))
        change = decline * month / 12 - 0.15 * bool(month)
        set_diagnosis(study, visit.id, profile)
        for sheet in built_in_sheets("shape")[1::2]:
            usual_s = usual_time_s(person, Shapes(sheet.route).centres_mm, bool(sheet.distractors))
            time_s = round(usual_s * rng.lognormal(0.2 * change, 0.1), 1)
            errors = int(rng.poisson(24 * person.error_rate * (1 + bool(sheet.distractors))))
            add_typed_block(
                study, visit.id, sheet, Counts(time_s, len(sheet.route), errors, None, None), None
            )
        severity = person.severity + change + talents + rng.normal(0, 0.35, len(talents))
        scores = {
            n: max(round(m - 0.7 * sd * s), 0)
            for (n, (m, sd)), s in zip(_TESTS.items(), severity, strict=False)
        }
        points = rng.binomial(VERSIONS[30], 1 / (1 + np.exp(1.3 * (severity[-5:] - _HALVED_AT))))
        assessment = Assessment().changed(
            month=month,
            depression=int(rng.poisson(8 + PROFILES[profile])),
            apoe=apoe,
            medications=medications,
            mmse_points=points.tolist(),
            scores=scores,
        )
        set_assessment(study, visit.id, assessment)
