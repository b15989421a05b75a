"""Writing a bundle."""

import json
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from trailpen.app.bundles.bundle import database_key
from trailpen.app.errors import InputError
from trailpen.app.exports.columns import OLDEST_YEARS
from trailpen.app.exports.selection import Choice, select
from trailpen.app.files.disk import drafting_file
from trailpen.app.progress import Progress, quiet
from trailpen.app.study import keys
from trailpen.app.study.blocks import load_samples
from trailpen.app.study.database import Database, new_id
from trailpen.app.study.formats import run_formats
from trailpen.app.study.log import log
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, visits_of

#: In a pseudonymised bundle, everyone's first visit falls on this day.
FIRST_DAY = date(2000, 1, 1)


@dataclass(frozen=True)
class BundleWritten:
    people: int
    visits: int
    without_consent: int
    key: str


def write_bundle(
    study: Study,
    choice: Choice,
    path: Path,
    everyone: bool = False,
    replace: bool = False,
    progress: Progress = quiet,
) -> BundleWritten:
    """`everyone` takes in people without research consent, for another desk of the same clinic."""
    if everyone and not choice.identified:
        raise InputError(
            "Only an identified bundle, for the clinic's own use, can hold people without consent."
        )
    selection, key = select(study, choice, everyone), keys.new_recovery_key()
    visits = defaultdict(list)
    for visit in selection.visits:
        visits[visit.participant_id].append(visit)
    with drafting_file(path, replace) as draft:
        with closing(Database(draft, database_key(key))) as bundle:
            run_formats(bundle, 0)
            with bundle.transaction():
                about = {
                    "id": new_id(),
                    "name": "",
                    "settings": study.settings.to_json(),
                    "demo": study.is_demo,
                }
                bundle.put("study", about | {"created_at": ""})
                for done, person in enumerate(sorted(selection.people, key=lambda person: person.pseudonym)):
                    progress("Packing the visits", done / len(selection.people))
                    _pack(study, bundle, person, visits[person.id], choice.identified)
        with study.db.transaction():
            for person in selection.people:
                log(study, f"exported {'an identified' if choice.identified else 'a'} bundle", person.id)
    return BundleWritten(len(selection.people), len(selection.visits), selection.without_consent, key)


def _pack(study: Study, bundle: Database, person: Participant, visits: list[Visit], identified: bool) -> None:
    def copy(table: str, row: Any, **hidden: object) -> None:
        bundle.put(table, dict(row) | ({} if identified else hidden))

    first_day = next((visit.day for visit in visits_of(study, person.id)), FIRST_DAY)
    age = person.age_years(first_day)
    born = date(FIRST_DAY.year - int(min(age, OLDEST_YEARS)), 1, 1).isoformat() if person.born else ""
    copy("participants", vars(person), code=person.pseudonym, name="", born=born)
    for visit in visits:
        when = datetime.combine(FIRST_DAY + (visit.day - first_day), datetime.min.time(), UTC).isoformat()
        copy(
            "visits",
            study.db.run("SELECT * FROM visits WHERE id = ?", visit.id)[0],
            started_at=when,
            examiner="",
            note="",
        )
        query = "SELECT * FROM blocks WHERE visit_id = ? AND status != 'recording' ORDER BY rowid"
        for block in study.db.run(query, visit.id):
            sheet = study.db.run("SELECT * FROM sheets WHERE id = ?", block["sheet_id"])[0]
            bundle.put("sheets", dict(sheet), key="id")
            if setup := block["setup"] and json.loads(block["setup"]):
                setup["device"]["key"] = ""  # which holds its serial number
            fault = block["fault"] and "The equipment failed."
            copy("blocks", block, started_at=when, setup=setup and json.dumps(setup), fault=fault)
            data = load_samples(study, block["id"]).tobytes()
            bundle.put("chunks", {"block_id": block["id"], "first_sample": 0, "data": data})
            for review in study.db.run(
                "SELECT * FROM reviews WHERE block_id = ? ORDER BY rowid", block["id"]
            ):
                bare = json.loads(review["data"]) | {"reason": "", "reviewer": "", "reviewed_at": when}
                copy("reviews", review, data=json.dumps(bare))
