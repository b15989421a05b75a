"""The demo study: a simulated cohort, a model trained on it, and a new participant to watch."""

from pathlib import Path

import platformdirs

from trailpen.analysis.trail.catalogue import built_in_sheets
from trailpen.analysis.trail.definitions import FEATURE_VERSION
from trailpen.app.errors import InputError
from trailpen.app.operations.demo_archive import ARCHIVE_SIZE, add_archive, add_past_visits, add_simulated
from trailpen.app.operations.training import train_study
from trailpen.app.progress import Progress, part_of, quiet
from trailpen.app.recording.pens import ON_PAGE, seed_of, simulated_person, simulated_recording
from trailpen.app.recording.tracing import timing_of_samples
from trailpen.app.study import blocks
from trailpen.app.study.models import model_cards
from trailpen.app.study.participants import Participant, find_participant
from trailpen.app.study.study import (
    DEMO_PASSPHRASE,
    DEMO_USER,
    Access,
    Study,
    create_study,
    is_demo_study,
    is_free,
    sign_in,
)
from trailpen.app.study.visits import add_visit, set_diagnosis
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.virtual_tablet import PAPER_TABLET
from trailpen.drivers.simulation.person import PROFILES

COHORT_SIZE = 45
_SIMULATING_SHARE = 0.25
_NEWCOMER_DAYS = 730


def default_demo_folder() -> Path:
    return platformdirs.user_data_path("trailpen", appauthor=False) / "demo"


def build_demo(
    folder: Path, progress: Progress = quiet, people: int = COHORT_SIZE, archived: int = ARCHIVE_SIZE
) -> Access:
    """Does only what is left to do, so a second run is quick and a cancelled one carries on."""
    progress("Opening the demo study", 0)
    if is_free(folder):
        access, _ = create_study(folder, DEMO_USER, DEMO_PASSPHRASE, demo=True)
    elif is_demo_study(folder):
        access = sign_in(folder, DEMO_USER, DEMO_PASSPHRASE)
    else:
        raise InputError(f"{folder} is a real study, which the demo must not touch. Choose a new folder.")
    with Study(access) as study:
        if not any(card.feature_version == FEATURE_VERSION for card in model_cards(study)):
            for number in range(people):
                progress("Simulating participants", _SIMULATING_SHARE * number / people)
                _add_to_cohort(study, f"SIM-{number + 1:03}", list(PROFILES)[(number + 2) % len(PROFILES)])
            add_archive(study, archived)
            train_study(study, progress=part_of(progress, _SIMULATING_SHARE, 1))
    return access


def add_newcomer(study: Study, profile: str) -> Participant:
    """A simulated participant whom the model has never seen, and who was tested twice before."""
    number = 1
    while find_participant(study, code := f"NEW-{number:03}"):
        number += 1
    participant = add_simulated(study, code, profile)
    add_past_visits(study, participant, profile, (0, 12), _NEWCOMER_DAYS)
    return participant


def _add_to_cohort(study: Study, code: str, profile: str) -> None:
    if find_participant(study, code):
        return
    decoder = HidDecoder(PAPER_TABLET.identity)
    setup = blocks.Setup("simulate", decoder.device, ON_PAGE)
    person = simulated_person(profile, seed_of(code))
    with study.db.transaction():
        visit = add_visit(study, add_simulated(study, code, profile).id)
        set_diagnosis(study, visit.id, profile)
        for sheet in built_in_sheets("shape"):
            _, samples = decoder.decode(simulated_recording(person, sheet, seed_of(code)).reports)
            block_id = blocks.add_block(study, visit.id, sheet, setup, awaits_signal=False)
            blocks.append_samples(study, block_id, samples)
            blocks.end_block(study, block_id, "completed", float(samples["time_s"][-1]))
            blocks.set_timing(study, block_id, timing_of_samples(samples, setup))
