"""Sheets as a PDF, at true size."""

import os
from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QColor, QGuiApplication, QPageSize, QPainter, QPdfWriter

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.display import has_display
from trailpen.app.render.sheet import paint_sheet

_DOTS_PER_MM = 100


def sheets_pdf(sheets: Sequence[Sheet]) -> bytes:
    """One page each, all of the first one's size."""
    if QGuiApplication.instance() is None:
        if not has_display():
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QGuiApplication([])  # fonts need it; Qt keeps it alive
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator("Trailpen")
    writer.setResolution(round(_DOTS_PER_MM * 25.4))
    writer.setPageSize(QPageSize(QSizeF(*sheets[0].page_mm), QPageSize.Unit.Millimeter))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        painter.scale(_DOTS_PER_MM, _DOTS_PER_MM)
        for page, sheet in enumerate(sheets):
            if page:
                writer.newPage()
            paint_sheet(painter, sheet, QColor("black"))
    return bytes(buffer.data().data())
