import pytest

from trailpen.app.gui.theme import apply_theme
from trailpen.app.gui.window import MainWindow


@pytest.fixture
def window(qapp, qtbot):
    apply_theme(qapp)
    window = MainWindow()
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
    yield window
    if window.workspace:
        window.workspace.test.shut_down()
    assert window.close()
