"""Commands that use a pen."""

import math
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from trailpen.app.cli.terminal import ParticipantOption, StudyOption, open_study, positive, print_json, tell
from trailpen.drivers.errors import DeviceError

if TYPE_CHECKING:
    from trailpen.app.recording.recorder import Recorder

SourceOption = Annotated[str, typer.Option("--source", help="hid:PATH, replay:FILE or simulate:PROFILE.")]


def devices() -> None:
    """List pen sources, and why any cannot be used."""
    from trailpen.drivers.hid.discovery import find_tablets
    from trailpen.drivers.simulation.person import PROFILES

    tablets = find_tablets()
    for tablet in tablets:
        print(
            f"hid:{tablet.path}",
            tablet.name,
            f"not usable: {tablet.problem}" if tablet.problem else "ready",
            sep="\t",
        )
    for profile in PROFILES:
        print(f"simulate:{profile}", "Simulated participant", "ready", sep="\t")
    print("replay:FILE", "A trace file or a .hid recording", "ready", sep="\t")
    if not tablets:
        tell("No pen tablet was found. Plug one in by USB, and run this again.")


def align(folder: StudyOption, source: SourceOption) -> None:
    """Align a tablet by tapping a built-in sheet's four marks."""
    from trailpen.analysis.trail.sheet import SHAPE_TRAIL, built_in_sheet, mark_name
    from trailpen.app.recording.aligner import Aligner
    from trailpen.app.recording.pens import open_pen

    sheet = built_in_sheet(SHAPE_TRAIL[0])
    with open_study(folder) as study:
        aligner, asked = Aligner(study, open_pen(study, source, sheet), sheet), 0
        with closing(aligner.pen.source):
            while not aligner.poll(0.05):
                if asked <= aligner.taps:
                    tell(f"Tap the centre of cross {mark_name(aligner.taps)}.")
                    asked = aligner.taps + 1
    print_json({"aligned": aligner.pen.source.device.name})


def record(
    folder: StudyOption,
    code: ParticipantOption,
    sheet_name: Annotated[str, typer.Option("--sheet", help="A built-in sheet's name, or a sheet file.")],
    source: SourceOption,
    seconds: Annotated[float | None, typer.Option(callback=positive, help="Stop after this long.")] = None,
    consent: Annotated[
        bool, typer.Option("--consent", help="The participant gave research consent.")
    ] = False,
    new_visit: Annotated[bool, typer.Option("--new-visit", help="Do not add to today's visit.")] = False,
    speed: Annotated[
        float, typer.Option(callback=positive, help="The pace of a replay or simulation.")
    ] = 1.0,
    seed: Annotated[int | None, typer.Option(min=0, help="For a simulation. Default: from the ID.")] = None,
) -> None:
    """Record one block without a window. Ctrl+C stops it."""
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.operations.scores import score_block
    from trailpen.app.recording.pens import open_pen, seed_of
    from trailpen.app.recording.recorder import Recorder
    from trailpen.app.study.blocks import get_block
    from trailpen.app.study.participants import Participant, find_participant, save_participant
    from trailpen.app.study.visits import Visit, add_visit, visits_of

    def find_visit() -> Visit:
        participant = find_participant(study, code) or Participant(code)
        participant = save_participant(
            study, replace(participant, research_consent=True) if consent else participant
        )
        today = [visit for visit in visits_of(study, participant.id) if visit.is_today]
        return today[-1] if today and not new_visit else add_visit(study, participant.id)

    sheet = find_sheet(sheet_name)
    with open_study(folder) as study:
        pen = open_pen(study, source, sheet, seed_of(code) if seed is None else seed, lambda: speed)
        recorder = Recorder(study, find_visit, sheet, pen, limit_s=seconds or math.inf)
        try:
            tell(f"Recording {sheet.name} from {pen.source.device.name}.")
            if pen.setup.alignment is None:
                tell("This tablet is not aligned, so the block is stored unscored. See `trailpen align`.")
            _wait_for(recorder)
        except KeyboardInterrupt:
            recorder.stop()
            _wait_for(recorder)
        print_json({"participant": code} | score_block(study, get_block(study, recorder.block_id)).summary())
    if recorder.fault:
        raise DeviceError(recorder.fault)


def _wait_for(recorder: "Recorder") -> None:
    told = None
    while not recorder.wait(0.2):
        recorder.take_ink()
        if (fault := recorder.write_fault) and fault != told:
            tell(told := fault)
