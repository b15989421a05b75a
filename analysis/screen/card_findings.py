"""A forest's validation, for a reader."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trailpen.analysis.findings import GREY, NOTHING, Finding, Plot, Series
from trailpen.analysis.screen.calibration import VERDICTS
from trailpen.analysis.screen.case import label_text
from trailpen.analysis.screen.cohort import FOLDS
from trailpen.analysis.screen.model import ForestCard
from trailpen.analysis.screen.scope import KIND_TEXTS
from trailpen.analysis.screen.validation import Interval, Validation, share_interval

_DIAGONAL = Series("dashed", [0, 1], [0, 1], colour=GREY)


def card_findings(card: ForestCard) -> list[Finding]:
    return [_accuracy(card), _confusion(card), _calibration(card)]


def task_text(task: str) -> str:
    return " v ".join(map(label_text, task.split(" v ")))


def with_interval(value: float | None, interval: Interval | None) -> str:
    return NOTHING if interval is None else f"{value:.2f} ({interval[0]:.2f}\N{EN DASH}{interval[1]:.2f})"


def validation_table(rows: Sequence[Validation]) -> pd.DataFrame:
    measures = {
        "accuracy": "Accuracy",
        "auc": "AUC",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
    }
    return pd.DataFrame(
        {"Task": task_text(row.task), "Visits": row.visits}
        | {
            text: with_interval(getattr(row, n), getattr(row, f"{n}_interval"))
            for n, text in measures.items()
        }
        for row in rows
    )


def _accuracy(card: ForestCard) -> Finding:
    whole, baseline = card.impairment, card.baseline
    rows = [*card.validation, *[whole] * (len(card.people) > 2), *filter(None, [baseline])]
    sentence = (
        f"From {KIND_TEXTS[card.scope.kind]}, the forest tells {label_text(next(iter(card.people)))} from "
        f"the rest with an AUC of {with_interval(whole.auc, whole.auc_interval)}, where 0.5 is chance and 1 "
        "is perfect."
    )
    if baseline:
        sentence += f" Age and education alone give {with_interval(baseline.auc, baseline.auc_interval)}."
    if not card.beats_chance:
        sentence += " That is no better than chance, so it gives no screens."
    sentence += f" The figures are from {FOLDS} folds split by person, with 95% intervals."
    curves = [
        Series("line", [0, *np.linspace(0, 1, len(row.roc))], [0, *row.roc], task_text(row.task), colour)
        for colour, row in enumerate([row for row in rows if row.roc][-6:])
    ]
    plot = Plot("ROC curves", "False positives (1 - specificity)", "Sensitivity", [_DIAGONAL, *curves])
    return Finding("Accuracy", sentence, validation_table(rows), [plot])


def _confusion(card: ForestCard) -> Finding:
    names, counts = [*map(label_text, card.people)], np.array(card.validation[-1].confusion)
    notes = [(float(x), float(y), str(count)) for (y, x), count in np.ndenumerate(counts)]
    shades = counts / counts.sum(axis=1, keepdims=True)
    plot = Plot("Confusion, in visits", "Most probable label", "Diagnosis", (), names, names, shades, notes)
    table = pd.DataFrame(card.verdicts, columns=[f"Impairment {verdict}" for verdict in VERDICTS])
    table.insert(0, "Diagnosis", names)
    sentence = (
        f"Left out of training, {sum(row[0] for row in card.verdicts[1:])} of {counts[1:].sum()} patients' "
        f"visits would be headed “impairment unlikely”, and {card.verdicts[0][-1]} of {counts[0].sum()} "
        "controls' visits “impairment likely”."
    )
    return Finding("Headlines and confusion", sentence, table, [plot])


def _calibration(card: ForestCard) -> Finding:
    predicted, observed, visits = np.array(card.reliability).T
    low, high = np.array([*map(share_interval, observed, visits, strict=True)]).T
    points = Series("joined points", predicted, observed, interval=(low, high))
    sentence = (
        f"The predicted chance of impairment differs from the share really impaired by "
        f"{np.average(np.abs(predicted - observed), weights=visits):.0%} on average. Points on the diagonal "
        "can be taken at face value, in a clinic with the same mix of people."
    )
    table = pd.DataFrame({"Mean prediction": predicted, "Share impaired": observed, "Visits": visits})
    plot = Plot("Calibration", "Predicted chance of impairment", "Share impaired", [_DIAGONAL, points])
    return Finding("Calibration", sentence, table, [plot])
