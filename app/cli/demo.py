"""The demo command."""

import math
import time
from pathlib import Path
from typing import Annotated

import typer

from trailpen.app.cli.terminal import positive, print_result, shown_progress, tell
from trailpen.app.display import NO_DISPLAY, has_display
from trailpen.app.errors import StudyError


def demo(
    folder: Annotated[Path | None, typer.Option("--study", metavar="DIR", help="Where to keep it.")] = None,
    no_window: Annotated[bool, typer.Option("--no-window", help="Print the result as JSON.")] = False,
    speed: Annotated[float | None, typer.Option(callback=positive, help="Times the real pace.")] = None,
    profile: Annotated[str, typer.Option(help="Whom to simulate: healthy, mci or ad.")] = "mci",
) -> None:
    """Build a simulated study, and replay a new visit."""
    from trailpen.app.operations.demo import default_demo_folder
    from trailpen.app.recording.pens import simulated_person

    simulated_person(profile, 0)  # refuses an unknown profile before the long wait
    folder = folder or default_demo_folder()
    if not no_window and has_display():
        from trailpen.app.gui.launch import run_window

        run_window(lambda window: window.start_demo(folder, profile, speed))
        return
    if not no_window:
        tell(f"{NO_DISPLAY} The demo runs without one.")
    _replay_without_window(folder, profile, speed or math.inf)


def _replay_without_window(folder: Path, profile: str, speed: float) -> None:
    from trailpen.app.operations.demo import add_newcomer, build_demo
    from trailpen.app.operations.results import visit_result
    from trailpen.app.progress import part_of
    from trailpen.app.recording.desk import Desk, Step
    from trailpen.app.recording.opening import PenChoice
    from trailpen.app.study.study import Study

    with shown_progress() as progress, Study(build_demo(folder, part_of(progress, 0, 0.9))) as study:
        pens = PenChoice()
        pens.name, pens.speed = f"simulate:{profile}", speed
        desk = Desk(study, pens, add_newcomer(study, profile))
        while not (desk.is_last and desk.step is Step.ENDED):
            progress("Replaying a new visit", 0.9 + 0.1 * desk.position / len(desk.sheets))
            if desk.step is Step.ASKING_WHY:
                desk.give_reason("cognitive")
            desk.advance()
            desk.poll()
            time.sleep(0.005)
            if desk.problem:
                raise StudyError(desk.problem)
        assert desk.visit
        result = visit_result(study, desk.visit.id, explain=False)
    print_result(result)
