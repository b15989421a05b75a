"""A real study of any size, built quickly from copies of a few simulated visits."""

from datetime import UTC, datetime, timedelta

from tests.commands import PASSPHRASE, USER
from trailpen.analysis.statistics.mmse.person import VERSIONS
from trailpen.analysis.trail.catalogue import built_in_sheets
from trailpen.app.operations.measuring import outcomes_of
from trailpen.app.recording.pens import ON_PAGE, simulated_person, simulated_recording
from trailpen.app.recording.tracing import timing_of_samples
from trailpen.app.study import blocks
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.database import new_id
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.visits import add_visit, set_assessment, set_diagnosis
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.virtual_tablet import PAPER_TABLET

PROFILES = ("healthy", "mci", "ad")
#: So many visits of each profile are drawn. The rest are copies.
DRAWN = 20
START = datetime(2020, 1, 6, 9, tzinfo=UTC)


def big_study(folder, visits, rng, samples=True):
    """Two visits a person, each with four measured blocks.

    Without `samples` the copies have no pen data, which saves gigabytes where only their measures are read.
    """
    access, _ = create_study(folder, USER, PASSPHRASE)
    copied = ["outcomes", "measures", *["chunks"] * samples]
    with Study(access) as study, study.db.transaction():
        drawn = {profile: [] for profile in PROFILES}
        for number in range(visits):
            who, is_retest = divmod(number, 2)
            profile = PROFILES[who % len(PROFILES)]
            if not is_retest:
                person = save_participant(study, _participant(who, rng))
            visit = add_visit(study, person.id, (START + timedelta(who % 1000 + 365 * is_retest)).isoformat())
            set_diagnosis(study, visit.id, profile)
            set_assessment(study, visit.id, _assessment(profile, 12 * is_retest, rng))
            if len(drawn[profile]) < DRAWN:
                drawn[profile].append(draw_visit(study, visit.id, profile, int(rng.integers(2**31))))
                outcomes_of(study, [visit.id])
                continue
            for old in drawn[profile][rng.integers(DRAWN)]:
                ids = {"id": (new := new_id()), "block_id": new, "visit_id": visit.id}
                _copy(study, "blocks", "id", old, ids | {"started_at": visit.started_at})
                for table in copied:
                    _copy(study, table, "block_id", old, ids)
    return access


def _participant(number, rng):
    born, sex = f"{rng.integers(1935, 1960)}-03-27", ("female", "male")[rng.integers(2)]
    return Participant(
        f"B-{number:05}", f"Person {number}", born, sex, int(rng.integers(6, 19)), "right", True
    )


def _assessment(profile, month, rng):
    severity = PROFILES.index(profile)
    return Assessment().changed(
        month=month,
        depression=int(rng.poisson(8)),
        apoe=("e3/e3", "e3/e4", "e4/e4")[rng.binomial(2, 0.15 + 0.1 * severity)],
        medications=["donepezil"] * (rng.random() < 0.1 + 0.2 * severity),
        mmse_points=rng.binomial(VERSIONS[30], 0.95 - 0.15 * severity).tolist(),
        scores={name: round(rng.normal(25 - 3 * severity, 3)) for name in ("word_list", "naming", "fluency")},
    )


def draw_visit(study, visit_id, profile, seed):
    decoder, person, ids = HidDecoder(PAPER_TABLET.identity), simulated_person(profile, seed), []
    setup = blocks.Setup("replay", decoder.device, ON_PAGE)
    for sheet in built_in_sheets("shape"):
        _, samples = decoder.decode(simulated_recording(person, sheet, seed).reports)
        ids.append(block_id := blocks.add_block(study, visit_id, sheet, setup, awaits_signal=False))
        blocks.append_samples(study, block_id, samples)
        blocks.end_block(study, block_id, "completed", float(samples["time_s"][-1]))
        blocks.set_timing(study, block_id, timing_of_samples(samples, setup))
    return ids


def _copy(study, table, key, old, changes):
    for row in map(dict, study.db.run(f"SELECT * FROM {table} WHERE {key} = ?", old)):
        study.db.put(table, {name: changes.get(name, value) for name, value in row.items()})
