"""The command that records a block."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from trailpen.app.cli import files
from trailpen.app.cli.clock import TodayOption, settle_clock
from trailpen.app.cli.terminal import (
    ParticipantOption,
    SheetOption,
    SourceOption,
    StudyOption,
    open_study,
    positive,
    print_json,
    tell,
)
from trailpen.app.files.pen_format import PenFormat
from trailpen.drivers.errors import DeviceError

if TYPE_CHECKING:
    from trailpen.app.recording.recorder import Recorder

_NEWS = {
    "silent": "The tablet has fallen silent. Check the pen and the cable.",
    "moved": "The sheet seems to have moved. It is scored where it lies now.",
}


def record(
    folder: StudyOption,
    code: ParticipantOption,
    sheet_name: SheetOption,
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
    counts_per_mm: files.CountsOption = None,
    max_pressure: files.PressureOption = None,
    time_unit: files.TimeUnitOption = None,
    today: TodayOption = None,
) -> None:
    """Record one block without a window. Ctrl+C stops it."""
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.operations.finding import todays_visit
    from trailpen.app.operations.scores import score_block
    from trailpen.app.recording.pens import open_pen, seed_of
    from trailpen.app.recording.recorder import Recorder
    from trailpen.app.study.blocks import get_block
    from trailpen.app.study.participants import Participant, find_participant, save_participant
    from trailpen.app.study.visits import Visit

    def find_visit() -> Visit:
        participant = find_participant(study, code) or Participant(code)
        participant = participant.with_consent(True) if consent else participant
        return todays_visit(study, save_participant(study, participant), new_visit)

    sheet = find_sheet(sheet_name)
    with open_study(folder) as study:
        settle_clock(study, today)
        seed, units = (
            seed_of(code) if seed is None else seed,
            PenFormat(counts_per_mm, max_pressure, time_unit),
        )
        pen = open_pen(source, sheet, seed, lambda: speed, units).as_remembered(study)
        recorder = Recorder(study, find_visit, sheet, pen, seconds=seconds or math.inf)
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


def _wait_for(recorder: Recorder) -> None:
    told = None
    while not recorder.wait(0.2):
        recorder.take_ink()
        cue = recorder.cue
        news = recorder.write_fault or (cue and _NEWS.get(cue.kind))
        if news and news != told:
            tell(told := news)
