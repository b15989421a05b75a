"""Training the study's screen on its labelled visits."""

from collections import Counter
from dataclasses import dataclass

from trailpen.analysis.screen.case import Case
from trailpen.analysis.screen.model import Card
from trailpen.analysis.screen.training import Example, train
from trailpen.app.operations.scores import case_of, is_simulated, measures_of
from trailpen.app.progress import Progress, quiet
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.models import save_model
from trailpen.app.study.participants import get_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import labelled_visits

_MEASURING_SHARE = 0.7


@dataclass(frozen=True)
class Training:
    card: Card
    #: How many labelled visits could not be used, by reason.
    left_out: dict[str, int]


def train_study(study: Study, progress: Progress = quiet) -> Training:
    """Simulated visits count in the demo study only."""
    visits = labelled_visits(study)
    examples: dict[str, Example] = {}
    left_out: Counter[str] = Counter()
    for done, visit in enumerate(visits):
        progress("Measuring the visits", _MEASURING_SHARE * done / len(visits))
        blocks = blocks_of(study, visit.id)
        if is_simulated(blocks) and not study.is_demo:
            left_out["simulated"] += 1
            continue
        if visit.limited_by:
            left_out["limited by a noted condition"] += 1
            continue
        measured = [(block, measures_of(study, block)) for block in blocks]
        case = case_of(get_participant(study, visit.participant_id), visit, measured)
        if case.unfinished_parts:
            left_out["part A or B not finished"] += 1
        elif case.is_stopwatch:
            left_out["stopwatch scores"] += 1
        else:
            examples[visit.id] = Example(visit.participant_id, visit.diagnosis or "", case)

    sheets = _commonest_sheets([example.case for example in examples.values()])
    usable = {visit_id: example for visit_id, example in examples.items() if example.case.is_on(sheets)}
    left_out["on other sheets"] = len(examples) - len(usable)

    def on_forest(done: int, total: int) -> None:
        progress("Growing and validating forests", _MEASURING_SHARE + (1 - _MEASURING_SHARE) * done / total)

    trained = train(list(usable.values()), sheets, study.is_demo, on_forest)
    save_model(study, trained.model, dict(zip(usable, trained.held_out, strict=True)))
    return Training(trained.model.card, dict(+left_out))


def _commonest_sheets(cases: list[Case]) -> dict[str, str]:
    """Times on different sheets cannot be compared, so a model belongs to one sheet in each role."""
    counts = Counter(pair for case in cases for pair in case.sheets.items())
    return dict(pair for pair, _ in reversed(counts.most_common()))
