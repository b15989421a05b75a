"""Recording one block for the participant P1, and reading it back."""

from tests.commands import start
from tests.traces import CASES
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.app.imports.pens import PenOptions, import_pen_files
from trailpen.app.recording.recorder import Recorder
from trailpen.app.study import blocks
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.settings import Settings
from trailpen.app.study.visits import add_visit, visits_of

SHEET = built_in_sheet("shape-A-practice")


def on_p1(command, study, *options):
    return command, "--study", study.access.folder, "--participant", "P1", *options


def record(study, source, *options, sheet=SHEET.name):
    return on_p1("record", study, "--sheet", sheet, "--source", source, *options)


def start_recording(study, source, *options):
    process = start(*record(study, source, *options))
    assert (line := process.stderr.readline()).startswith("Recording"), line
    return process


def recorder_of(study, pen):
    return Recorder(
        study, lambda: add_visit(study, save_participant(study, Participant("P1")).id), SHEET, pen
    )


def import_case(study, name, code="P1"):
    """One of the files in `CASES`, as a block of a classic study. Returns the visit."""
    if study.settings.test != "classic":
        study.change_settings(Settings.of("classic"))
    if not find_participant(study, code):
        save_participant(study, Participant(code, born="1950", education_years=12, research_consent=True))
    import_pen_files(study, [CASES / f"{name}.csv"], PenOptions(code, f"classic-{name[0]}", "2025-03-04"))
    return visits_of(study, find_participant(study, code).id)[0]


def stored(study):
    (visit,) = visits_of(study, find_participant(study, "P1").id)
    (block,) = blocks.blocks_of(study, visit.id)
    return block, blocks.load_samples(study, block.id)
