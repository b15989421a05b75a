"""Real recordings live beside the checkout, in `../shared`, because they are not ours to ship."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(not DATA.is_dir(), reason="the third-party data in ../shared is absent")


def each_shared(pattern):
    """Runs a test once for each matching `path`."""
    paths = [pytest.param(path, id=path.stem) for path in sorted(DATA.glob(pattern))]
    return pytest.mark.parametrize("path", paths or [pytest.param(None, marks=needs_shared)])
