"""The sheets that a study keeps: those it has used, and the site's own."""

import hashlib
from functools import lru_cache

from trailpen.analysis.trail.catalogue import ROLES, built_in_sheets
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError
from trailpen.app.study.database import Database
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study


def keep_sheet(db: Database, sheet: Sheet) -> str:
    """Returns its id."""
    definition = sheet.model_dump_json()
    sheet_id = hashlib.sha256(definition.encode()).hexdigest()
    db.run("INSERT OR IGNORE INTO sheets VALUES (?, ?)", sheet_id, definition)
    return sheet_id


def adopt_sheet(study: Study, sheet: Sheet) -> None:
    """From now on it is given in place of the built-in sheet for its part."""
    test = study.settings.test
    if sheet.test != test or sheet.role not in ROLES:
        raise InputError(
            f"{sheet.name} is not part A or B of this study's test ({test}). Correct its test or part."
        )
    if len(sheet.anchors) < 4:
        raise InputError(f"{sheet.name} cannot be aligned. It needs four marks, or four targets.")
    with logged(study, "set up", "adopted a sheet"):
        study.db.put("own_sheets", {"role": sheet.role, "sheet_id": keep_sheet(study.db, sheet)}, key="role")


def drop_own_sheets(study: Study) -> None:
    """Blocks that were given on them keep their copies."""
    with logged(study, "set up", "went back to the built-in sheets"):
        study.db.run("DELETE FROM own_sheets")


def own_sheets(study: Study) -> dict[str, Sheet]:
    rows = study.db.run("SELECT role, definition FROM own_sheets JOIN sheets ON id = sheet_id")
    return {role: parse_sheet(definition) for role, definition in rows}


def sheets_to_give(study: Study, form: int = 1) -> list[Sheet]:
    own = own_sheets(study)
    return [own.get(sheet.role, sheet) for sheet in built_in_sheets(study.settings.test, form)]


@lru_cache(maxsize=64)
def parse_sheet(definition: str) -> Sheet:
    return Sheet.model_validate_json(definition)
