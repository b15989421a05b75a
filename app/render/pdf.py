"""Sheets as a PDF, at true size."""

import os
from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QColor, QGuiApplication, QPageSize, QPainter, QPdfWriter

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.display import has_display
from trailpen.app.errors import InputError
from trailpen.app.render.sheet import paint_ruler, paint_sheet
from trailpen.app.study.settings import PAPERS_MM

_DOTS_PER_MM = 100
_MARGIN_MM = 4  # that printers leave blank


def sheets_pdf(sheets: Sequence[Sheet], paper: str = "A4") -> bytes:
    """One page each. The sheet's top left corner is the paper's, whatever the paper's size."""
    width_mm, height_mm = PAPERS_MM[paper]
    for sheet in sheets:
        spots = [(t.x_mm + t.radius_mm, t.y_mm + t.radius_mm) for t in sheet.targets] + list(sheet.marks_mm)
        if any(x > width_mm - _MARGIN_MM or y > height_mm - _MARGIN_MM for x, y in spots):
            raise InputError(f"{sheet.name} does not fit on {paper} at its true size. Choose other paper.")
    if QGuiApplication.instance() is None:
        if not has_display():
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QGuiApplication([])  # fonts need it; Qt keeps it alive
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator("Trailpen")
    writer.setResolution(round(_DOTS_PER_MM * 25.4))
    writer.setPageSize(QPageSize(QSizeF(width_mm, height_mm), QPageSize.Unit.Millimeter))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        painter.scale(_DOTS_PER_MM, _DOTS_PER_MM)
        for page, sheet in enumerate(sheets):
            if page:
                writer.newPage()
            paint_sheet(painter, sheet, QColor("black"))
            paint_ruler(painter)
    return bytes(buffer.data().data())
