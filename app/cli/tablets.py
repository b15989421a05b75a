"""Commands for finding, checking and aligning tablets."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from trailpen.app.cli.terminal import (
    OverwriteOption,
    SourceOption,
    StudyOption,
    open_study,
    positive,
    print_json,
    tell,
)


def devices(
    everything: Annotated[
        bool, typer.Option("--all", help="List every HID interface, for `capture`.")
    ] = False,
) -> None:
    """List pen sources, and why any cannot be used."""
    from trailpen.drivers.discovery import DESKTOP, TabletFinder, capturable, serial_ports
    from trailpen.drivers.serial.startup import PROTOCOLS
    from trailpen.drivers.simulation.person import PROFILES

    if everything:
        for tablet in capturable():
            print(tablet.source, tablet.name, sep="\t")
        return
    tablets, window_only = TabletFinder().find(), "in the window only"
    for tablet in tablets:
        state = window_only if tablet.source.startswith(DESKTOP) else "ready"
        print(
            tablet.source, tablet.name, f"not usable: {tablet.problem}" if tablet.problem else state, sep="\t"
        )
    for port, description in serial_ports():
        print(f"serial:PROTOCOL:{port}", description, f"needs its protocol: {', '.join(PROTOCOLS)}", sep="\t")
    print("pendo:LIBRARY", "A PendoTech pad", "needs the maker's library", sep="\t")
    print(DESKTOP, "Any pen that moves the pointer", window_only, sep="\t")
    for profile in PROFILES:
        print(f"simulate:{profile}", "Simulated participant", "ready", sep="\t")
    print("replay:FILE", "A trace file or a .hid recording", "ready", sep="\t")
    if not tablets:
        tell("No USB pen tablet was found. Plug one in, and run this again.")


def capture(
    source: Annotated[str, typer.Option(help="hid:PATH, from `trailpen devices --all`.")],
    out: Annotated[Path, typer.Option(metavar="FILE.hid", help="The file to write.")],
    seconds: Annotated[float, typer.Option(callback=positive, max=600, help="How long to record.")] = 30,
    overwrite: OverwriteOption = False,
) -> None:
    """Record a HID device's raw reports as a .hid file."""
    from trailpen.app.files.destinations import check_output, source_file, write_output
    from trailpen.app.operations.capture import capture as record_reports
    from trailpen.drivers.hid.hid_file import format_recording

    def instruct(name: str) -> None:
        tell(
            f"Capturing {name}. Hover, draw to each corner, then press from lightly to hard. Ctrl+C ends it."
        )

    check_output(out, overwrite, [source_file(source)])
    recording = record_reports(source, seconds, instruct)
    write_output(out, format_recording(recording).encode(), overwrite)
    print_json({"file": str(out), "reports": len(recording.reports)})
    if not recording.reports:
        tell("The device sent nothing. Try another of the tablet's interfaces.")


def check(
    folder: StudyOption,
    source: SourceOption,
    set_threshold: Annotated[
        bool, typer.Option("--set-threshold", help="Remember the contact threshold that the check finds.")
    ] = False,
) -> None:
    """Check a tablet's rate, gaps, pressure, nib and size."""
    from trailpen.app.recording.check import DRAW_S, HOVER_S, DeviceCheck
    from trailpen.app.recording.pens import open_pen
    from trailpen.app.study.sheets import sheets_to_give
    from trailpen.app.study.tablets import save_threshold

    steps = (
        f"Hold the pen just above the paper, without touching it, for {HOVER_S:g} s.",
        f"Now draw circles for {DRAW_S:g} s, from lightly to hard, lifting the pen now and then.",
    )
    with open_study(folder) as study:
        sheet = sheets_to_give(study)[-1]
        checking = DeviceCheck(open_pen(source, sheet).as_remembered(study), sheet)
        with closing(checking.pen.source):
            for step in steps:
                checking.advance()
                tell(step)
                while checking.is_listening:
                    checking.poll(0.05)
        found = checking.findings()
        if set_threshold and found.threshold is not None:
            save_threshold(study, checking.pen.setup.device, found.threshold)
    print_json({"device": checking.pen.setup.device.name, "ok": found.ok, **asdict(found)})


def align(folder: StudyOption, source: SourceOption) -> None:
    """Align a tablet by tapping the four marks of any of Trailpen's own sheets."""
    from trailpen.analysis.trail.catalogue import built_in_sheet
    from trailpen.app.recording.aligner import Aligner
    from trailpen.app.recording.pens import open_pen

    sheet = built_in_sheet("shape-A")
    with open_study(folder) as study:
        aligner, asked = Aligner(study, open_pen(source, sheet).as_remembered(study), sheet, full=True), None
        with closing(aligner.pen.source):
            while not aligner.poll(0.05):
                if asked != aligner.due:
                    tell(f"Tap the centre of cross {(asked := aligner.due).letter}.")
    print_json({"aligned": aligner.pen.source.device.name})
