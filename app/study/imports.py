"""The study's list of imports. Every change that an import made carries its number."""

import json
from typing import NamedTuple

from trailpen.app.study.database import now
from trailpen.app.study.study import Study


class Import(NamedTuple):
    """It does not name the file, which may be named after a patient."""

    number: int
    at: str
    account: str
    #: How many participants, visits and blocks it added, and how many it changed.
    added: dict[str, int]
    changed: dict[str, int]
    undone: bool


def next_import_number(study: Study) -> int:
    return int(study.db.run("SELECT coalesce(max(number), 0) + 1 FROM imports")[0][0])


def add_import(study: Study, number: int, added: dict[str, int], changed: dict[str, int]) -> None:
    summary = json.dumps({"added": added, "changed": changed})
    study.db.put("imports", {"number": number, "at": now(), "account": study.access.user, "summary": summary})


def list_imports(study: Study) -> list[Import]:
    """Newest first."""
    study.require("research")
    rows = study.db.run("SELECT number, at, account, summary, undone FROM imports ORDER BY number DESC")
    return [
        Import(number, at, account, **json.loads(summary), undone=bool(undone))
        for number, at, account, summary, undone in rows
    ]


def mark_undone(study: Study, number: int) -> None:
    study.db.run("UPDATE imports SET undone = 1 WHERE number = ?", number)
