"""Merging a bundle into a study. It only adds: where the two disagree, the study's own value stays."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from trailpen.app.bundles.bundle import opened_bundle
from trailpen.app.errors import InputError
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.blocks import get_block
from trailpen.app.study.database import Database
from trailpen.app.study.erasure import was_erased
from trailpen.app.study.log import log
from trailpen.app.study.participants import Participant, name_key, save_participant
from trailpen.app.study.reviews import parse_review
from trailpen.app.study.settings import Settings
from trailpen.app.study.study import Study
from trailpen.app.study.visits import get_visit
from trailpen.drivers.pen import SAMPLE

#: What a visit or a participant has if nothing was entered.
_EMPTY = (None, "", "{}")


@dataclass
class Merged:
    #: By table: participants, visits, blocks and reviews; and `details` for empty fields that were filled.
    added: Counter[str] = field(default_factory=Counter)
    #: People who were erased here, and so stay out.
    erased: int = 0
    conflicts: list[str] = field(default_factory=list)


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
    with opened_bundle(path, key) as bundle, study.db.transaction(keep=not preview):
        merger = _Merger(study, bundle, {code.casefold() for code in same_people})
        try:
            about = bundle.run("SELECT settings, demo FROM study")[0]
            if (test := Settings.from_json(about["settings"]).test) != study.settings.test:
                raise InputError(
                    f"{path} holds the {test} test, which this study does not give. Choose another."
                )
            if bool(about["demo"]) != study.is_demo:
                raise InputError(f"{path} would mix the demo's people with real ones. Choose another study.")
            for done, person in enumerate(people := bundle.run("SELECT * FROM participants ORDER BY code")):
                progress("Merging the visits", done / len(people))
                merger.merge_person(person)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged. Ask for it to be exported again.") from error
    return merger.merged


@dataclass
class _Merger:
    study: Study
    bundle: Database
    same_people: set[str]
    merged: Merged = field(default_factory=Merged)

    def merge_person(self, theirs: Any) -> None:
        visits = self.bundle.run("SELECT * FROM visits WHERE participant_id = ? ORDER BY rowid", theirs["id"])
        ours, code = self._own("participants", theirs["id"]), theirs["code"]
        if not ours and was_erased(self.study, None, theirs["id"], *(visit["id"] for visit in visits)):
            self.merged.erased += 1
            return
        before, held = self.merged.added.total(), [self._own("visits", visit["id"]) for visit in visits]
        # Two desks that each registered someone know them by different ids, but share their visits.
        owners = [visit["participant_id"] for visit in held if visit]
        ours = (
            ours
            or self._own("participants", code, "code")
            or (owners and self._own("participants", owners[0]))
        )
        if not ours and was_erased(self.study, code):
            self.merged.conflicts.append(
                f"{code} was left out: someone with that ID was erased here. If this is another person, "
                "register them here first."
            )
            return
        if not ours:
            person = Participant(**{name: theirs[name] for name in vars(Participant(""))})
            self.merged.added["participants"] += 1
            ours = vars(save_participant(self.study, person))
        elif why := self._why_not_same(ours, theirs, ours["id"] in (theirs["id"], *owners)):
            if not all(held) or code != theirs["pseudonym"]:
                self.merged.conflicts.append(f"{code} was left out: {why}.")
            return
        else:
            self._fill(
                "participants", ours, theirs, code, ("sex", "education_years", "hand", "research_consent")
            )
            self._fill("participants", ours, theirs, None, ("name", "born"))
        for visit in visits:
            self._merge_visit(visit, ours["id"], code)
        if self.merged.added.total() > before:
            log(self.study, "merged from a bundle", ours["id"], changes=True)

    def _why_not_same(self, ours: Any, theirs: Any, known: bool) -> str | None:
        """It names nobody, since a researcher may be reading."""
        if ours["code"].casefold() != theirs["code"].casefold():
            return f"their visits are under {ours['code']} here. Use one ID in both, and an identified bundle"
        if known or theirs["code"].casefold() in self.same_people:
            return None
        names = [name_key(row["name"]) for row in (ours, theirs)]
        births = sorted((ours["born"], theirs["born"]), key=len)  # a year alone agrees with any day in it
        agreed = [names[0] == names[1]] if all(names) else []
        agreed += [births[1].startswith(births[0])] if births[0] else []
        if agreed and all(agreed):
            return None
        doubt = "has another name or birth date" if agreed else "has no name or birth date to compare"
        return (
            f"the {ours['code']} of this study {doubt}. Change that ID, or confirm that they are one person"
        )

    def _merge_visit(self, theirs: Any, person_id: str, code: str) -> None:
        if ours := self._own("visits", theirs["id"]):
            where = f"{code}, visit of {ours['started_at'][:10]}"
            if ours["participant_id"] != person_id:
                self.merged.conflicts.append(
                    f"{where}: it is filed under someone else here. Move it in one study."
                )
                return
            self._fill("visits", ours, theirs, where, ("diagnosis", "conditions", "note", "assessment"))
        else:
            self._add("visits", theirs, participant_id=person_id)
        merged = get_visit(self.study, theirs["id"])
        datetime.fromisoformat(merged.started_at), merged.assessment.changed()  # each raises if it is unsound
        for block in self.bundle.run("SELECT * FROM blocks WHERE visit_id = ? ORDER BY rowid", theirs["id"]):
            self._merge_block(block)

    def _merge_block(self, theirs: Any) -> None:
        db, block_id = self.study.db, theirs["id"]
        if not self._own("blocks", block_id):
            sheet = self.bundle.run("SELECT id, definition FROM sheets WHERE id = ?", theirs["sheet_id"])[0]
            db.run("INSERT OR IGNORE INTO sheets VALUES (?, ?)", *sheet)
            ((data,),) = self.bundle.run("SELECT data FROM chunks WHERE block_id = ?", block_id)
            if len(data) != theirs["samples"] * SAMPLE.itemsize:
                raise ValueError(block_id)
            # A bundle of format 2 holds no scores, and its blocks were given under the earlier rules.
            self._add("blocks", {"earlier_score": theirs["setup"] and "{}", **theirs})
            db.put("chunks", {"block_id": block_id, "first_sample": 0, "data": data})
        latest = get_block(self.study, block_id).review
        for review in self.bundle.run("SELECT * FROM reviews WHERE block_id = ? ORDER BY rowid", block_id):
            made = datetime.fromisoformat(parse_review(review["data"]).reviewed_at)
            is_later = not latest or made >= datetime.fromisoformat(latest.reviewed_at)
            if is_later and not self._own("reviews", review["id"]):
                self._add("reviews", review)
                db.run("UPDATE blocks SET stop_reason = ? WHERE id = ?", theirs["stop_reason"], block_id)

    def _fill(self, table: str, ours: Any, theirs: Any, where: str | None, names: tuple[str, ...]) -> None:
        """Differences are told of only if `where` says whose they are."""
        for name in (name for name in names if theirs[name] not in (*_EMPTY, ours[name])):
            cleared = self.study.db.run(
                "SELECT 1 FROM cleared WHERE visit_id = ? AND field = ?", ours["id"], name
            )
            if ours[name] in _EMPTY and not cleared:
                self.study.db.run(f"UPDATE {table} SET {name} = ? WHERE id = ?", theirs[name], ours["id"])
                self.merged.added["details"] += 1
            elif where:
                self.merged.conflicts.append(
                    f"{where}: the {name.replace('_', ' ')} differs, and was left as it is."
                )

    def _add(self, table: str, row: Any, **changes: object) -> None:
        """The columns' names come from the study, never from the file."""
        names = [column["name"] for column in self.study.db.run(f"PRAGMA table_info({table})")]
        self.study.db.put(table, {name: row[name] for name in names} | changes)
        self.merged.added[table] += 1

    def _own(self, table: str, value: str, column: str = "id") -> Any:
        return next(iter(self.study.db.run(f"SELECT * FROM {table} WHERE {column} = ?", value)), None)
