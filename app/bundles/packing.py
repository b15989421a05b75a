"""Putting people's records into a bundle, as they are or pseudonymised."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from trailpen.app.bundles.bundle import Record, database_key, records
from trailpen.app.exports.pseudonymiser import GUARDED_FACTS, Pseudonymiser, bare_review, bare_sheet
from trailpen.app.study.aliases import add_aliases, aliases_of
from trailpen.app.study.blocks import parse_setup, setup_json
from trailpen.app.study.database import Database, new_id
from trailpen.app.study.facts import columns_of, facts_of
from trailpen.app.study.formats import run_formats
from trailpen.app.study.history import EARLIER, Change, by_field, latest, store_changes
from trailpen.app.study.participants import Participant
from trailpen.app.study.pooling import rivals
from trailpen.app.study.records import Row
from trailpen.app.study.reviews import parse_review, review_json
from trailpen.app.study.sheets import keep_sheet, parse_sheet
from trailpen.app.study.study import Study

#: The columns that are no facts, and pass into a pseudonymised bundle as they are.
_PLAIN_COLUMNS = {
    "participants": ("id",),
    "visits": ("id", "form"),
    "blocks": (
        *("id", "visit_id", "place", "status", "timing", "limit_s", "earlier_score"),
        *("awaits_signal", "signal_s", "end_s", "actions", "samples"),
    ),
}


@contextmanager
def new_bundle(study: Study, path: Path, key: str) -> Iterator[Database]:
    """Make this empty file a bundle. While it is filled, the study is read as it stood at one moment."""
    with closing(Database(path, database_key(key))) as bundle:
        run_formats(bundle, 0)
        study.db.run("BEGIN")
        try:
            with bundle.transaction():
                about = {"id": new_id(), "settings": study.settings.to_json(), "demo": study.is_demo}
                bundle.put("study", about | {"name": "", "created_at": ""})
                yield bundle
        finally:
            if study.db.in_transaction:
                study.db.run("ROLLBACK")


def pack_identified(db: Database, bundle: Database, person_id: str, visit_ids: set[str] | None) -> None:
    """Copy a person and these visits with their whole history; or, given None, withdrawn visits too."""
    for person in records(db, "participants", "id = ?", person_id):
        _put(bundle, person)
        add_aliases(bundle, person_id, *aliases_of(db, person_id))
    for visit in records(db, "visits", "participant_id = ?", person_id):
        if visit_ids is not None and visit.row["id"] not in visit_ids:
            continue
        _put(bundle, visit)
        for block in _ended_blocks(db, visit):
            if block.row["withdrawn"] and visit_ids is not None:
                continue
            bundle.put(
                "sheets", {"id": block.row["sheet_id"], "definition": _definition(db, block)}, key="id"
            )
            _put(bundle, block)
            _copy_samples(db, bundle, block)
            for review in _reviews(db, block):
                bundle.put("reviews", review)


def pack_pseudonymised(
    db: Database, bundle: Database, guard: Pseudonymiser, person: Participant, visit_ids: set[str]
) -> None:
    """Copy what the pseudonymiser lets pass of a person and these visits."""
    for record in records(db, "participants", "id = ?", person.id):
        bare = _bare(guard, person, record)
        # Their random code serves as their ID.
        codes = by_field(record.changes)["pseudonym"]
        code = rivals(db, codes)[0]
        others = tuple(change.id for change in codes if change.id != code.id)
        bare.changes.append(Change(person.id, "id", code.id, others, new=code.new))
        bare.row.update(code=person.pseudonym, coded=True)
        _put(bundle, bare)
        add_aliases(bundle, person.id, *aliases_of(db, person.id))
    for visit in records(db, "visits", "participant_id = ? AND NOT withdrawn AND NOT astray", person.id):
        bare = _bare(guard, person, visit)
        if visit.row["id"] not in visit_ids:
            # By its day, a study that has this visit can place the others on the person's timeline.
            store_changes(
                bundle, [change for change in bare.changes if change.field in ("date", "participant")]
            )
            continue
        bare.row.update(examiner="")
        _put(bundle, bare)
        for block in _ended_blocks(db, visit):
            if not block.row["withdrawn"]:
                _pack_bare_block(
                    db, bundle, guard, _bare(guard, person, block), block, bare.row["started_at"]
                )


def _pack_bare_block(
    db: Database, bundle: Database, guard: Pseudonymiser, bare: Record, block: Record, moment: str
) -> None:
    setup = block.row["setup"]
    bare.row.update(
        sheet_id=keep_sheet(bundle, bare_sheet(parse_sheet(_definition(db, block)))),
        started_at=moment,
        setup=setup and setup_json(guard.setup(parse_setup(setup))),
        fault=block.row["fault"] and "The equipment failed.",
    )
    _put(bundle, bare)
    _copy_samples(db, bundle, block)
    standing = [change.new for change in bare.changes if change.field == "review"]
    for review in _reviews(db, block):
        if review["id"] in standing:
            bundle.put(
                "reviews", review | {"data": review_json(bare_review(parse_review(review["data"]), moment))}
            )


def _bare(guard: Pseudonymiser, person: Participant, record: Record) -> Record:
    """Today's values, each with the ids of the changes that it replaces, but none of their values."""
    facts: dict[str, Any] = {}
    changes = []
    in_force = facts_of(record.table, record.row)
    for field, history in by_field(record.changes).items():
        standing = latest(history)
        if not all(guard.fact_passes(field, change.new) for change in standing):
            continue
        facts[field] = guard.fact(person, field, in_force.get(field))
        for change in standing:
            own_id, *follows = (_bare_id(field, one) for one in (change.id, *change.follows))
            value = guard.fact(person, field, change.new)
            changes.append(Change(change.subject, field, own_id, tuple(follows), new=value))
    row = {name: record.row[name] for name in _PLAIN_COLUMNS[record.table]}
    return Record(record.table, row | columns_of(record.table, facts), changes)


def _bare_id(field: str, change_id: str) -> str:
    """The id of an earlier value is made from that value, which could be found again by guessing."""
    return EARLIER if field in GUARDED_FACTS and change_id.startswith(EARLIER) else change_id


def _put(bundle: Database, record: Record) -> None:
    bundle.put(record.table, record.row)
    store_changes(bundle, record.changes)


def _ended_blocks(db: Database, visit: Record) -> list[Record]:
    return records(db, "blocks", "visit_id = ? AND status != 'recording'", visit.row["id"])


def _definition(db: Database, block: Record) -> str:
    return str(db.run("SELECT definition FROM sheets WHERE id = ?", block.row["sheet_id"])[0][0])


def _reviews(db: Database, block: Record) -> Iterable[Row]:
    return map(dict, db.run("SELECT * FROM reviews WHERE block_id = ? ORDER BY rowid", block.row["id"]))


def _copy_samples(db: Database, bundle: Database, block: Record) -> None:
    chunks = db.run("SELECT data FROM chunks WHERE block_id = ? ORDER BY first_sample", block.row["id"])
    data = b"".join(chunk[0] for chunk in chunks)
    bundle.put("chunks", {"block_id": block.row["id"], "first_sample": 0, "data": data})
