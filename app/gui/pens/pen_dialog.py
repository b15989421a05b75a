"""A dialog that listens to the pen, with the pointer guarded meanwhile."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.dialog import Dialog
from trailpen.app.gui.pens.guard import PointerGuard
from trailpen.app.recording.opening import Opening, PenChoice
from trailpen.app.recording.pens import Pen
from trailpen.app.study.study import Study


class PenDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, study: Study, pens: PenChoice, width: int = 560) -> None:
        super().__init__(parent, title, width)
        self.study, self._pens, self._guard = study, pens, PointerGuard(parent)
        self._guard.setParent(self)
        self._opening: Opening | None = None
        self.pen: Pen | None = None
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._tick)

    @property
    def is_listening(self) -> bool:
        return self._timer.isActive()

    def opened(self, pen: Pen) -> None:
        raise NotImplementedError

    def listen(self) -> None:
        """Called often while the pen is open."""
        raise NotImplementedError

    def show_state(self) -> None:
        raise NotImplementedError

    def open_pen(self, sheet: Sheet) -> None:
        try:
            self._opening = self._pens.open(self.study, sheet)
            self.tell(None)
            self._timer.start()
        except USER_ERRORS as error:
            self.tell(error)
        self.show_state()

    def close_pen(self) -> None:
        self._timer.stop()
        self._guard.switch(False)
        if self._opening:
            self._opening.cancel()
        if self.pen:
            self.pen.source.close()
        self._opening = self.pen = None

    def done(self, result: int) -> None:
        self.close_pen()
        super().done(result)

    def _tick(self) -> None:
        try:
            if self._opening and (pen := self._opening.poll()):
                self._opening, self.pen = None, pen
                self.opened(pen)
                self._guard.switch(pen.is_tablet)
            if self.pen:
                self.listen()
        except USER_ERRORS as error:
            self.close_pen()
            self.tell(error)
        self.show_state()
