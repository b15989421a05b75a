import pytest
from PySide6.QtCore import QSettings

from tests.gui.user import User
from trailpen.app.gui.theme import apply_theme
from trailpen.app.gui.window import MainWindow


@pytest.fixture
def window(qapp, qtbot, tmp_path):
    QSettings.setPath(QSettings.defaultFormat(), QSettings.Scope.UserScope, str(tmp_path / "config"))
    apply_theme(qapp)
    window = MainWindow()
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
    yield window
    assert window.close()


@pytest.fixture
def user(qtbot, window):
    return User(qtbot, window)
