import shutil
import subprocess

import numpy as np
import pytest
from scipy import ndimage

from tests.commands import output
from trailpen.analysis.trail.catalogue import built_in_sheets

DOTS_PER_MM = 10


def ink_of(pdf, page):
    command = ["pdftoppm", "-gray", "-r", str(DOTS_PER_MM * 25.4), "-f", str(page), "-l", str(page), pdf]
    _, size, _, pixels = subprocess.run(command, capture_output=True, check=True).stdout.split(b"\n", 3)
    return np.frombuffer(pixels, np.uint8).reshape([*map(int, size.split())][::-1]) < 160


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="pdftoppm (poppler-utils) is not installed")
@pytest.mark.parametrize(
    ("test", "paper", "size_mm"), [("shape", "A4", (210, 297)), ("classic", "Letter", (215.9, 279.4))]
)
def test_a_printed_sheet_is_at_true_size(tmp_path, test, paper, size_mm):
    output("sheets", "--test", test, "--form", 2, "--paper", paper, "--out", pdf := tmp_path / "sheets.pdf")
    for page, sheet in enumerate(built_in_sheets(test, 2), 1):
        ink = ink_of(pdf, page)
        assert np.array(ink.shape[::-1]) / DOTS_PER_MM == pytest.approx(size_mm, abs=0.3)
        found = ndimage.find_objects(ndimage.label(ink, np.ones((3, 3)))[0])
        boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in found]) / DOTS_PER_MM
        centres, widths = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2] - boxes[:, 0]
        spots = [((t.x_mm, t.y_mm), 2 * t.radius_mm + 0.4) for t in sheet.targets]
        for spot, width_mm in spots + [(mark, 6.2) for mark in sheet.marks_mm]:
            assert np.hypot(*(centres[np.abs(widths - width_mm) <= 0.2] - spot).T).min() <= 0.2
        assert widths.max() == pytest.approx(100.2, abs=0.2)  # the ruler, with the width of its end ticks
