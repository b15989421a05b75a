"""The statistics from the command line, on a table and on a study."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import output, refusal, result
from trailpen.app.operations import brief
from trailpen.app.operations.assessing import amended
from trailpen.app.operations.demo_archive import add_archive
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.statistics import load_data, run_plan, suggested
from trailpen.app.operations.study_table import study_table
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.visits import add_visit, set_assessment, visits_of

KEPT = Path(__file__).parents[1] / "data" / "statistics"


@pytest.fixture
def plan(tmp_path):
    case = next(
        case
        for case in json.loads(gzip.decompress((KEPT / "cases.json.gz").read_bytes()))
        if case["name"] == "children"
    )
    (path := tmp_path / "plan.json").write_text(json.dumps(case))
    return path


def test_the_command_writes_rs_scores_with_plots_and_a_report(plan, tmp_path, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    saved = pd.read_csv(KEPT / "data" / "children.csv.gz").rename(columns=str.upper).replace("CM", "cm")
    saved.to_csv(table := tmp_path / "table.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    command = ("stats", table, "--plan", plan, "--out", out := tmp_path / "out")
    output(*command)
    found, expected = map(pd.read_csv, (out / "scores.csv", KEPT / "expected" / "children" / "scores.csv.gz"))
    for name in ("working_memory_z", "tactile_time_z", "composite", "pca", "deficit"):
        assert found[name].tolist() == pytest.approx(expected[name].tolist(), abs=1e-6, nan_ok=True)
    assert {"outcome", "estimate", "p_bh"} <= set(pd.read_csv(out / "contrasts.csv"))
    report = (out / "report.html").read_text()
    assert report.count("<img") == len([*out.glob("plots/*.png")]) > 5
    assert "tactile_time" in report.partition("<h2>Plan")[2]
    assert "already holds" in refusal(*command)


def test_a_faulty_table_is_named_with_its_column_and_row_and_nothing_is_written(plan, tmp_path):
    table = pd.read_csv(KEPT / "data" / "children.csv.gz").astype({"attention": object})
    table.loc[5, "attention"] = "refused"
    table.to_csv(tmp_path / "table.csv", index=False)
    message = refusal("stats", tmp_path / "table.csv", "--plan", plan, "--out", tmp_path / "out")
    assert "table.csv: Column 'attention', row 7: 'refused' is not a number" in message
    assert not (tmp_path / "out").exists()


def test_a_studys_table_has_planned_months_codes_and_only_those_who_consent(study):
    person = save_participant(study, Participant("P1", born="1950-01-01", research_consent=True))
    typed = {"mmse_points": ["20", "6", "10", "0", "6"], "mmse_maxima": ["20", "6", "10", "6", "14"]}
    for owner in (person, save_participant(study, Participant("P2"))):
        for day in ("2020-01-10", "2020-04-20", "2020-05-01", "2023-02-01"):
            visit = add_visit(study, owner.id, f"{day}T10:00:00+00:00")
            set_assessment(study, visit.id, amended(Assessment(), typed, ["Age: 7,5"]))
    table, note, _ = study_table(study)
    assert table[["month", "age", "mmse_total", "version", "Age score"]].to_numpy().tolist() == [
        [month, age, 30 * 42 / 56, 56, 7.5] for month, age in ((0, 70), (3, 70), (36, 73))
    ]
    assert set(table["participant"]) == {person.pseudonym}
    assert "(people without research consent): 1" in note
    assert "(later visits in the same planned month): 1" in note


def test_the_demos_people_show_all_three_analyses_and_give_a_norm(study, tmp_path):
    add_archive(study, 100)
    data = load_data(study, None)
    for method, stem in (("mmse", "labels"), ("trajectory", "contrasts"), ("hierarchical", "effects")):
        plan = suggested(data, [method]).model_copy(update={"replicates": 100})
        assert len(run_plan(study, None, plan).tables[stem])
    folder = ("--study", study.access.folder)
    (plan := tmp_path / "plan.json").write_text(output("stats", *folder, "--suggest", "norms"))
    assert (
        result("stats", *folder, "--plan", plan, "--freeze", "--out", tmp_path / "out")["frozen_controls"]
        == 50
    )
    patient = find_participant(study, "OLD-004")
    scores = pd.read_csv(tmp_path / "out" / "scores.csv").set_index(["participant", "month"])
    visit = visits_of(study, patient.id)[0]
    assert visit_result(study, visit.id).z_scores.composite == pytest.approx(
        scores.loc[(patient.pseudonym, 0), "composite"]
    )
    set_assessment(study, visit.id, amended(visit.assessment, {}, ["naming ="]))
    save_participant(study, replace(patient, born="1915"))
    text = " ".join(brief.other_tests(visit_result(study, visit.id)).lines)
    assert ("no composite without naming" in text, "extrapolated" in text) == (True, True)
