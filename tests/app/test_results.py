"""From a spreadsheet of old scores to a clinician's page."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import output, refusal, result
from tests.shared import DATA, needs_shared
from trailpen.analysis.screen.table_cohort import Roles
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Counts
from trailpen.app.errors import InputError
from trailpen.app.operations import brief
from trailpen.app.operations.demo_archive import add_archive
from trailpen.app.operations.models import write_model_file
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.stopwatch import type_block
from trailpen.app.operations.training import train_study, train_table_into
from trailpen.app.study.models import model_cards
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.settings import Settings
from trailpen.app.study.visits import add_visit, set_notes


def timed(study, person, *entries, day="2026-05-04"):
    """Each entry, for A and then B, is a time or a reason for stopping."""
    visit = add_visit(study, save_participant(study, person).id, f"{day}T10:00:00+00:00")
    for part, entry in zip("AB", entries, strict=False):
        time_s, reason = (None, entry) if isinstance(entry, str) else (entry, None)
        sheet = built_in_sheet(f"{study.settings.test}-{part}")
        type_block(study, visit.id, sheet, Counts(time_s, None, 0, None, None), reason)
    return visit.id


@pytest.fixture
def person():
    return Participant("P1", "王芳 <b>Li</b>", "1959", "female", 16)


@pytest.fixture
def old_scores(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "old.csv"
    rows = [
        f"T{n};{name};{60 + n % 25};{slow * rng.uniform(30, 50):.1f};{slow * rng.uniform(70, 120):.1f}"
        for n, (name, slow) in enumerate([("Control", 1), ("Dementia", 2.4)] * 20)
    ]
    path.write_text("\n".join(["Clinic scores", "", "ID;Dx;Age;TMT-A;TMT-B", *rows]).replace(".", ","))
    return path


@needs_shared
def test_the_forest_separates_real_patients_from_controls_in_darwin(tmp_path):
    found = result(
        "train", "--table", DATA / "tables" / "DARWIN.csv", "--label", "class", "--out", tmp_path / "m"
    )
    assert found["validation"][0]["auc"] >= 0.93


@needs_shared
def test_the_real_table_whose_status_repeats_its_label_is_refused(tmp_path):
    table = DATA / "tables" / "parkinson_tmt_a.csv"
    assert "'status' restates" in refusal(
        "train", "--table", table, "--label", "label", "--out", tmp_path / "m"
    )
    assert not (tmp_path / "m").exists()


def test_a_model_from_stopwatch_scores_screens_a_pen_recording_at_once(cohort_study, old_scores, tmp_path):
    folder, file = ("--study", cohort_study.access.folder), tmp_path / "old.model"
    output("train", "--table", old_scores, "--label", "dx", "--test", "shape", "--out", file)
    for _ in range(2):
        assert len(result("models", *folder, "--load", file)["models"]) == 1
    screen = result("results", *folder, "--participant", "SIM-003")["screen"]
    assert (screen["forest"], [*screen["probabilities"]]) == ("times", ["Control", "Dementia"])


def test_a_table_of_another_test_screens_nobody_and_its_own_people_are_held_out(study, old_scores, person):
    with pytest.raises(InputError, match="it is for the classic test"):
        train_table_into(study, old_scores, Roles("dx"), "classic")
    train_table_into(study, old_scores, Roles("dx"), "shape")
    known = visit_result(study, timed(study, Participant("t0"), 35, 80)).screen
    assert (known.held_out, known.prediction.verdict) == (True, "unlikely")
    failed = visit_result(study, timed(study, person, 110, "cognitive"))
    assert (failed.screen.held_out, brief.screen(failed).heading) == (False, "Impairment likely")
    assert any("Part B was not finished" in line for line in brief.screen(failed).lines)
    young = visit_result(study, timed(study, Participant("P2", born="1990"), 35, 80))
    assert "this person's is 35" in young.why_no_screen


def test_a_failed_part_costs_only_the_screen_and_a_limiting_condition_the_norms_too(
    study, old_scores, person
):
    study.change_settings(Settings.of("classic"))
    train_table_into(study, old_scores, Roles("dx"), "classic")
    visits = [timed(study, person, 33, entry) for entry in ("time", "refused", "equipment", 70)]
    set_notes(study, visits[-1], {"motor": True}, "")
    valid, *withheld = (visit_result(study, visit) for visit in visits)
    assert brief.scores(valid).lines == [
        "Part A: 33.0 s, 40th to 50th percentile; 0 errors",
        "Part B: > 300 s, below the 10th percentile; 0 errors",
    ]
    assert brief.scores(valid).note == "Norm: Tombaugh 2004 (Canada), approximate on these sheets."
    assert valid.screen
    for found, cause in zip(withheld, ("refused", "equipment failed", "motor problems"), strict=True):
        assert (found.screen, cause in found.why_withheld) == (None, True)
    percentile_of_a = {"a": valid.comparison.standings["a"]}
    assert [found.comparison.standings for found in withheld] == [percentile_of_a, percentile_of_a, {}]


def test_the_sites_controls_give_a_norm_and_reliable_change_once_there_are_enough(study, person):
    person = replace(person, education_years=12)
    first = timed(study, person, 50, 110, day="2025-05-04")
    assert "there are 0" in visit_result(study, first).comparison.why_no_norm
    add_archive(study, 104)
    found = visit_result(study, timed(study, person, 48, 400))
    assert found.comparison.standings["b"].band == (0, 5)
    assert brief.change(found).lines == [
        "Part A: 50 s on 2025-05-04, now 48 s, no reliable change",
        "Part B: 110 s on 2025-05-04, now 400 s, reliably slower",
    ]
    assert brief.change(visit_result(study, first)) is None


def test_a_model_leaves_the_study_only_while_everyone_in_it_consents(study, tmp_path):
    add_archive(study, 44)
    card, member = train_study(study).trained.model.card, find_participant(study, "OLD-001")
    assert visit_result(study, timed(study, member, 50, 110)).screen.held_out
    write_model_file(study, card, file := tmp_path / "model")
    assert not any(text in np.load(file)["head"].tobytes().decode() for text in (member.id, "OLD-"))
    save_participant(study, replace(member, research_consent=False))
    with pytest.raises(InputError, match="research consent"):
        write_model_file(study, card, tmp_path / "second")
    assert train_study(study, consenting_only=True).left_out == {"no research consent": 4}
    assert [card.consent for card in model_cards(study)] == [True]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler's pdftotext is absent")
def test_the_pdf_is_one_page_on_which_names_and_notes_stay_text(study, person, tmp_path):
    timed(study, person, 50, 110, day="2025-05-04")
    set_notes(study, timed(study, person, 48, 140), {"vision": False}, "<img src=x> " + "long " * 700)
    visit = ("--study", study.access.folder, "--participant", "P1")
    assert result("assess", *visit, "--mmse", "10,3,4,1,8")["mmse"]["total"] == 26
    assert "Recall has 4 points" in refusal("assess", *visit, "--mmse", "10,3,4,4,8")
    output("results", *visit, "--pdf", tmp_path / "result.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "result.pdf", "-"], text=True)
    assert text.count("\f") == 1
    for expected in (
        "王芳",
        "<b>Li</b>",
        "<img src=x>",
        "MMSE 26 of 30",
        "Part B: 140.0 s",
        "not a diagnosis",
    ):
        assert expected in text
