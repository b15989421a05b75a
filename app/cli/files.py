"""Commands on files, which need no study. Each reads all its input before it prints anything."""

import csv
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from trailpen.app.cli.terminal import RecipeOption, SheetOption, positive, print_json, tell
from trailpen.app.errors import InputError, naming
from trailpen.app.files.pen_format import PenFormat

if TYPE_CHECKING:
    from trailpen.analysis.trail.features import BlockFeatures
    from trailpen.analysis.trail.trace import Trace

Traces = Annotated[list[str], typer.Argument(metavar="TRACE...")]
CountsOption = Annotated[
    float | None, typer.Option(metavar="N", callback=positive, help="Of another tool's file; 1 if in mm.")
]
PressureOption = Annotated[
    float | None, typer.Option(metavar="N", callback=positive, help="The pen's highest pressure.")
]
TimeUnitOption = Annotated[Literal["s", "ms"] | None, typer.Option(help="Of another tool's file.")]
ColumnsOption = Annotated[
    str | None, typer.Option(metavar="LIST", help="As in x,y,-,pressure,time or time=Stamp,pressure=Force.")
]
SwapOption = Annotated[bool, typer.Option("--swap-axes", help="The file's x is the page's y.")]
FlipXOption = Annotated[bool, typer.Option("--flip-x", help="x runs leftwards.")]
FlipYOption = Annotated[bool, typer.Option("--flip-y", help="y runs up the page.")]
SignalOption = Annotated[
    float | None,
    typer.Option(
        "--signal",
        metavar="S",
        help="When the examiner gave the signal, in seconds: on a trace's own clock, or from the first "
        "sample of another tool's file.",
    ),
]


def decode(files: Annotated[list[str], typer.Argument(metavar="FILE.hid...")]) -> None:
    """Print the pen reports of .hid recordings, in device counts."""
    rows = [row for file in files for row in _decoded(file)]
    _print_csv(("file", "index", "x", "y", "pressure", "tip", "in_range"), rows)


def score(
    files: Traces,
    sheet_name: SheetOption,
    signal_s: SignalOption = None,
    counts_per_mm: CountsOption = None,
    max_pressure: PressureOption = None,
    time_unit: TimeUnitOption = None,
    columns: ColumnsOption = None,
    swap_axes: SwapOption = False,
    flip_x: FlipXOption = False,
    flip_y: FlipYOption = False,
) -> None:
    """Print each trace's score as a line of JSON."""
    from trailpen.analysis.trail.score import Conduct
    from trailpen.analysis.trail.scoring import score_trace
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.files.traces import read_pen_file

    sheet = find_sheet(sheet_name)
    given = PenFormat(counts_per_mm, max_pressure, time_unit, columns, swap_axes, flip_x, flip_y)
    scores = []
    for file in files:
        # A wrong guess at the unit shows here, since the drawing then does not follow the sheet.
        read = read_pen_file(Path(file), given, sheet.page_mm, may_assume_mm=True)
        if read.mm_assumed:
            tell(
                f"{file} does not state its unit of length. Its positions lie on the sheet's page, so they "
                "are read as millimetres. If they are not, give --counts-per-mm N."
            )
        _tell_if_no_pressure(file, read.trace)
        if signal_s is not None:
            _check_signal(file, read.trace, signal_s)
        scores.append(score_trace(read.trace, sheet, Conduct(signal_s=signal_s)).score)
    for file, found in zip(files, scores, strict=True):
        print_json({"file": file} | found.summary())


