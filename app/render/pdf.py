"""PDF pages, and sheets on them at true size."""

from collections.abc import Sequence
from typing import Self

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QColor, QPageSize, QPainter, QPdfWriter

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError
from trailpen.app.render.application import ensure_application
from trailpen.app.render.sheet import paint_cover, paint_ruler, paint_sheet
from trailpen.app.study.settings import PAPERS_MM

_DOTS_PER_MM = 100
_MARGIN_MM = 4  # that printers leave blank


class Pdf:
    """Paint within `with`, and take `data` after it. The page has no margins."""

    def __init__(self, paper: str, dots_per_inch: int) -> None:
        ensure_application()
        self._buffer = QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self.writer = QPdfWriter(self._buffer)
        self.writer.setCreator("Trailpen")
        self.writer.setResolution(dots_per_inch)
        self.writer.setPageSize(QPageSize(QSizeF(*PAPERS_MM[paper]), QPageSize.Unit.Millimeter))
        self.writer.setPageMargins(QMarginsF())

    def __enter__(self) -> Self:
        self.painter = QPainter(self.writer)
        return self

    def __exit__(self, *exception: object) -> None:
        self.painter.end()
        self.data = bytes(self._buffer.data().data())


def sheets_pdf(sheets: Sequence[Sheet], paper: str = "A4") -> bytes:
    """A page for each sheet, and then a cover page for each set of crosses among them.

    The sheet's top left corner is the paper's, whatever the paper's size.
    """
    width_mm, height_mm = PAPERS_MM[paper]
    for sheet in sheets:
        spots = [(t.x_mm + t.radius_mm, t.y_mm + t.radius_mm) for t in sheet.targets] + list(sheet.marks_mm)
        if any(x > width_mm - _MARGIN_MM or y > height_mm - _MARGIN_MM for x, y in spots):
            raise InputError(f"{sheet.name} does not fit on {paper} at its true size. Choose other paper.")
    with Pdf(paper, round(_DOTS_PER_MM * 25.4)) as pdf:
        pdf.painter.scale(_DOTS_PER_MM, _DOTS_PER_MM)
        covered = {sheet.anchors: sheet for sheet in sheets}.values()
        pages = [(paint_sheet, sheet) for sheet in sheets] + [(paint_cover, sheet) for sheet in covered]
        for number, (paint, sheet) in enumerate(pages):
            if number:
                pdf.writer.newPage()
            paint(pdf.painter, sheet, QColor("black"))
            paint_ruler(pdf.painter)
    return pdf.data
