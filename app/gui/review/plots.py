"""Speed and pressure against time, with the moment under review marked on both."""

import numpy as np
import pyqtgraph
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from trailpen.analysis.trail.motion import motion_of
from trailpen.analysis.trail.trace import Trace
from trailpen.app.gui.widgets import column
from trailpen.app.render import colours


class TimePlots(QWidget):
    #: The user has clicked on this time, or dragged the mark to it.
    moved = Signal(float)

    def __init__(self, trace: Trace, origin_s: float, length_s: float) -> None:
        super().__init__()
        motion = motion_of(trace.in_order())
        series = (
            (self.tr("mm/s"), motion.time_s, motion.speed_mm_s),
            (self.tr("Pressure"), trace.time_s, np.where(trace.down, trace.pressure, np.nan)),
        )
        canvas = pyqtgraph.GraphicsLayoutWidget()
        canvas.setBackground("white")
        canvas.setAccessibleName(self.tr("Speed and pressure over time"))
        canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas, self._marks = canvas, []
        for at, (name, time_s, values) in enumerate(series):
            plot = canvas.addPlot(row=at, col=0, enableMenu=False)
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.setLabel("left", name, color=colours.TEXT)
            plot.getAxis("left").setWidth(56)
            plot.getAxis("left").setStyle(maxTickLevel=0)
            for side in ("left", "bottom"):
                plot.getAxis(side).setTextPen(colours.MUTED)
                plot.getAxis(side).enableAutoSIPrefix(False)
            plot.setRange(xRange=(0, length_s or 1), yRange=(0, np.nanmax(values, initial=1)), padding=0.01)
            plot.addItem(
                pyqtgraph.PlotCurveItem(time_s - origin_s, values, pen=colours.ACCENT, connect="finite")
            )
            mark = pyqtgraph.InfiniteLine(
                0, pen=pyqtgraph.mkPen(colours.WRONG, width=2), movable=True, bounds=(0, length_s)
            )
            mark.sigDragged.connect(self._dragged)
            plot.addItem(mark)
            self._marks.append(mark)
        plot.getAxis("left").setTickSpacing(0.5, 0.5)
        canvas.getItem(0, 0).getAxis("bottom").setStyle(showValues=False)
        plot.setLabel("bottom", self.tr("Time since recording began (s)"), color=colours.TEXT)
        canvas.ci.layout.setRowStretchFactor(0, 3)
        canvas.ci.layout.setRowStretchFactor(1, 5)
        self._axes = plot.getViewBox()  # both plots share their time
        canvas.scene().sigMouseClicked.connect(self._clicked)
        self.setLayout(column(canvas))

    def show_time(self, time_s: float) -> None:
        for mark in self._marks:
            mark.setValue(time_s)

    def _clicked(self, click: MouseClickEvent) -> None:
        self.moved.emit(self._axes.mapSceneToView(click.scenePos()).x())

    def _dragged(self, mark: pyqtgraph.InfiniteLine) -> None:
        self.moved.emit(mark.value())
