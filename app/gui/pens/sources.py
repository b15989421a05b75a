"""Pens that arrive as Qt events: a tablet through the desktop, and the mouse for training."""

import time
from contextlib import suppress
from queue import Empty, SimpleQueue

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QMouseEvent, QPointingDevice, QTabletEvent

from trailpen.app.gui.canvas import Canvas
from trailpen.app.recording.pens import ON_PAGE, Pen
from trailpen.app.study.blocks import Setup
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.virtual_tablet import AREA_MM
from trailpen.drivers.packet import flags
from trailpen.drivers.pen import SAMPLE, Device, Mode, Samples

_COUNTS = 100  # for a pixel, since events lie between pixels; or for a millimetre
_MAX_PRESSURE = 65535
_TABLET_EVENTS = (QEvent.Type.TabletPress, QEvent.Type.TabletMove, QEvent.Type.TabletRelease)
_MOUSE_EVENTS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.MouseButtonRelease)


class _EventSource(QObject):
    """Events come on the window's thread; `read` and `close` may be called from any."""

    def __init__(self, device: Device, watched: QObject) -> None:
        super().__init__(watched)
        self.device, self._closed = device, False
        self._queue: SimpleQueue[tuple[float | int, ...]] = SimpleQueue()
        self._fault: DeviceError | None = None
        watched.installEventFilter(self)

    def now(self) -> float:
        return time.perf_counter()

    def read(self, timeout_s: float) -> Samples:
        rows = []
        with suppress(Empty):
            rows.append(self._queue.get(timeout=timeout_s))
        rows += [self._queue.get() for _ in range(self._queue.qsize())]
        if self._fault and not rows:
            raise self._fault
        return np.array(rows, SAMPLE)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.deleteLater()

    def _add(self, point: QPointF, pressure: float, stamp_ms: int, state: int) -> None:
        if not (self._closed or self._fault):
            x, y = round(point.x() * _COUNTS), round(point.y() * _COUNTS)
            self._queue.put(
                (self.now(), x, y, round(pressure * _MAX_PRESSURE), stamp_ms % 2**32, 0, state, 0)
            )


class DesktopPen(_EventSource):
    """Positions are the screen's, so an alignment holds for one arrangement of displays only."""

    def __init__(self, name: str) -> None:
        application, area = QGuiApplication.instance(), QGuiApplication.primaryScreen().virtualGeometry()
        assert isinstance(application, QGuiApplication)
        screens = application.screens()
        displays = [(*screen.geometry().getRect(), screen.devicePixelRatio()) for screen in screens]  # type: ignore[misc]
        x_range, y_range = (
            (low * _COUNTS, (low + size) * _COUNTS)
            for low, size in ((area.x(), area.width()), (area.y(), area.height()))
        )
        mode = Mode(
            x_range,
            y_range,
            (0, _MAX_PRESSURE),
            ("eraser", "in_range", "scan_time", "tip"),
            {"scan_time": 2**32},
        )
        super().__init__(
            Device(name or "Desktop pen", f"desktop:{name}:{sorted(displays)}", {0: mode}), application
        )
        for changed in (
            application.screenAdded,
            application.screenRemoved,
            *(s.geometryChanged for s in screens),
        ):
            changed.connect(self._fail)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in _TABLET_EVENTS or not isinstance(event, QTabletEvent) or self._closed:
            return False
        eraser = event.pointerType() == QPointingDevice.PointerType.Eraser
        tip = bool(event.buttons() & Qt.MouseButton.LeftButton)
        state = flags(tip=tip and not eraser, in_range=True, eraser=tip and eraser)
        self._add(event.globalPosition(), event.pressure(), event.timestamp(), state)
        event.accept()  # or Qt sends it again, as a click
        return True

    def _fail(self) -> None:
        self._fault = DeviceError(
            "The displays changed, and with them the pen's mapping. Align the tablet again."
        )


class MousePen(_EventSource):
    """It draws on the sheet on the screen."""

    def __init__(self, canvas: Canvas) -> None:
        mode = Mode((0, AREA_MM[0] * _COUNTS), (0, AREA_MM[1] * _COUNTS), None, ("in_range", "tip"))
        self._canvas = canvas
        super().__init__(Device("Mouse (training only)", "mouse", {0: mode}), canvas)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _MOUSE_EVENTS and isinstance(event, QMouseEvent):
            state = flags(tip=event.buttons() & Qt.MouseButton.LeftButton, in_range=True)
            self._add(self._canvas.to_mm(event.position()), 0, 0, state)
        return False


def desktop_pen(name: str) -> Pen:
    source = DesktopPen(name)
    return Pen(source, Setup("desktop", source.device, None))


def mouse_pen(canvas: Canvas) -> Pen:
    source = MousePen(canvas)
    return Pen(source, Setup("mouse", source.device, ON_PAGE))
