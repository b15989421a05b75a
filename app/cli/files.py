"""Commands on files, which need no study. Each reads all its input before it prints anything."""

import csv
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trailpen.app.cli.terminal import RecipeOption, SheetOption, positive, print_json
from trailpen.app.errors import InputError, naming
from trailpen.app.files.pen_format import PenFormat

if TYPE_CHECKING:
    from trailpen.analysis.trail.features import BlockFeatures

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


def decode(files: Annotated[list[str], typer.Argument(metavar="FILE.hid...")]) -> None:
    """Print the pen reports of .hid recordings, in device counts."""
    rows = [row for file in files for row in _decoded(file)]
    _print_csv(("file", "index", "x", "y", "pressure", "tip", "in_range"), rows)


def score(
    files: Traces,
    sheet_name: SheetOption,
    counts_per_mm: CountsOption = None,
    max_pressure: PressureOption = None,
    time_unit: TimeUnitOption = None,
    columns: ColumnsOption = None,
    swap_axes: SwapOption = False,
    flip_x: FlipXOption = False,
    flip_y: FlipYOption = False,
) -> None:
    """Print each trace's score as a line of JSON."""
    from trailpen.analysis.trail.scoring import score_trace
    from trailpen.app.files.sheets import find_sheet
    from trailpen.app.files.traces import read_trace

    sheet = find_sheet(sheet_name)
    given = PenFormat(counts_per_mm, max_pressure, time_unit, columns, swap_axes, flip_x, flip_y)
    scores = [score_trace(read_trace(Path(file), given, sheet.page_mm), sheet).score for file in files]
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
    from trailpen.app.files.traces import read_trace

    def measure(file: str) -> tuple[int, BlockFeatures]:
        trace = read_trace(Path(file), given, sheet.page_mm if sheet else None)
        if sheet is None:
            return len(trace), trace_features(trace, recipe)
        scored = score_trace(trace, sheet)
        return len(trace), block_features(scored.trace, scored.score, sheet, recipe)

    sheet = find_sheet(sheet_name) if sheet_name else None
    given = PenFormat(counts_per_mm, max_pressure, time_unit, columns, swap_axes, flip_x, flip_y)
    reference = measure(template)[1].figure if template else None
    if template and reference is None:
        raise InputError(f"{template} has too little ink to be a template. Choose a finished trace.")
    rows = []
    for file in files:
        samples, block = measure(file)
        values = block.measures | (
            template_features(block.figure, reference.template_mm, recipe) if reference else {}
        )
        rows.append(
            [_as_text(file), samples, *("" if math.isnan(v) else f"{v:.9g}" for v in values.values())]
        )
    _print_csv(("file", "samples", *values), rows)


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
