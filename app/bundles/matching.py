"""Finding a bundle's people in a study: by their random ids, or else by their ID, name and birth."""

from collections.abc import Collection

from trailpen.app.bundles.bundle import Record
from trailpen.app.study.aliases import aliases_of, own_id
from trailpen.app.study.database import Database
from trailpen.app.study.marks import is_erased_code, is_erased_visit
from trailpen.app.study.participants import name_key
from trailpen.app.study.pooling import facts_in_force
from trailpen.app.study.records import Row, find_row, get_row


class LeftOut(Exception):
    """A person cannot be merged. The message says why and what to do, and names nobody."""


def all_ids(bundle: Database, theirs: Record) -> list[str]:
    return [theirs.row["id"], *aliases_of(bundle, theirs.row["id"])]


def known_rows(db: Database, bundle: Database, theirs: Record) -> list[Row]:
    """Our records with any of their ids. There are several if they were joined in the other study."""
    ids = dict.fromkeys(own_id(db, one) for one in all_ids(bundle, theirs))
    return [row for one in ids if (row := find_row(db, "participants", one))]


def had_erased_visit(db: Database, bundle: Database, theirs: Record) -> bool:
    """Whether a visit that has always been theirs was erased here, with someone known by another id."""
    visits = bundle.run("SELECT id FROM visits WHERE participant_id = ?", theirs.row["id"])
    return any(is_erased_visit(db, bundle, visit_id) for (visit_id,) in visits)


def twin_of(db: Database, bundle: Database, theirs: Record, same_people: Collection[str]) -> Row | None:
    """Our record of someone whom both studies registered under one ID. None if they are new here."""
    code = theirs.row["code"]
    visits = bundle.run("SELECT id FROM visits WHERE participant_id = ?", theirs.row["id"])
    held = [row for (visit_id,) in visits if (row := find_row(db, "visits", visit_id))]
    owners = [get_row(db, "participants", visit["participant_id"]) for visit in held]
    for owner in owners:
        check_same_kind(owner, theirs.row)
    ours = next(map(dict, db.run("SELECT * FROM participants WHERE code = ?", code)), None)
    if ours is None:
        if is_erased_code(db, code) and not any(change.field == "id reused" for change in theirs.changes):
            raise LeftOut(
                "someone with that ID was erased here. If this is another person, register them here first"
            )
        return None
    check_same_kind(ours, theirs.row)
    if ours in owners or code.casefold() in same_people:
        return ours
    names = [name_key(row["name"]) for row in (ours, theirs.row)]
    births = sorted((ours["born"], theirs.row["born"]), key=len)  # a year alone agrees with any day in it
    agreed = [names[0] == names[1]] if all(names) else []
    if births[0]:
        agreed.append(births[1].startswith(births[0]))
    if agreed and all(agreed):
        return ours
    doubt = "has another name or birth date" if agreed else "has no name or birth date to compare"
    raise LeftOut(
        f"the {ours['code']} of this study {doubt}. Change that ID, or confirm that they are one person"
    )


def check_same_kind(ours: Row, theirs: Row) -> None:
    """True dates and pseudonymised ones cannot stand in one record."""
    if ours["coded"] != theirs["coded"]:
        raise LeftOut(
            f"their visits are under {ours['code']} here. Use one ID in both, and an identified bundle"
        )


def take_new_codes(db: Database, person_ids: Collection[str]) -> list[str]:
    """Give these people the IDs that their histories call for, and say which could not have theirs."""
    held = {code.casefold(): person_id for person_id, code in db.run("SELECT id, code FROM participants")}
    wanted = {}
    for person_id in person_ids:
        code = facts_in_force(db, "participants", person_id)[0]["id"]
        if code != get_row(db, "participants", person_id)["code"]:
            wanted[person_id] = code
    refused = []
    while clash := _first_clash(wanted, held):
        old = get_row(db, "participants", clash)["code"]
        refused.append(
            f"{old} was renamed {wanted.pop(clash)}, but that ID is in use here. Change one, or join them."
        )
    for person_id in wanted:  # all step aside first, since two may have changed places
        db.run("UPDATE participants SET code = id WHERE id = ?", person_id)
    for person_id, code in wanted.items():
        db.run("UPDATE participants SET code = ? WHERE id = ?", code, person_id)
    return refused


def _first_clash(wanted: dict[str, str], held: dict[str, str]) -> str | None:
    """Someone who wants an ID that its holder keeps, or that another wants too."""
    taken = {code for code, person_id in held.items() if person_id not in wanted}
    for person_id, code in wanted.items():
        if code.casefold() in taken:
            return person_id
        taken.add(code.casefold())
    return None
