"""What an export says about itself: its columns, the versions that made it, and how to read it."""

import textwrap
from collections.abc import Iterable
from importlib.metadata import version

from trailpen.analysis.trail.catalogue import TESTS
from trailpen.analysis.trail.definitions import FEATURE_VERSION, SCORING_VERSION
from trailpen.app.exports.columns import OLDEST_YEARS, Column, Row, Table
from trailpen.app.exports.dataset import Dataset
from trailpen.app.notice import NOTICE, SIMULATED
from trailpen.app.study.keys import FORMAT

_HEADINGS = ("table", "column", "label", "type", "unit", "with_impairment", "values", "meaning")
_PSEUDONYMISED = (
    "Pseudonymised, which is not anonymous: random codes stand for people, days since the first visit for "
    f"dates, and an age of {OLDEST_YEARS} for that or older."
)
_IDENTIFIED = "IDENTIFIED: it holds names, IDs, dates and notes, and links them to the pseudonyms."


def versions() -> dict[str, str | int]:
    return {
        "trailpen": version("trailpen"),
        "features": FEATURE_VERSION,
        "scoring": SCORING_VERSION,
        "study_format": FORMAT,
    }


def made_by() -> str:
    parts = "feature version {features}, scoring version {scoring}, study format {study_format}"
    return f"Trailpen {version('trailpen')}, {parts.format(**versions())}"


def codebook(tables: Iterable[Table]) -> Table:
    rows: list[Row] = []
    for table in tables:
        for c in table.columns:
            values = " | ".join(f"{value} = {label}" for value, label in c.choices.items())
            cells = (table.name, c.name, c.label, c.kind, c.unit, c.worse, values, c.meaning)
            rows.append({name: cell or None for name, cell in zip(_HEADINGS, cells, strict=True)})
    return Table("codebook", [Column(name, name, "", "text") for name in _HEADINGS], rows)


def about(data: Dataset) -> list[str]:
    simulated = sum(bool(row["simulated"]) for row in data.wide.rows)
    return [
        f"{TESTS[data.test]}, exported by {made_by()}. Template features follow the {data.recipe} recipe.",
        f"Participants: {len(data.labels)}. Visits: {len(data.wide.rows)}. Blocks: {len(data.long.rows)}. "
        f"People left out for lack of research consent: {data.without_consent}.",
        _IDENTIFIED if data.identified else _PSEUDONYMISED,
        *([f"{SIMULATED}. Visits that are so: {simulated}."] if simulated else []),
        "The wide table has a row for each visit, with the first valid attempt at each part. The long table "
        "has a row for each block. Scores are the reviewed ones where there was a review, and those "
        "that still need one are marked. An unfinished block has no times. What is not known is left empty. "
        "The codebook describes every column.",
        NOTICE,
    ]


def readme(data: Dataset, *more: str) -> bytes:
    return ("\n\n".join(textwrap.fill(text, 100) for text in [*about(data), *more]) + "\n").encode()
