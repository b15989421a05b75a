import json
import math
import time

import pytest

from tests.commands import output, refusal, result, start
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.training import train_study
from trailpen.app.recording.desk import Desk, Step
from trailpen.app.recording.opening import PenChoice
from trailpen.app.study.models import load_model, model_cards, save_model
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.visits import all_visits, set_diagnosis, set_notes


def give(study, *positions, stop_first=False):
    pens = PenChoice()
    pens.name = "simulate:healthy"
    desk = Desk(study, pens, save_participant(study, Participant("P1")))
    desk.advance()
    for attempt, position in enumerate(positions):
        desk.go_to(position)
        pens.speed = 1 if (stopping := stop_first and attempt == 0) else math.inf
        desk.advance()
        while desk.is_busy:
            if stopping and desk.recorder:
                desk.stop()
            desk.poll()
            time.sleep(0.005)
        if desk.step is Step.ASKING_WHY:
            desk.give_reason("equipment")
    return visit_result(study, desk.visit.id)


def test_the_demo_needs_no_passphrase_and_no_display(demo_study, monkeypatch):
    for variable in ("TRAILPEN_USER", "TRAILPEN_PASSPHRASE", "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    process = start("demo", "--study", demo_study.access.folder)
    out, errors = process.communicate()
    found = json.loads(out)
    assert "no display" in errors
    assert [block["targets_reached"] for block in found["blocks"]] == [8, 25, 8, 25]
    assert list(found["screen"]["probabilities"]) == ["healthy", "mci", "ad"]
    assert sum(found["screen"]["probabilities"].values()) == pytest.approx(1)
    assert (found["screen"]["simulated_model"], found["screen"]["held_out"]) == (True, False)


def test_the_demo_leaves_a_real_study_alone(study):
    assert "is a real study" in refusal("demo", "--no-window", "--study", study.access.folder)


def test_a_study_trains_on_its_labelled_visits_and_shows_them_held_out(cohort_study):
    folder = ("--study", cohort_study.access.folder)
    trained = result("train", *folder)
    assert (trained["people"], trained["simulated"]) == ({"healthy": 10, "mci": 10, "ad": 10}, False)
    assert [row["task"] for row in trained["validation"]][:3] == ["healthy v mci", "healthy v ad", "mci v ad"]
    assert result("results", *folder, "--participant", "sim-001")["screen"]["held_out"]
    output("diagnose", *folder, "--participant", "SIM-002", "--diagnosis", "none")
    assert "Healthy 9" in refusal("train", *folder)


def test_simulated_people_and_their_model_have_no_say_in_a_real_study(cohort_study, demo_study, tmp_path):
    (card,), file = model_cards(demo_study), tmp_path / "demo.model"
    output("models", "--study", demo_study.access.folder, "--share", card.id[:6], "--out", file)
    assert "simulated people" in refusal("models", "--study", cohort_study.access.folder, "--load", file)
    save_model(cohort_study, load_model(demo_study, card.id)[0])
    refused = visit_result(cohort_study, all_visits(cohort_study)[0].id)
    assert (refused.screen, "trained on simulated people" in refused.why_no_screen) == (None, True)
    assert all(math.isnan(block.features["vq_dtw"]) for block in refused.blocks)

    simulated = give(cohort_study, 1, 3)
    cohort_study.db.run("UPDATE visits SET diagnosis = 'ad' WHERE id = ?", simulated.visit.id)
    assert train_study(cohort_study).left_out == {"simulated": 1}
    assert visit_result(cohort_study, simulated.visit.id).screen is None


def test_a_visit_that_poor_vision_limited_is_neither_screened_nor_learnt_from(demo_study):
    visit = give(demo_study, 1, 3).visit
    set_diagnosis(demo_study, visit.id, "healthy")
    set_notes(demo_study, visit.id, {"vision": True}, "")
    found = visit_result(demo_study, visit.id)
    assert (found.screen, "limited by poor vision" in found.why_no_screen) == (None, True)
    assert train_study(demo_study).left_out == {"limited, refused or spoilt": 1}


def test_a_visit_without_part_b_has_no_screen(demo_study):
    found = give(demo_study, 1)
    assert (found.screen, "no valid part B" in found.why_no_screen) == (None, True)


def test_the_first_finished_attempt_counts_and_all_are_kept(demo_study):
    found = give(demo_study, 1, 1, 1, 3, stop_first=True)
    assert [block.counts for block in found.blocks] == [False, True, False, True]
    assert found.screen
