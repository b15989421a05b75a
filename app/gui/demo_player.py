"""Presses the space bar in the examiner's place, to play a simulated visit through to its result."""

from PySide6.QtCore import QTimer

from trailpen.app.gui.workspace import Workspace
from trailpen.app.operations.demo import add_newcomer
from trailpen.app.recording.desk import Step

DEFAULT_SPEED = 10.0
_PAUSE_MS = 700


class DemoPlayer(QTimer):
    """It gives way for good once the user stops a block, or turns to something else."""

    def __init__(self, workspace: Workspace, profile: str, speed: float | None) -> None:
        super().__init__(workspace, interval=_PAUSE_MS)
        self._workspace, self._source_name = workspace, f"simulate:{profile.lower()}"
        workspace.test.picker.choose(self._source_name)
        workspace.test.picker.set_speed(speed or DEFAULT_SPEED)
        workspace.start_visit(add_newcomer(workspace.study, profile))
        self._desk = workspace.test.desk
        self.timeout.connect(self._play)
        self.start()

    def _play(self) -> None:
        workspace, desk = self._workspace, self._desk
        assert desk
        ended = desk.step is Step.ENDED
        watching = (
            workspace.test.isVisible() and workspace.test.desk is desk and desk.pens.name == self._source_name
        )
        if (
            not watching
            or desk.problem
            or (ended and not desk.attempt.completed)
            or desk.step is Step.ASKING_WHY
        ):
            self.stop()
        elif ended and desk.is_last and desk.visit:
            self.stop()
            workspace.test.finish()
            workspace.show_result(desk.visit.id)
        elif not desk.is_busy:
            workspace.test.advance()
