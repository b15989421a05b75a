"""Opening a pen without making the window wait. A serial tablet takes over a second to start."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError
from trailpen.app.recording.pens import Pen, open_pen
from trailpen.app.study.study import Study


class PenChoice:
    """The source that the user has chosen. `window_pens` opens those kinds that only a window has."""

    def __init__(self, window_pens: Mapping[str, Callable[[str], Pen]] | None = None) -> None:
        self._window_pens = window_pens or {}
        self.name = ""
        self.speed = 1.0

    def open(self, study: Study, sheet: Sheet, seed: int = 0) -> Opening:
        if not self.name:
            raise InputError("No tablet is chosen. Plug one in, or choose a pen source.")
        kind, _, detail = self.name.partition(":")
        if kind in self._window_pens:
            future: Future[Pen] = Future()
            future.set_result(self._window_pens[kind](detail))
        else:
            thread = ThreadPoolExecutor(1, "opening a pen")
            future = thread.submit(open_pen, self.name, sheet, seed, lambda: self.speed)
            thread.shutdown(wait=False)
        return Opening(study, future)


class Opening:
    def __init__(self, study: Study, future: Future[Pen]) -> None:
        self._study, self._future = study, future

    def poll(self) -> Pen | None:
        """The pen once it is open, which the caller then closes. Raises what opening raised."""
        return self._future.result().as_remembered(self._study) if self._future.done() else None

    def cancel(self) -> None:
        self._future.add_done_callback(_close)


def _close(opened: Future[Pen]) -> None:
    if not opened.exception():
        opened.result().source.close()
