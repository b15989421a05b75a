"""A BIDS dataset: traces as motion, visits as sessions, and blocks' scores as behaviour."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

from trailpen.analysis.trail.catalogue import TESTS
from trailpen.analysis.trail.score import Score
from trailpen.app.exports.codebook import codebook, made_by, readme, versions
from trailpen.app.exports.columns import OLDEST_YEARS, PERSON, Column, Row, Table, Value
from trailpen.app.exports.dataset import Dataset
from trailpen.app.exports.delimited import write_csv
from trailpen.app.exports.output import MANIFEST, Output, json_bytes
from trailpen.app.exports.traces import SAMPLE_COLUMNS, encoded_traces, sample_lines
from trailpen.app.progress import Progress
from trailpen.app.study.study import Study

_MISSING = "n/a"
_CHANNELS = (
    ("name", "component", "type", "tracked_point", "units"),
    ("time_s", _MISSING, "LATENCY", _MISSING, "s"),
    ("x_mm", "x", "POS", "pen_tip", "mm"),
    ("y_mm", "y", "POS", "pen_tip", "mm"),
    ("pressure", _MISSING, "MISC", "pen_tip", "arbitrary"),
)
_AGE = Column("age", "Age", f"At the first exported visit; {OLDEST_YEARS} means that or older", unit="year")
_EVENTS = [
    Column("trial_type", "Event", "start of the clock, target reached, error or pen lift", "text"),
    Column("target", "Target", "Its place on the route, from 1"),
    Column("detail", "Detail", "How a target was reached, or the kind of an error", "text"),
]
_LAYOUT = (
    "Each person's sessions file holds the wide table, and each session's beh file the long table. A run is "
    "an attempt. Samples are unevenly spaced: take their times from the LATENCY channel."
)


def write_bids(study: Study, output: Output, data: Dataset, progress: Progress) -> None:
    title, by_person = TESTS[data.test], itemgetter("participant")
    people = [column for column in data.wide.columns[0 if data.identified else 1 :] if column in PERSON]
    sessions = [column for column in data.wide.columns if column not in PERSON]
    blocks = data.long.columns[2:]

    def subject(row: Row) -> str:
        return f"sub-{data.labels[row['participant']]}"

    def stem(row: Row, kind: str) -> str:
        return f"{subject(row)}/{_session(row)}/{kind}/{subject(row)}_{_session(row)}_task-tmt"

    firsts = []
    for _, group in groupby(data.wide.rows, by_person):
        progress("Writing the sessions", 0)
        visits = [row | {"session_id": _session(row)} for row in group]
        name, age = subject(visits[0]), visits[0]["age_years"]
        output.write(f"{name}/{name}_sessions.tsv", _table(["session_id"], sessions, visits))
        capped = None if age is None else min(int(age), OLDEST_YEARS)
        firsts.append(visits[0] | {"participant_id": name, "age": capped})
    output.write("participants.tsv", _table(["participant_id"], [_AGE, *people], firsts))
    for name, group in groupby(data.long.rows, partial(stem, kind="beh")):
        output.write(f"{name}_beh.tsv", _table([], blocks, group))

    encode = partial(sample_lines, separator="\t", missing=_MISSING)
    for row, (samples, origin_s, score) in encoded_traces(study, data, encode, progress):
        task = str(row["part"]).title().replace("_", "")
        run = f"{stem(row, 'motion')}{task}_tracksys-pen_run-{row['attempt']}"
        output.write(f"{run}_motion.tsv", samples)
        output.write(f"{run}_motion.json", json_bytes(_motion(row, f"tmt{task}", title)))
        output.write(f"{run}_channels.tsv", _tsv(_CHANNELS))
        if score and (events := _events(score, origin_s)):
            output.write(f"{run}_events.tsv", _table(["onset", "duration"], _EVENTS, events))

    description = {"Name": title, "BIDSVersion": "1.11.0", "DatasetType": "raw"}
    maker = {"Name": "Trailpen", "Version": versions()["trailpen"], "Description": made_by()}
    output.write("dataset_description.json", json_bytes(description | {"GeneratedBy": [maker]}))
    output.write("participants.json", json_bytes(_sidecar([_AGE, *people])))
    output.write("sessions.json", json_bytes(_sidecar(sessions)))
    output.write("task-tmt_beh.json", json_bytes({"TaskName": "tmt", **_sidecar(blocks)}))
    described = {"participants": [_AGE, *people], "sessions": sessions, "beh": blocks}
    described |= {"motion": SAMPLE_COLUMNS, "events": _EVENTS}
    write_csv(output, codebook(Table(name, columns, []) for name, columns in described.items()))
    output.write("README", readme(data, _LAYOUT))
    output.write(".bidsignore", f"codebook.csv\n{MANIFEST}\n".encode())


def _session(row: Row) -> str:
    return f"ses-{row['visit']:02}"


def _motion(row: Row, task: str, title: str) -> dict[str, object]:
    """A tablet states no rate, so the nominal one is the measured one, rounded; 0 if there is none."""
    rate_hz = float(row["rate_hz"] or 0)
    return {
        "TaskName": task,
        "TaskDescription": f"{title}, on the sheet {row['sheet']}",
        "TrackingSystemName": "pen",
        "SamplingFrequency": round(rate_hz),
        "SamplingFrequencyEffective": rate_hz,
        "MissingValues": _MISSING,
        "MotionChannelCount": len(_CHANNELS) - 1,
        "TrackedPointsCount": 1,
    }


def _events(score: Score, origin_s: float) -> list[Row]:
    events: list[tuple[float, float, str, int | None, str | None]] = []
    events += [] if score.start_s is None else [(score.start_s, 0, "start", None, None)]
    events += [(reach.time_s, 0, "target", at, reach.how) for at, reach in enumerate(score.reached, 1)]
    events += [(mistake.time_s, 0, "error", None, mistake.kind) for mistake in score.mistakes]
    events += [(lost_s, back_s - lost_s, "lift", None, None) for lost_s, back_s in score.timed_lifts_s]
    names = ["onset", "duration", *(column.name for column in _EVENTS)]
    return [
        dict(zip(names, (round(time_s - origin_s, 5), round(span_s, 5), *rest), strict=True))
        for time_s, span_s, *rest in sorted(events, key=itemgetter(0))
    ]


def _sidecar(columns: Iterable[Column]) -> dict[str, object]:
    return {
        column.name: {"LongName": column.label, "Description": column.meaning}
        | ({"Units": column.unit} if column.unit else {})
        | ({"Levels": column.choices} if column.choices else {})
        for column in columns
    }


def _table(keys: list[str], columns: Iterable[Column], rows: Iterable[Row]) -> bytes:
    names = [*keys, *(column.name for column in columns)]
    return _tsv([names, *([*map(row.get, names)] for row in rows)])


def _tsv(rows: Iterable[Sequence[Value]]) -> bytes:
    """Text cannot hold tabs or line breaks, and readers take a double quote for quoting."""

    def cell(value: Value) -> str:
        if isinstance(value, str):
            return " ".join(value.replace('"', "'").split()) or _MISSING
        return _MISSING if value is None else str(value)

    return "".join("\t".join(map(cell, row)) + "\n" for row in rows).encode()
