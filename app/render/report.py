"""Findings as a report: one HTML file that needs no other, and each plot as a file too."""

import base64
from collections.abc import Sequence
from html import escape
from importlib.metadata import version

from trailpen.analysis.findings import Finding, cell_text
from trailpen.analysis.table import key_of
from trailpen.app.progress import Progress, quiet
from trailpen.app.render import colours
from trailpen.app.render.plot import SIZE, plot_png

_STYLE = f"""
body {{ font: 15px/1.45 sans-serif; color: {colours.TEXT}; max-width: 1320px; margin: 2em }}
h1, h2 {{ color: {colours.ACCENT} }}
h2 {{ margin-top: 1.8em }}
p {{ max-width: 60em }}
table {{ border-collapse: collapse; margin: 1em 0; font-size: 14px }}
th, td {{ padding: 3px 12px; text-align: left; border-bottom: 1px solid {colours.LINE} }}
img {{ width: {SIZE.width()}px; max-width: 100% }}
"""


def report_files(
    title: str, about: str, findings: Sequence[Finding], plan: str = "", progress: Progress = quiet
) -> dict[str, bytes]:
    """By path within the report's folder."""
    files: dict[str, bytes] = {}
    body = [f"<h1>{escape(title)}</h1><p>{escape(about)} Made by Trailpen {version('trailpen')}.</p>"]
    for at, finding in enumerate(findings):
        body.append(f"<h2>{escape(finding.title)}</h2><p>{escape(finding.sentence)}</p>")
        for plot in finding.plots:
            progress("Drawing the plots", at / len(findings))
            name = f"plots/{len(files) + 1:02}-{key_of(plot.title)[:40]}.png"
            files[name] = plot_png(plot)
            source = f"data:image/png;base64,{base64.b64encode(files[name]).decode()}"
            body.append(f'<img alt="{escape(plot.title)}" src="{source}">')
        rows = [_row("td", row) for row in finding.table.to_numpy(object).tolist()]
        body += [f"<table>{_row('th', [*finding.table.columns])}", *rows, "</table>"] if rows else []
    body += [f"<h2>Plan</h2><pre>{escape(plan)}</pre>"] if plan else []
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
    return {"report.html": "\n".join([head, f"<style>{_STYLE}</style>", *body, "</html>\n"]).encode()} | files


def _row(tag: str, cells: Sequence[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell_text(cell))}</{tag}>' for cell in cells)}</tr>"
