"""A visit's result as one page to file."""

from collections.abc import Sequence
from html import escape
from importlib.metadata import version

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QFont, QPainter, QTextDocument

from trailpen.analysis.trail.catalogue import TESTS
from trailpen.app.notice import NOTICE, SIMULATED
from trailpen.app.operations import brief
from trailpen.app.operations.brief import Section
from trailpen.app.operations.results import VisitResult
from trailpen.app.render import colours
from trailpen.app.render.pdf import Pdf
from trailpen.app.render.plot import paint_plot
from trailpen.app.render.speed import paint_drawing, paint_legend
from trailpen.app.study.settings import PAPERS_MM

_DPI = 96
_MARGIN, _GAP, _FOOTER = 48, 10, 34
_DRAWING_WIDTH, _DRAWING_HEIGHT, _LEGEND_HEIGHT = 270, 350, 40
_PLOT_WIDTH, _PLOT_HEIGHT = 310, 180
_LONGEST_LINE = 400


def result_pdf(result: VisitResult, paper: str = "A4") -> bytes:
    width, height = (side_mm / 25.4 * _DPI - 2 * _MARGIN for side_mm in PAPERS_MM[paper])
    with Pdf(paper, _DPI) as pdf:
        painter = pdf.painter
        painter.translate(_MARGIN, _MARGIN)
        footer = f"{NOTICE} Trailpen {version('trailpen')}."
        painter.save()
        painter.translate(0, height - _FOOTER / 2)
        _text(_small(footer), width).drawContents(painter)
        painter.restore()
        # A long result is set smaller, on a wider page, so that it never runs onto a second.
        scales = (share / 100 for share in range(100, 30, -4))
        scale = next(
            s for s in scales if s < 0.35 or _lay_out(None, result, width / s) * s <= height - _FOOTER
        )
        painter.scale(scale, scale)
        _lay_out(painter, result, width / scale)
    return pdf.data


def _lay_out(painter: QPainter | None, result: VisitResult, width: float) -> float:
    """Returns the height. With no painter, it only measures."""
    top = 0.0

    def write(html: str, room: float = width) -> float:
        document = _text(html, room)
        if painter:
            painter.save()
            painter.translate(0, top)
            document.drawContents(painter)
            painter.restore()
        return document.size().height() + _GAP

    top += write(_title(result) + _html([brief.validity(result)]))
    if result.motions:
        if painter:
            for at, (role, part) in enumerate(result.parts.items()):
                area = QRectF(width / 2 + (at - 1) * _DRAWING_WIDTH, top, _DRAWING_WIDTH, _DRAWING_HEIGHT)
                paint_drawing(painter, area, part.scored, result.motions.get(role))
            paint_legend(painter, QRectF(0, top + _DRAWING_HEIGHT + 2, width, _LEGEND_HEIGHT))
        top += _DRAWING_HEIGHT + _LEGEND_HEIGHT + _GAP
    top += write(_html([brief.scores(result), brief.screen(result), brief.other_tests(result)]))
    if change := brief.change(result):
        if painter:
            area_px = QRect(round(width - _PLOT_WIDTH), round(top), _PLOT_WIDTH, _PLOT_HEIGHT)
            paint_plot(painter, brief.history_plot(result), area_px)
        top += max(write(_html([change]), width - _PLOT_WIDTH - _GAP), _PLOT_HEIGHT)
    return top


def _title(result: VisitResult) -> str:
    mark = f'<p style="background: #ffe7ad"><b>{SIMULATED}</b></p>' * brief.is_simulated(result)
    return (
        f'<p style="font-size: 21px; color: {colours.ACCENT}"><b>{TESTS[result.test]}</b></p>'
        f'<p style="font-size: 15px"><b>{escape(result.participant.description)}</b></p>'
        f"<p>{escape(brief.setting(result))}. Study: {escape(result.study_name)}</p>{mark}"
    )


def _html(sections: Sequence[Section | None]) -> str:
    html = ""
    for heading, lines, note in filter(None, sections):
        html += f'<p style="font-size: 15px; margin-top: 9px"><b>{escape(heading)}</b></p>'
        cut = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
        html += "".join(f"<p>{escape(line)}</p>" for line in cut) + (_small(note) if note else "")
    return html


def _small(text: str) -> str:
    return f'<p style="font-size: 10px; color: {colours.MUTED}">{escape(text)}</p>'


def _text(html: str, width: float) -> QTextDocument:
    document, font = QTextDocument(), QFont()
    font.setPixelSize(12)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    document.setDefaultStyleSheet(f"p {{ margin: 0 0 2px 0; color: {colours.TEXT} }}")
    document.setHtml(html)
    document.setTextWidth(width)
    return document
