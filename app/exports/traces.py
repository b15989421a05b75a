"""Every trace as a file, as CSV or SVC."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trailpen.analysis.trail.score import Score
from trailpen.analysis.trail.trace import Floats
from trailpen.app.exports.columns import TRACES, Column, Row, Table
from trailpen.app.exports.dataset import Dataset
from trailpen.app.exports.output import Output
from trailpen.app.operations.scores import score_block
from trailpen.app.parallel import in_batches
from trailpen.app.progress import Progress
from trailpen.app.study.blocks import get_block
from trailpen.app.study.study import Study

SVC_COUNTS_PER_MM, SVC_MAX_PRESSURE = 1000, 10_000
_LIGHTEST = 1 / SVC_MAX_PRESSURE
_FROM_LEFT, _FROM_TOP = "From the page's left edge", "Down from the page's top edge"
SAMPLE_COLUMNS = [
    Column("time_s", "Time", "From the first sample", unit="s"),
    Column("x_mm", "X", f"{_FROM_LEFT}; missing where the lifted pen was out of sight", unit="mm"),
    Column("y_mm", "Y", f"{_FROM_TOP}; missing likewise", unit="mm"),
    Column(
        "pressure", "Pressure", "0 for a lifted pen; 1 on the paper if the tablet senses none", unit="0-1"
    ),
]
_SVC_COLUMNS = [
    Column("x", "X", f"{_FROM_LEFT}, and 0 beyond it", unit=f"1/{SVC_COUNTS_PER_MM} mm"),
    Column("y", "Y", f"{_FROM_TOP}, and 0 beyond it", unit=f"1/{SVC_COUNTS_PER_MM} mm"),
    SAMPLE_COLUMNS[0]._replace(name="time", unit="ms"),
    Column(
        "pen_status", "Contact", "A pen out of sight keeps its last place", choices={0: "Air", 1: "Paper"}
    ),
    Column("azimuth", "Azimuth", "Not exported: always 0"),
    Column("tilt", "Tilt", "Not exported: always 0"),
    Column("pressure", "Pressure", "A share of the pen's range", unit=f"0-{SVC_MAX_PRESSURE}"),
]


class Encoded(NamedTuple):
    data: bytes
    #: The first sample's time on the score's clock. That is the computer's, so it must not be written.
    origin_s: float
    score: Score | None


def encoded_traces(
    study: Study, data: Dataset, encode: Callable[[Floats], bytes], progress: Progress
) -> Iterator[tuple[Row, Encoded]]:
    """Each with its row of the long table. `encode` takes samples in the order of SAMPLE_COLUMNS."""
    ids, done = [drawn.block_id for drawn in data.drawn], 0
    progress("Writing the traces", 0)
    batches: Any = in_batches(study, partial(_encoded, encode=encode), ids)
    with closing(batches):
        for batch in batches:
            yield from zip((drawn.row for drawn in data.drawn[done : done + len(batch)]), batch, strict=True)
            done += len(batch)
            progress("Writing the traces", done / len(ids))


def write_traces(study: Study, output: Output, data: Dataset, svc: bool, progress: Progress) -> list[Table]:
    """Returns the list of the files, and the description of their columns."""
    suffix, encode, columns = ("svc", _svc, _SVC_COLUMNS) if svc else ("csv", _csv, SAMPLE_COLUMNS)
    rows = []
    for row, (text, origin_s, score) in encoded_traces(study, data, encode, progress):
        stem = f"{data.labels[row['participant']]}_visit{row['visit']}_{row['part']}_{row['attempt']}"
        output.write(f"traces/{stem}.{suffix}", text)
        start_s = round(score.start_s - origin_s, 5) if score and score.start_s is not None else None
        rows.append(row | {"file": output.names[-1], "clock_start_s": start_s})
    return [Table("traces", TRACES, rows), Table(f"traces/*.{suffix}", columns, [])]


def sample_lines(samples: Floats, separator: str, missing: str) -> bytes:
    line = separator.join(("%.5f", "%.3f", "%.3f", "%.4f"))
    return _lines(line, samples).replace(b"nan", missing.encode())


def _encoded(study: Study, block_id: str, encode: Callable[[Floats], bytes]) -> Encoded:
    scored = score_block(study, get_block(study, block_id))
    trace = scored.trace
    origin_s = float(trace.time_s[0]) if len(trace) else 0.0
    pressure = np.where(trace.down, np.nan_to_num(trace.pressure, nan=1).clip(_LIGHTEST, 1), 0)
    samples = np.column_stack([trace.time_s - origin_s, trace.xy_mm, pressure])
    return Encoded(encode(samples), origin_s, scored.score)


def _csv(samples: Floats) -> bytes:
    return f"{','.join(column.name for column in SAMPLE_COLUMNS)}\n".encode() + sample_lines(samples, ",", "")


def _svc(samples: Floats) -> bytes:
    """The format has no missing and no negative values."""
    time_s, xy_mm, pressure = samples[:, 0], samples[:, 1:3], samples[:, 3]
    seen = np.isfinite(xy_mm[:, 0] + xy_mm[:, 1])
    last_seen = np.maximum.accumulate(np.where(seen, np.arange(len(seen)), seen.argmax() if len(seen) else 0))
    counts = np.nan_to_num(xy_mm[last_seen]).clip(0) * SVC_COUNTS_PER_MM
    values = np.column_stack([counts, 1000 * time_s, pressure > 0, SVC_MAX_PRESSURE * pressure])
    return f"{len(samples)}\n".encode() + _lines("%d %d %d %d 0 0 %d", values.round().astype(int))


def _lines(line: str, values: Floats) -> bytes:
    """One format for the whole, which is several times quicker than one for each row."""
    return f"{line}\n".encode() * len(values) % tuple(values.ravel().tolist())
