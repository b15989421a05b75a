"""Findings, one at a time: a sentence, its plots and its table."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QListWidget, QMenu, QStackedWidget, QTabBar, QWidget

from trailpen.analysis.findings import Finding, Plot, cell_text
from trailpen.app.files.destinations import write_output
from trailpen.app.gui.file_dialogs import file_to_write
from trailpen.app.gui.widgets import (
    STRETCH,
    Slot,
    button,
    choice,
    column,
    fill,
    label,
    offer,
    row,
    selectable,
    table,
)
from trailpen.app.render.plot import PlotView, plot_png, plot_svg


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
            self.hold(PlotView(plot))

    def save(self) -> None:
        if self.plot and (path := file_to_write(self, "plot.png", "PNG (*.png);;SVG (*.svg)")):
            draw = plot_svg if path.suffix.lower() == ".svg" else plot_png
            write_output(path, draw(self.plot), replace=True)


class FindingsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.titles = QListWidget()
        self.titles.setWordWrap(True)
        self.titles.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.titles.setAccessibleName(self.tr("Results"))
        self.titles.setFixedWidth(210)
        self.titles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.titles.currentRowChanged.connect(self._show_finding)
        self.sentence, self.table, self.plot = selectable(label()), table(), PlotPanel()
        self.table.setAccessibleName(self.tr("Table"))
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.horizontalHeader().setResizeContentsPrecision(40)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().setDefaultSectionSize(22)
        self.plots = choice({}, self.tr("Plot"))
        self.plots.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.plots.setMinimumContentsLength(32)
        self.plots.activated.connect(self._show_side)
        self._save = button(self.tr("Save the plot…"), self.plot.save)
        self.sides, self._pages = QTabBar(drawBase=False), QStackedWidget()
        for page, title in ((self.plot, self.tr("Plot")), (self.table, self.tr("Table"))):
            self.sides.addTab(title)
            self._pages.addWidget(page)
        self.sides.currentChanged.connect(self._show_side)
        body = column(self.sentence, row(self.sides, STRETCH, self.plots, self._save), self._pages)
        body.setStretch(2, 1)
        self.setLayout(row(self.titles, body))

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
        offer(self.plots, dict(enumerate(plot.title for plot in finding.plots)))
        self.sides.setTabEnabled(0, bool(finding.plots))
        self.sides.setCurrentIndex(not finding.plots)
        self._show_side()

    def _show_side(self) -> None:
        plots = () if self.sides.currentIndex() else self.findings[self.titles.currentRow()].plots
        self._pages.setCurrentIndex(self.sides.currentIndex())
        self.plots.setVisible(len(plots) > 1)
        self._save.setVisible(bool(plots))
        if plots and (plot := plots[self.plots.currentIndex()]) is not self.plot.plot:
            self.plot.show_plot(plot)
