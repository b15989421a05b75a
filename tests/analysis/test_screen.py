import csv

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from tests.shared import DATA, needs_shared
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.case import Case
from trailpen.analysis.screen.forest import grow_forest
from trailpen.analysis.screen.model import Model
from trailpen.analysis.screen.training import Example, train, validate
from trailpen.analysis.trail.features import BlockFeatures
from trailpen.analysis.trail.template import Figure

SHEETS = {"a": "sheet a", "b": "sheet b"}


def case(a_s, b_s, y_mm=0.0):
    points = np.column_stack([np.arange(40.0), np.full(40, y_mm)])
    figure = Figure(points, points, np.full(40, 1 / 40))
    blocks = {role: BlockFeatures({"completion_s": s}, figure) for role, s in (("a", a_s), ("b", b_s))}
    return Case(70, np.nan, 1, blocks, SHEETS)


def test_b_minus_a_and_b_over_a():
    assert case(40, 100).contrasts() == {"b_minus_a_s": 60, "b_over_a": 2.5}


def test_plain_arrays_give_scikit_learns_probabilities_with_missing_values():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 6))
    classes = (table[:, 0] + rng.normal(size=300)).round().clip(0, 2).astype(int)
    table[rng.random(table.shape) < 0.15] = np.nan
    expected = RandomForestClassifier(random_state=3).fit(table[:200], classes[:200]).predict_proba(table)
    np.testing.assert_allclose(
        grow_forest(table[:200], classes[:200], 3).probabilities(table), expected, atol=1e-12
    )


@needs_shared
def test_the_forest_separates_real_patients_from_controls_in_darwin():
    _, *rows = csv.reader((DATA / "tables" / "DARWIN.csv").read_text().splitlines())
    table, classes = (
        np.array([row[1:-1] for row in rows], float),
        np.array([int(row[-1] == "P") for row in rows]),
    )
    held_out, folds = np.empty((len(rows), 2)), np.arange(len(rows)) % 5
    for fold in range(5):
        seen = folds != fold
        held_out[~seen] = grow_forest(table[seen], classes[seen], 0).probabilities(table[~seen])
    assert validate(["healthy", "ad"], classes, held_out)[0].auc > 0.93


def test_validation_figures_on_a_worked_example():
    probabilities = np.array([[0.9, 0.1], [0.4, 0.6], [0.45, 0.55], [0.2, 0.8]])
    (row,) = validate(["healthy", "mci"], np.array([0, 0, 1, 1]), probabilities)
    assert (row.task, row.accuracy, row.auc) == ("healthy v mci", 3 / 4, 3 / 4)


def test_a_stored_model_screens_alike_and_its_template_is_the_controls_medoid():
    examples = [Example(f"h{n}", "healthy", case(40 + n, 100 + n, y_mm=n)) for n in range(11)]
    examples += [Example(f"p{n}", "ad", case(90 + n, 300 + n, y_mm=50 + n)) for n in range(15)]
    model = train(examples, SHEETS, simulated=False).model
    loaded = Model.from_bytes(model.to_bytes())
    assert loaded.card == model.card
    assert loaded.card.validation[0].auc == 1
    assert loaded.predictor.templates["sheet a"][0].tolist() == [0, 5]
    assert loaded.screen(case(95, 305, 55)) == {"healthy": 0, "ad": 1}


def test_repeated_visits_with_random_labels_validate_near_chance():
    rng = np.random.default_rng(1)
    people = [(f"p{n}", ("healthy", "mci")[n % 2], case(*rng.uniform(30, 200, 3))) for n in range(80)]
    assert 0.3 < train([Example(*p) for p in people * 3], SHEETS, False).model.card.validation[0].auc < 0.7


def test_too_small_a_group_is_refused_with_the_number_needed():
    examples = [Example(f"p{n}", "healthy" if n < 12 else "mci", case(40, 100)) for n in range(16)]
    with pytest.raises(AnalysisError, match=r"Healthy 12, MCI 4.*needs 10"):
        train(examples, SHEETS, simulated=False)
