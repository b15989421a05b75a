"""Importing a table. What needs pandas is loaded late, so that the window can name these operations."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from trailpen.analysis.trail.catalogue import TESTS
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError, naming
from trailpen.app.imports.options import Column, TableOptions
from trailpen.app.imports.report import Report, run_import
from trailpen.app.operations.assessing import known_score_names
from trailpen.app.operations.stopwatch import stand_in
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.consent import consenting_ids
from trailpen.app.study.sheets import sheets_to_give
from trailpen.app.study.study import Study

MAX_ROWS = 50_000
_EXAMPLES = 3
_PEOPLE_A_STEP = 50


def suggest_columns(path: Path, scores: Collection[str] = ()) -> list[Column]:
    """`scores` names the other tests that the study already has."""
    from trailpen.app.files.tables import read_table
    from trailpen.app.imports.columns import roles_of

    table = read_table(path)
    return [
        Column(name, [cell[:40] for cell in table[name].unique() if cell][:_EXAMPLES], role)
        for name, role in roles_of(table, {}, scores).items()
    ]


def import_table(
    study: Study, path: Path, options: TableOptions, preview: bool = False, progress: Progress = quiet
) -> Report:
    """All or nothing. A preview lists conflicts, and an import refuses them."""
    from trailpen.analysis.table import key_of
    from trailpen.app.files.tables import read_table
    from trailpen.app.imports.columns import recoded, roles_of, unknown_numbers
    from trailpen.app.imports.merging import Merger
    from trailpen.app.imports.rows import read_rows
    from trailpen.app.study.assessment import MOST_SCORES

    study.require("research")
    progress("Reading the table", 0)
    table = read_table(path)
    if len(table) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Split it, and import each part.")
    with naming(path):
        table = recoded(table, options.recodes)
        roles = roles_of(table, options.columns, known_score_names(study))
        if list(roles.values()).count("score") > MOST_SCORES:
            raise InputError(f"{path} has more than {MOST_SCORES} columns of scores. Leave some out.")
        rows = read_rows(table, roles, options.date_order)
        timed = any(row.values.keys() & {"a_time", "b_time"} for row in rows)
        sheets = _sheets(study, path, options) if timed else {}
        people = defaultdict(list)
        for row in rows:
            people[row.values["id"].encode().lower()].append(row)  # the study folds the case of ASCII only
        for own_rows in people.values() if options.consent else ():
            if not any("consent" in row.values for row in own_rows):
                own_rows[0].values["consent"] = True
        unknown = [
            name for name in unknown_numbers(table, roles) if key_of(name) not in map(key_of, options.columns)
        ]

        def merge(report: Report, progress: Progress) -> None:
            report.columns, merger = roles, Merger(study, options, sheets, report)
            for done, own_rows in enumerate(people.values()):
                if done % _PEOPLE_A_STEP == 0:
                    progress("Comparing with the study", done / len(people))
                merger.merge(own_rows)
            if unknown:
                report.note(
                    f"These columns of numbers are not imported: {', '.join(unknown)}. If one holds a test's "
                    "scores, and no record numbers, say so with --column NAME=score."
                )
            if lacking := len(merger.person_ids - consenting_ids(study)):
                report.note(
                    f"No research consent is recorded for {lacking} of these people, so statistics and "
                    "exports leave them out. If they gave it, add a consent column, or say that all did "
                    "(--consent)."
                )

        return run_import(study, merge, str(path), preview, progress, options.reason)


def _sheets(study: Study, path: Path, options: TableOptions) -> dict[str, Sheet]:
    """For parts A and B."""
    test = study.settings.test
    if not options.test:
        raise InputError(
            f"{path} has stopwatch times. Say which test they are from, with --test {' or '.join(TESTS)}."
        )
    if options.test.lower() != test:
        raise InputError(
            f"{path} has times that are not from this study's test, the {TESTS[test]}. Import them into a "
            "study of their own test, or leave them out with --column NAME=ignore."
        )
    sheets = [sheet for sheet in sheets_to_give(study) if not sheet.practice]
    return {sheet.role: sheet if options.same_sheets else stand_in(sheet) for sheet in sheets}
