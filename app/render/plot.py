"""A Plot, drawn: on screen, into a page, or as a PNG or SVG file."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph
from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen, QWheelEvent
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QSizePolicy

from trailpen.analysis.findings import GREY, Plot, Series
from trailpen.app.render import colours
from trailpen.app.render.application import ensure_application

SIZE = QSize(640, 420)
_SYMBOLS = ("o", "s", "t1", "d", "t", "p", "star")
_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DashDotLine, Qt.PenStyle.DotLine)
_LONGEST_NAME = 48
_MOST_SMOOTH_POINTS = 3000  # smoothing more would keep the window waiting
_LEGEND_LETTERS = 60


class PlotView(pyqtgraph.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.setBackground("white")
        self.setAccessibleName(plot.title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._font = QFont(self.font())
        self._font.setPixelSize(12)
        self._area = area = self.addPlot(row=0, col=0, enableMenu=False)
        area.setMouseEnabled(False, False)
        area.hideButtons()
        if plot.title:
            area.setTitle(f"<b>{escape(plot.title)}</b>", color=colours.TEXT, size="13px")
            area.titleLabel.setMinimumWidth(0)
        self._axis("bottom", plot.x_label, plot.x_names)
        self._axis("left", plot.y_label, plot.y_names)
        area.invertY(bool(plot.y_names) or plot.shades is not None)
        if plot.shades is not None:
            self._shade(np.asarray(plot.shades, float))
        named = [(self._add(series, bool(plot.y_names)), series.name) for series in plot.series]
        self._legend([(item, _short(name)) for item, name in named if name])
        for x, y, text in plot.notes:
            note = pyqtgraph.TextItem(text, colours.TEXT, anchor=(0.75 if plot.from_zero else 0.5, 0.5))
            note.setFont(self._font)
            note.setPos(x, y)
            area.addItem(note, ignoreBounds=True)
        self._frame(plot)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # so that the page around it scrolls

    def _axis(self, side: str, label: str, names: Sequence[str]) -> None:
        axis = self._area.getAxis(side)
        axis.setPen(colours.NEUTRAL)
        axis.setTextPen(colours.TEXT)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(tickFont=self._font, maxTickLevel=1, maxTextLevel=1, hideOverlappingLabels=False)
        axis.setStyle(
            autoExpandTextSpace=False
        )  # an axis that grows while it is painted leaves the data behind
        axis.setTickDensity(0.8)
        if label:
            axis.setLabel(escape(label), **{"color": colours.TEXT, "font-size": "12px"})
        if names:
            shown = [_short(str(name)) for name in names]
            axis.setTicks([list(enumerate(shown))])
            if side == "left":
                metrics = QFontMetrics(self._font)
                axis.setWidth(max(map(metrics.horizontalAdvance, shown)) + (32 if label else 12))
        elif side == "left":
            axis.setWidth(58)
        if side == "bottom":
            axis.setHeight(42 if label else 22)
        self._area.showAxis(side, bool(label or names))

    def _shade(self, shades: np.ndarray) -> None:
        """The darkest is light enough to write on."""
        darkest = np.array([70, 150, 205])
        pixels = 255 + np.nan_to_num(shades).clip(0, 1)[..., None] * (darkest - 255)
        image = pyqtgraph.ImageItem(pixels.astype(np.uint8), axisOrder="row-major", levels=(0, 255))
        image.setRect(QRectF(-0.5, -0.5, shades.shape[1], shades.shape[0]))
        self._area.addItem(image)

    def _add(self, series: Series, across: bool) -> object:
        x, y, kind = np.asarray(series.x, float), np.asarray(series.y, float), series.kind
        place = max(series.colour, 0) % len(colours.SERIES)
        colour = QColor(colours.NEUTRAL if series.colour == GREY else colours.SERIES[place])
        if series.interval is not None:
            low, high = (np.asarray(end, float) for end in series.interval)
            ends = np.column_stack([low, high, np.full(len(low), np.nan)]).ravel()
            whiskers = (ends, np.repeat(y, 3)) if across else (np.repeat(x, 3), ends)
            self._area.plot(
                *whiskers, pen=pyqtgraph.mkPen(colour, width=1.5), connect="finite", antialias=True
            )
        if kind in ("columns", "bars"):
            thickness = series.width or 0.75
            shape = {"x": x, "height": y, "width": thickness} if kind == "columns" else {}
            shape = shape or {"x0": 0, "y": y, "width": x, "height": thickness}
            colour.setAlpha(190)
            self._area.addItem(
                bars := pyqtgraph.BarGraphItem(**shape, brush=colour, pen=QPen(Qt.PenStyle.NoPen))
            )
            return bars
        crowded = kind == "faint" or len(x) > 100
        colour.setAlpha(70 if kind == "faint" else 150 if kind == "points" and crowded else 255)
        width = series.width or (1 if kind == "faint" or len(x) > _MOST_SMOOTH_POINTS else 1.8)
        style = Qt.PenStyle.DashLine if kind == "dashed" else Qt.PenStyle.SolidLine
        if kind == "line" and series.name:  # so that colour is not all that tells two apart
            style = _STYLES[place % len(_STYLES)]
        return self._area.plot(
            x,
            y,
            pen=None if kind == "points" else pyqtgraph.mkPen(colour, width=width, style=style),
            symbol=_SYMBOLS[place] if "points" in kind else None,
            symbolSize=5 if crowded else 9,
            symbolBrush=colour,
            symbolPen=None,
            connect="finite",
            antialias=len(x) <= _MOST_SMOOTH_POINTS,
        )

    def _legend(self, entries: list[tuple[object, str]]) -> None:
        """Beneath the plot, where it hides nothing."""
        if entries:
            columns = max(_LEGEND_LETTERS // (max(len(name) for _, name in entries) + 6), 1)
            legend = pyqtgraph.LegendItem(
                colCount=min(columns, len(entries)), labelTextColor=colours.TEXT, labelTextSize="12px"
            )
            legend.layout.setContentsMargins(0, 0, 0, 0)
            legend.layout.setHorizontalSpacing(14)
            for item, name in entries:
                legend.addItem(item, escape(name))
            legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            self.ci.layout.addItem(legend, 1, 0, Qt.AlignmentFlag.AlignCenter)

    def _frame(self, plot: Plot) -> None:
        """Around the series and the notes. A named axis has half a place to spare at each end."""
        view = self._area.getViewBox()
        for at, (bounds, names) in enumerate(
            zip(view.childrenBounds(), (plot.x_names, plot.y_names), strict=True)
        ):
            spots = [*(bounds or ()), *(note[at] for note in plot.notes), *[0] * (at and plot.from_zero)] or [
                0
            ]
            low, high = (-0.5, len(names) - 0.5) if names else (min(spots), max(spots))
            tight = bool(names) or plot.shades is not None
            (view.setYRange if at else view.setXRange)(
                low, high, 0 if tight else 0.04 if not plot.notes else 0.22 if plot.from_zero else 0.08
            )


def paint_plot(painter: QPainter, plot: Plot, area: QRect) -> None:
    """The painter's units are pixels of a screen."""
    ensure_application()
    view = PlotView(plot)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(area.size())
    view.show()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    view.scene().prepareForPaint()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    view.render(painter, QRectF(area), view.viewport().rect())
    view.close()


def plot_png(plot: Plot) -> bytes:
    image = QImage(SIZE * 1.5, QImage.Format.Format_RGB32)
    ensure_application()
    with QPainter(image) as painter:
        painter.scale(1.5, 1.5)
        paint_plot(painter, plot, QRect(0, 0, SIZE.width(), SIZE.height()))
    image.save(buffer := QBuffer(), "PNG", 60)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def plot_svg(plot: Plot) -> bytes:
    ensure_application()
    generator, area = QSvgGenerator(), QRect(0, 0, SIZE.width(), SIZE.height())
    generator.setOutputDevice(buffer := QBuffer())
    generator.setResolution(96)
    generator.setSize(SIZE)
    generator.setViewBox(area)
    generator.setTitle(plot.title)
    with QPainter(generator) as painter:
        paint_plot(painter, plot, area)
    return bytes(buffer.data().data())


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
