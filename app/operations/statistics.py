"""The statistics, on a table file or on the open study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from trailpen.analysis import table as cells
from trailpen.analysis.findings import Finding
from trailpen.analysis.screen.case import LABELS
from trailpen.analysis.statistics.norm import Norm, freeze_norm
from trailpen.analysis.statistics.plan import Method, Plan
from trailpen.analysis.statistics.run import analyse
from trailpen.analysis.statistics.suggest import suggest_plan
from trailpen.app.errors import InputError, naming
from trailpen.app.files.tables import read_table
from trailpen.app.notice import SIMULATED
from trailpen.app.operations.study_table import MMSE_COLUMNS, study_table
from trailpen.app.operations.table_consent import consenting_rows
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.frozen_norm import set_frozen_norm
from trailpen.app.study.log import log
from trailpen.app.study.study import Study

_MOST_LEVELS = 30
_NOT_PSEUDONYMISED = "Not pseudonymised: the results rest on true ages, and show typed names."


@dataclass(frozen=True)
class Data:
    table: pd.DataFrame
    #: None for the open study.
    path: Path | None
    about: str
    simulated: bool
    maxima: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Overview:
    """What someone needs to know of the data to confirm a plan."""

    about: str
    #: Each column's values, or none if it has many.
    columns: dict[str, list[str]]
    plan: Plan


@dataclass(frozen=True)
class Outcome:
    about: str
    plan: Plan
    tables: dict[str, pd.DataFrame]
    findings: list[Finding]


def load_data(study: Study | None, path: Path | None, progress: Progress = quiet) -> Data:
    """The file if one is given, or else the study."""
    progress("Reading the data", 0)
    if path:
        given, maxima, name = read_table(path), None, path.name
        table = consenting_rows(given, study)
        refused = len(given) - len(table)
        note = f"Left out (rows without research consent): {refused}." if refused else ""
        simulated = cells.is_simulated(table)
    else:
        assert study
        table, note, maxima = study_table(study, progress)
        name, simulated = "The study", study.is_demo
    about = f"{SIMULATED}. " * simulated + f"{name}: {len(table):,} rows. {note}".strip()
    return Data(table, path, about, simulated, maxima)


def suggested(data: Data, methods: Sequence[Method]) -> Plan:
    plan = suggest_plan(data.table, methods)
    if data.path:
        return plan
    roles = {role: column for role, column in MMSE_COLUMNS.items() if column in data.table}
    # The published groups are of people with Alzheimer's.
    groups = (
        (LABELS["ad"],)
        if "mmse" in methods and LABELS["ad"] in [*data.table.get("group", ())]
        else plan.groups
    )
    return plan.model_copy(
        update={"groups": groups, "roles": plan.roles.model_copy(update=roles), "maxima": data.maxima}
    )


def overview(
    study: Study, path: Path | None, plan: Plan | Sequence[Method], progress: Progress = quiet
) -> Overview:
    """With this plan, or with one suggested for these methods."""
    data = load_data(study, path, progress)
    levels = {
        name: sorted(set(cells.categories(data.table, name).tolist()) - {""}) for name in data.table.columns
    }
    columns = {name: values if len(values) <= _MOST_LEVELS else [] for name, values in levels.items()}
    return Overview(data.about, columns, plan if isinstance(plan, Plan) else suggested(data, plan))


def run_plan(
    study: Study | None, path: Path | None, plan: Plan, draws: Path | None = None, progress: Progress = quiet
) -> Outcome:
    data, stored = load_data(study, path, progress), read_table(draws) if draws else None
    with naming(draws):
        if stored is not None:
            for name in stored.columns:
                cells.numbers(stored, name)
    if study and not path:
        log(study, "ran the statistics")
    with naming(path):
        analysis = analyse(data.table, plan, stored, progress)
    about = data.about if path else f"{data.about} {_NOT_PSEUDONYMISED}"
    return Outcome(about, plan, analysis.tables, analysis.findings)


def freeze_controls(study: Study, path: Path | None, plan: Plan, progress: Progress = quiet) -> Norm:
    """From now on, a visit's result has its Z-scores against them."""
    data = load_data(study, path, progress)
    if data.simulated and not study.is_demo:
        raise InputError("Simulated people cannot be a real study's norm. Choose real controls.")
    with naming(path):
        norm = freeze_norm(data.table, plan)
    set_frozen_norm(study, norm)
    return norm