def features(
    files: Traces,
    sheet_name: Annotated[
        str | None, typer.Option("--sheet", help="Measures over the time on the clock.")
    ] = None,
    template: Annotated[str | None, typer.Option(metavar="TRACE", help="Adds the template features.")] = None,
    recipe: RecipeOption = "stable",
    counts_per_mm: CountsOption = None,
    max_pressure: PressureOption = None,
    time_unit: TimeUnitOption = None,
    columns: ColumnsOption = None,
    swap_axes: SwapOption = False,
    flip_x: FlipXOption = False,
    flip_y: FlipYOption = False,
) -> None:
    """Print each trace's features as a row of CSV."""
    from trailpen.analysis.trail.features import block_features, trace_features
    from trailpen.analysis.trail.scoring import score_trace
    from trailpen.analysis.trail.template import template_features
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.files.traces import read_pen_file

    def measure(file: str) -> _Measured:
        read = read_pen_file(Path(file), given, sheet.page_mm if sheet else None)
        _tell_if_no_pressure(file, read.trace)
        if sheet is None:
            _tell_if_set_back(file, read.trace)
            return _Measured(read.samples, trace_features(read.trace, recipe), needs_review=False)
        scored = score_trace(read.trace, sheet)
        block = block_features(scored.trace, scored.score, sheet, recipe)
        return _Measured(read.samples, block, needs_review=bool(scored.score.doubts))

    sheet = find_sheet(sheet_name) if sheet_name else None
    given = PenFormat(counts_per_mm, max_pressure, time_unit, columns, swap_axes, flip_x, flip_y)
    reference = measure(template).block.figure if template else None
    if template and reference is None:
        raise InputError(f"{template} has too little ink to be a template. Choose a finished trace.")
    rows = []
    for file in files:
        samples, block, needs_review = measure(file)
        values = block.measures | (
            template_features(block.figure, reference.template_mm, recipe) if reference else {}
        )
        row: dict[str, object] = {"file": _as_text(file), "samples": samples}
        row |= {name: "" if math.isnan(value) else f"{value:.9g}" for name, value in values.items()}
        if sheet:
            row["needs_review"] = int(needs_review)
        rows.append(row)
    fullest = max(rows, key=len)
    header = list(fullest)
    _print_csv(header, ([row.get(name, "") for name in header] for row in rows))


class _Measured(NamedTuple):
    samples: int
    block: BlockFeatures
    needs_review: bool


def _check_signal(file: str, trace: Trace, signal_s: float) -> None:
    first_s, last_s = trace.time_s.min(), trace.time_s.max()
    if not first_s <= signal_s <= last_s:
        raise InputError(
            f"--signal {signal_s:.15g} is not a time within {file}, which runs from {first_s:.15g} to "
            f"{last_s:.15g} s. Give the signal's time in seconds on that clock."
        )


def _tell_if_no_pressure(file: str, trace: Trace) -> None:
    if math.isnan(trace.pressure.sum()):
        tell(f"{file} is read without pressure. If a column holds it, name that column with --columns.")


def _tell_if_set_back(file: str, trace: Trace) -> None:
    if trace.resets_s:
        count = len(trace.resets_s)
        how_often = "once," if count == 1 else f"{count} times, first"
        tell(
            f"{file}: its clock was set back {how_often} at {trace.resets_s[0]:.2f} s. The time that passed "
            "there is unknown, so durations such as preparation_s may be too short."
        )


def _decoded(file: str) -> list[tuple[object, ...]]:
    from trailpen.app.files.traces import read_recording
    from trailpen.drivers.hid.decoder import HidDecoder
    from trailpen.drivers.packet import Flag

    recording = read_recording(Path(file))
    with naming(Path(file)):
        decoder = HidDecoder(recording.identity)
    indexes, samples = decoder.decode(recording.reports)
    carried = {
        number: [
            flag.value if name in mode.carries else None
            for name, flag in [("tip", Flag.TIP), ("in_range", Flag.IN_RANGE)]
        ]
        for number, mode in decoder.device.modes.items()
    }
    name, columns = _as_text(file), samples[["x", "y", "pressure", "flags", "mode"]].tolist()
    return [
        (name, index, x, y, pressure, *(bit and int(flags & bit > 0) for bit in carried[mode]))
        for index, (x, y, pressure, flags, mode) in zip(indexes.tolist(), columns, strict=True)
    ]


def _as_text(file: str) -> str:
    """The same path, spelled so that a spreadsheet does not take it for a formula."""
    return f"./{file}" if file.startswith(("=", "+", "-", "@", "\t", "\r")) else file


def _print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows([header, *rows])
