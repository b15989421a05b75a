"""Findings, one at a time: a sentence, its plots and its table."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QListWidget, QMenu, QSplitter, QWidget

from trailpen.analysis.findings import Finding, Plot, cell_text
from trailpen.app.files.disk import write_whole
from trailpen.app.gui.file_dialogs import file_to_write
from trailpen.app.gui.widgets import (
    STRETCH,
    Slot,
    button,
    choice,
    column,
    fill,
    label,
    row,
    selectable,
    table,
)


class PlotPanel(Slot):
    """Right-click, or `save`, writes it to a file."""

    def __init__(self, plot: Plot | None = None) -> None:
        super().__init__()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        menu = QMenu(self)
        menu.addAction(self.tr("Save the plot…"), self.save)
        self.customContextMenuRequested.connect(lambda at: menu.popup(self.mapToGlobal(at)))
        self.show_plot(plot)

    def show_plot(self, plot: Plot | None) -> None:
        self.plot = plot
        if plot:
            from trailpen.app.render.plot import PlotView

            self.hold(PlotView(plot))

    def save(self) -> None:
        from trailpen.app.render.plot import plot_png, plot_svg

        if self.plot and (path := file_to_write(self, "plot.png", "PNG (*.png);;SVG (*.svg)")):
            draw = plot_svg if path.suffix.lower() == ".svg" else plot_png
            write_whole(path, draw(self.plot), replace=True)


class FindingsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.titles = QListWidget()
        self.titles.setWordWrap(True)
        self.titles.setAccessibleName(self.tr("Results"))
        self.titles.setFixedWidth(200)
        self.titles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.titles.currentRowChanged.connect(self._show_finding)
        self.sentence, self.table, self.plot = selectable(label()), table(), PlotPanel()
        self.table.setAccessibleName(self.tr("Table"))
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.horizontalHeader().setResizeContentsPrecision(40)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().setDefaultSectionSize(22)
        self.plots = choice({}, self.tr("Plot"))
        self.plots.activated.connect(lambda: self.plot.show_plot(self.plots.currentData()))
        self._plotted = QWidget()
        beside = column(self.plots, button(self.tr("Save the plot…"), self.plot.save), STRETCH)
        self._plotted.setLayout(layout := row(self.plot, beside))
        layout.setStretch(0, 1)
        self._halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._halves.addWidget(self._plotted)
        self._halves.addWidget(self.table)
        self.setLayout(row(self.titles, body := column(self.sentence, self._halves)))
        body.setStretch(1, 1)

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self.titles.clear()
        self.findings = findings
        self.titles.addItems([finding.title for finding in findings])
        self.titles.setCurrentRow(0)

    def _show_finding(self, at: int) -> None:
        if at < 0:
            return
        finding = self.findings[at]
        self.sentence.setText(finding.sentence)
        rows = [[*map(cell_text, cells)] for cells in finding.table.to_numpy(object).tolist()]
        fill(self.table, rows, [*map(str, finding.table.columns)])
        self.table.resizeColumnsToContents()
        self.table.setVisible(bool(rows))
        self.plots.clear()
        for plot in finding.plots:
            self.plots.addItem(plot.title, plot)
        self.plots.setVisible(len(finding.plots) > 1)
        self._plotted.setVisible(bool(finding.plots))
        self.plot.show_plot(next(iter(finding.plots), None))
        wanted = min(22 * len(rows) + 45, 190)
        self._halves.setSizes([max(self._halves.height() - wanted, 280), wanted])
