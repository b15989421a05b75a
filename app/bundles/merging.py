"""Merging a bundle into a study: new records are added, and the histories of shared ones are pooled."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

from trailpen.app.bundles import matching, timeline
from trailpen.app.bundles.bundle import Record, opened_bundle, records
from trailpen.app.bundles.erasures import without_erased
from trailpen.app.bundles.matching import LeftOut
from trailpen.app.bundles.merged import Merged
from trailpen.app.errors import InputError
from trailpen.app.operations.changes import disagreement_text
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.aliases import add_aliases, own_id
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.database import Database
from trailpen.app.study.disagreements import open_disagreements
from trailpen.app.study.erasure import finish_erasing
from trailpen.app.study.facts import facts_of
from trailpen.app.study.history import Change, because, by_field, load_changes, store_changes
from trailpen.app.study.joining import absorb
from trailpen.app.study.log import log
from trailpen.app.study.long_work import all_or_nothing
from trailpen.app.study.marks import is_erased_visit
from trailpen.app.study.notices import apply_notices, notices_of
from trailpen.app.study.pooling import bring_into_force, pool, unknown
from trailpen.app.study.records import Row, change_facts, changes_of, find_row, get_row
from trailpen.app.study.reviews import parse_review
from trailpen.app.study.settings import Settings
from trailpen.app.study.study import Study
from trailpen.drivers.pen import SAMPLE


def merge_bundle(
    study: Study,
    path: Path,
    key: str,
    same_people: Collection[str] = (),
    preview: bool = False,
    progress: Progress = quiet,
) -> Merged:
    """All or nothing. `same_people` are IDs that the user knows to mean the same person in both."""
    study.require("research")
    with opened_bundle(path, key) as bundle:
        merged = all_or_nothing(study, partial(merge_from, study, bundle, same_people), progress, preview)
    if merged.erased_here and not preview:
        finish_erasing(study)
    return merged


def merge_from(study: Study, bundle: Database, same_people: Collection[str], progress: Progress) -> Merged:
    """Within the caller's transaction, and whatever the account's roles."""
    try:
        about = bundle.run("SELECT settings, demo FROM study")[0]
        if (test := Settings.from_json(about["settings"]).test) != study.settings.test:
            raise InputError(
                f"The bundle holds the {test} test, which this study does not give. Choose another."
            )
        if bool(about["demo"]) != study.is_demo:
            raise InputError("The bundle would mix the demo's people with real ones. Choose another study.")
        return _Merger(study, bundle, {code.casefold() for code in same_people}).merge(progress)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError("The bundle is damaged. Ask for it to be exported again.") from error


class _Merger:
    def __init__(self, study: Study, bundle: Database, same_people: set[str]) -> None:
        self._study, self._db, self._bundle, self._same_people = study, study.db, bundle, same_people
        self._merged = Merged()
        #: By table. They come from the study, never from the file.
        self._columns = {
            table: [column["name"] for column in study.db.run(f"PRAGMA table_info({table})")]
            for table in ("participants", "visits", "blocks")
        }
        #: By their id in the bundle: our id for each person who is merged, and the shift of their days.
        self._ids: dict[str, str] = {}
        self._shifts: dict[str, timedelta] = {}
        #: Our ids of the people who have gained anything, and of those with a new date or birth.
        self._changed: set[str] = set()
        self._dated_anew: set[str] = set()

    @cached_property
    def _dated(self) -> dict[str, list[str]]:
        return timeline.visits_by_person(self._bundle)

    def merge(self, progress: Progress) -> Merged:
        db, merged = self._db, self._merged
        consenting = dict(map(tuple, db.run("SELECT id, code FROM participants WHERE research_consent")))
        disputed_before = {(one.subject, one.field) for one in open_disagreements(self._study)}
        everyone = sorted(records(self._bundle, "participants", "TRUE"), key=lambda one: one.row["code"])
        people = without_erased(db, self._bundle, everyone, merged)
        # Known people go first, since one who was renamed may have freed a newcomer's ID.
        known = [theirs for theirs in people if matching.known_rows(db, self._bundle, theirs)]
        newcomers = [theirs for theirs in people if not matching.known_rows(db, self._bundle, theirs)]
        for group in (known, newcomers):
            for done, theirs in enumerate(group):
                progress("Matching the people", 0.1 * done / len(group))
                try:
                    self._merge_person(theirs)
                except LeftOut as why:
                    self._leave_out(theirs, why)
            refused = matching.take_new_codes(db, set(self._ids.values()))
        merged.conflicts += refused
        for done, theirs in enumerate(people):
            progress("Merging the visits", 0.1 + 0.9 * done / len(people))
            if theirs.row["id"] in self._ids:
                self._merge_visits(theirs)
        for person_id in sorted(self._changed):
            log(self._study, "merged from a bundle", person_id, changes=True)
        merged.added["corrections"] += apply_notices(self._study, notices_of(self._bundle)).visits_changed
        without = db.run("SELECT id, code FROM participants WHERE NOT research_consent ORDER BY code")
        merged.consent_withdrawn = [code for person_id, code in without if person_id in consenting]
        person_ids = set(self._ids.values())
        disputes = [
            one
            for one in open_disagreements(self._study)
            if one.participant_id in person_ids or (one.subject, one.field) not in disputed_before
        ]
        merged.conflicts += [disagreement_text(self._study, one) for one in disputes]
        merged.added, merged.disagreements = +merged.added, len(disputes)
        return merged

    def _leave_out(self, theirs: Record, why: LeftOut) -> None:
        """A pseudonymised copy of what we already hold is not worth a word."""
        visits = self._bundle.run("SELECT id FROM visits WHERE participant_id = ?", theirs.row["id"])
        if not (theirs.row["coded"] and all(find_row(self._db, "visits", row[0]) for row in visits)):
            self._merged.conflicts.append(f"{theirs.row['code']} was left out: {why}.")

    def _merge_person(self, theirs: Record) -> None:
        db, their_id = self._db, theirs.row["id"]
        known = matching.known_rows(db, self._bundle, theirs)
        for ours in known:
            matching.check_same_kind(ours, theirs.row)
        if not known and (twin := matching.twin_of(db, self._bundle, theirs, self._same_people)):
            if twin["id"] in self._ids.values():
                raise LeftOut("another of the bundle's people has that ID here. Change that ID")
            known = [twin]
        our_id = known[0]["id"] if known else their_id
        if theirs.row["coded"]:
            timeline.check_knows_joins(db, self._bundle, theirs, known)
            self._shifts[their_id] = timeline.shift_of(
                db, self._bundle, our_id, self._dated.get(their_id, [])
            )
        for other in known[1:]:
            absorb(db, our_id, other["id"])
            self._ids = {one: own_id(db, ours) for one, ours in self._ids.items()}
            self._changed.add(our_id)
        # A withdrawal may have arrived before the person did.
        other_ids = [one for one in matching.all_ids(self._bundle, theirs) if one != our_id]
        early = [change for one in other_ids for change in load_changes(db, "subject = ?", one)]
        db.run_many("DELETE FROM history WHERE subject = ?", [[one] for one in other_ids])
        self._ids[their_id] = our_id
        self._take(theirs, our_id, their_id, early)
        add_aliases(db, our_id, *other_ids)
        if theirs.row["pseudonym"] != get_row(db, "participants", our_id)["pseudonym"]:
            add_aliases(db, our_id, theirs.row["pseudonym"])

    def _merge_visits(self, person: Record) -> None:
        db, their_id = self._db, person.row["id"]
        our_id, shift = self._ids[their_id], self._shifts.get(their_id, timedelta(0))
        visits = records(self._bundle, "visits", "participant_id = ?", their_id)
        for visit in visits:
            if is_erased_visit(db, self._bundle, visit.row["id"]) and not find_row(
                db, "visits", visit.row["id"]
            ):
                continue
            started_at = timeline.shifted_moment(visit.row["started_at"], shift)
            placed = visit.row | {"participant_id": our_id, "started_at": started_at}
            self._take(visit._replace(row=placed), visit.row["id"], their_id)
            _check_visit(get_row(db, "visits", visit.row["id"]))
            for block in records(self._bundle, "blocks", "visit_id = ?", visit.row["id"]):
                self._merge_block(block, their_id)
        if their_id in self._shifts:
            self._keep_timeline(person, shift, {visit.row["id"] for visit in visits})

    def _keep_timeline(self, person: Record, shift: timedelta, merged_ids: set[str]) -> None:
        """Date the visits that a pseudonymised bundle only mentions, and fit the birth to the new dates."""
        db, their_id = self._db, person.row["id"]
        our_id = self._ids[their_id]
        for visit_id in self._dated.get(their_id, []):
            if visit_id not in merged_ids and (row := find_row(db, "visits", visit_id)):
                self._take(
                    Record("visits", row, timeline.place_of(self._bundle, visit_id)), visit_id, their_id
                )
        born = timeline.shifted_birth(person.row["born"], shift)
        ours = get_row(db, "participants", our_id)
        is_disputed = db.run("SELECT 1 FROM disagreements WHERE subject = ? AND field = 'born'", our_id)
        if our_id in self._dated_anew and (is_disputed or born != (ours["born"] or None)):
            with because("Fitted to the days in a pseudonymised bundle"):
                change_facts(self._study, "participants", our_id, {"born": born})

    def _merge_block(self, block: Record, their_person_id: str) -> None:
        db, bundle, block_id = self._db, self._bundle, block.row["id"]
        is_new = find_row(db, "blocks", block_id) is None
        if is_new:
            sheet = bundle.run("SELECT id, definition FROM sheets WHERE id = ?", block.row["sheet_id"])[0]
            db.run("INSERT OR IGNORE INTO sheets VALUES (?, ?)", *sheet)
        self._take(block, block_id, their_person_id)
        if is_new:
            ((data,),) = bundle.run("SELECT data FROM chunks WHERE block_id = ?", block_id)
            if len(data) != block.row["samples"] * SAMPLE.itemsize:
                raise ValueError(block_id)
            db.put("chunks", {"block_id": block_id, "first_sample": 0, "data": data})
        for review_id, data in bundle.run("SELECT id, data FROM reviews WHERE block_id = ?", block_id):
            if not db.run("SELECT 1 FROM reviews WHERE id = ?", review_id):
                parse_review(data)
                db.put("reviews", {"id": review_id, "block_id": block_id, "data": data})
                self._merged.added["reviews"] += 1

    def _take(
        self, theirs: Record, subject: str, their_person_id: str, early: Collection[Change] = ()
    ) -> None:
        """Add a record as `subject`, or pool its history with that of the one that we have."""
        db, table, person_id = self._db, theirs.table, self._ids[their_person_id]
        ours, changes = find_row(db, table, subject), [*early, *theirs.changes]
        if their_person_id in self._shifts:
            changes = self._on_our_timeline(theirs, ours, their_person_id) + list(early)
        if ours is None:
            has_notices = early or db.run("SELECT 1 FROM history WHERE subject = ?", subject)
            db.put(table, {name: theirs.row[name] for name in self._columns[table]})
            store_changes(db, [replace(change, subject=subject, import_number=None) for change in changes])
            if has_notices or len(changes) > len(by_field(changes)):  # or the row is right as it came
                bring_into_force(db, table, subject)
            self._merged.added[table] += 1
            self._changed.add(person_id)
            return
        has_news = pool(db, table, subject, changes)
        if has_news:
            self._changed.add(person_id)
        if has_news or table != "blocks":
            self._merged.added.update(bring_into_force(db, table, subject))

    def _on_our_timeline(self, theirs: Record, ours: Row | None, their_person_id: str) -> list[Change]:
        """A pseudonymised record's changes, with our days and ids, and our values as their old ones."""
        db, table = self._db, theirs.table
        held = changes_of(db, table, ours) if ours else []
        changes = timeline.with_our_ids(held, timeline.shifted(theirs.changes, self._shifts[their_person_id]))
        days = {change.id: change.new for change in held if change.field == "date"}
        # A visit that was joined or moved to this person still counts from someone else's first visit.
        misplaced = [one for one in changes if one.field == "date" and days.get(one.id, one.new) != one.new]
        if misplaced and ours and not timeline.was_moved_since(held, changes):
            store_changes(db, misplaced)
            self._dated_anew.add(self._ids[their_person_id])
        if any(change.field in ("date", "born") for change in unknown(held, changes)):
            self._dated_anew.add(self._ids[their_person_id])
        facts = facts_of(table, ours) if ours else {}
        return [replace(change, old=facts.get(change.field)) for change in changes]


def _check_visit(row: Row) -> None:
    """Raise if a value from the bundle could not be read later."""
    datetime.fromisoformat(row["started_at"])
    Assessment.model_validate_json(row["assessment"])
