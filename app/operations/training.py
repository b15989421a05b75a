"""Training a screen on a study's labelled visits, or on a table."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.findings import Finding
from trailpen.analysis.screen.cohort import Cohort, Example, cohort_of
from trailpen.analysis.screen.model import Origin
from trailpen.analysis.screen.table_cohort import Roles, table_cohort
from trailpen.analysis.screen.training import Trained, train
from trailpen.analysis.trail.template import Recipe
from trailpen.app.errors import naming
from trailpen.app.files.tables import read_table
from trailpen.app.operations.measuring import case_of, measures_of
from trailpen.app.operations.models import check_usable
from trailpen.app.operations.screening import parts_to_review, why_withheld
from trailpen.app.operations.table_consent import consenting_rows
from trailpen.app.progress import Progress, part_of, quiet
from trailpen.app.study.consent import consenting_ids
from trailpen.app.study.models import code_member, members_of, model_cards, remove_model, save_model
from trailpen.app.study.participants import list_participants
from trailpen.app.study.settings import Settings
from trailpen.app.study.study import Study
from trailpen.app.study.visits import all_visits


@dataclass(frozen=True)
class Training:
    trained: Trained
    #: How many visits could not be used, by reason.
    left_out: dict[str, int]
    #: The paper's analyses, if they were asked for.
    findings: list[Finding]
    #: Of a table: the column of people, our feature by column, and why each unused column is so.
    person: str | None = None
    matches: dict[str, str] | None = None
    unused_columns: dict[str, str] | None = None


def train_study(
    study: Study,
    recipe: Recipe = "stable",
    analyses: bool = False,
    consenting_only: bool = False,
    progress: Progress = quiet,
) -> Training:
    """The model takes the place of the last one trained so. Simulated visits count in the demo study only.

    The analyses are research, so with them only consenting people count.
    """
    study.require("results")
    consenting = consenting_ids(study)
    people = {person.id: person for person in list_participants(study)}
    visits = [visit for visit in all_visits(study) if visit.diagnosis]
    measured = measures_of(study, [visit.id for visit in visits], part_of(progress, 0, 0.3), recipe)
    examples: dict[str, Example] = {}
    left_out: Counter[str] = Counter()
    for visit in visits:
        person, blocks = people[visit.participant_id], measured[visit.id]
        if (consenting_only or analyses) and person.id not in consenting:
            left_out["no research consent"] += 1
        elif not study.is_demo and any(block.outcome.simulated for block in blocks):
            left_out["simulated"] += 1
        elif parts_to_review([block.outcome for block in blocks]):
            left_out["needs review"] += 1
        elif why_withheld(visit, blocks):
            left_out["limited, refused or spoilt"] += 1
        else:
            examples[visit.id] = Example(person.id, visit.diagnosis or "", case_of(person, visit, blocks))
    tested = [(visit_id, e) for visit_id, e in examples.items() if e.case.parts.keys() & {"a", "b"}]
    try:
        cohort = cohort_of([example for _, example in tested], recipe)
    except AnalysisError as error:
        reasons = "".join(f" Visits left out ({why}): {count}." for why, count in left_out.items())
        raise AnalysisError(f"{error}{reasons}") from error
    used = [tested[row] for row in cohort.scopes[-1][1]]
    left_out["part A or B not given"] = len(examples) - len(used)
    consent = all(example.person in consenting for _, example in used)
    origin = Origin(source="study", test=study.settings.test, simulated=study.is_demo, consent=consent)
    trained, findings = _train(cohort, origin, analyses, part_of(progress, 0.3, 1))
    folds = {member: trained.folds[e.person] for visit_id, e in used for member in (visit_id, e.person)}
    with study.db.transaction():
        for card in model_cards(study):
            if card.source == "study" and members_of(study, card.id):
                remove_model(study, card.id)
        save_model(study, trained.model, trained.without_fold, folds)
    return Training(trained, dict(+left_out), findings)


def train_table(
    path: Path,
    roles: Roles,
    test: str | None = None,
    analyses: bool = False,
    progress: Progress = quiet,
    study: Study | None = None,
) -> Training:
    """`test` is the one that the scores are from. Without it the model is validated, but cannot screen."""
    test = test and Settings.of(test).test
    progress("Reading the table", 0)
    given = read_table(path)
    table = consenting_rows(given, study)
    with naming(path):
        found = table_cohort(table, roles)
        origin = Origin(source="table", test=test, simulated=cells.is_simulated(table), consent=None)
        trained, findings = _train(found.cohort, origin, analyses, progress)
    left_out = Counter(
        {"no label, or not valid": found.unused_rows, "no research consent": len(given) - len(table)}
    )
    return Training(trained, dict(+left_out), findings, found.person, found.matches, found.left_out)


def train_table_into(
    study: Study,
    path: Path,
    roles: Roles,
    test: str | None,
    analyses: bool = False,
    progress: Progress = quiet,
) -> Training:
    """Someone whose ID stands in the table's column of people gets held-out screens."""
    training = train_table(path, roles, test, analyses, progress, study)
    trained = training.trained
    check_usable(study, trained.model.card)
    folds = {code_member(person): fold for person, fold in trained.folds.items()} if training.person else {}
    save_model(study, trained.model, trained.without_fold if folds else (), folds)
    return training


def _train(
    cohort: Cohort, origin: Origin, analyses: bool, progress: Progress
) -> tuple[Trained, list[Finding]]:
    growing = 0.2 if analyses else 1
    trained = train(cohort, origin, lambda share: progress("Growing and validating forests", growing * share))
    if not analyses:
        return trained, []
    from trailpen.analysis.screen.comparison import paper_findings

    comparing = part_of(progress, growing, 1)
    return trained, paper_findings(cohort, lambda share: comparing("Running the paper's analyses", share))
