import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import PASSPHRASE, USER
from tests.tablet import StandInTablet
from trailpen.app.operations import demo
from trailpen.app.study.study import Access, Study, create_study

_SCREEN = os.path.relpath(
    Path(__file__).parent / "data" / "screen.json"
)  # a drive's colon would end the path
os.environ["QT_QPA_PLATFORM"] = f"offscreen:configfile={_SCREEN}"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of the many commands would compile the source anew
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    monkeypatch.setenv("TRAILPEN_USER", USER)
    monkeypatch.setenv("TRAILPEN_PASSPHRASE", PASSPHRASE)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    yield
    for thread in set(threading.enumerate()) - {threading.main_thread()}:
        thread.join(5)
    assert threading.enumerate() == [threading.main_thread()]


def _copy(access, folder):
    return Study(Access(shutil.copytree(access.folder, folder), access.user, access.key))


@pytest.fixture(scope="session")
def empty_study(tmp_path_factory):
    return create_study(tmp_path_factory.mktemp("empty") / "clinic", USER, PASSPHRASE)[0]


@pytest.fixture
def study(empty_study, tmp_path):
    with _copy(empty_study, tmp_path / "clinic") as study:
        yield study


@pytest.fixture(scope="session")
def _demo(tmp_path_factory):
    return demo.build_demo(tmp_path_factory.mktemp("demo"), people=30, archived=0)


@pytest.fixture
def demo_study(_demo, tmp_path):
    with _copy(_demo, tmp_path / "demo") as study:
        yield study


@pytest.fixture
def cohort_study(study, _demo):
    """A real study that holds the demo's 30 labelled visits as if replayed from files, and no model."""
    with Study(_demo) as source, study.db.transaction():
        for table in ("participants", "visits", "sheets", "blocks", "chunks"):
            for row in source.db.run(f"SELECT * FROM {table} ORDER BY rowid"):
                study.db.put(table, dict(row))
        study.db.run("UPDATE blocks SET setup = json_set(setup, '$.source', 'replay')")
    return study


@pytest.fixture
def tablet(monkeypatch):
    stand_in = str(Path(__file__).parent / "stand_in")
    monkeypatch.syspath_prepend(stand_in)
    monkeypatch.setenv("PYTHONPATH", stand_in)
    for name in ("hid", "hidraw"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("STAND_IN_TABLET", path := f"{folder}/tablet")
        tablet = StandInTablet(path)
        monkeypatch.setenv("STAND_IN_LISTING", str(tablet.listing))
        yield tablet
        tablet.unplug()
    for name in ("hid", "hidraw"):
        sys.modules.pop(name, None)
