"""Widgets in the house style. Labels never read their text as HTML, so users' text stays text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

#: In a row or a column, it takes up the spare room.
STRETCH = None
_Part = QWidget | QLayout | None


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def selectable(widget: QLabel) -> QLabel:
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def shown_if(condition: bool, *widgets: QWidget) -> None:
    """For widgets that have no parent yet, which `setVisible` would open as windows."""
    for widget in () if condition else widgets:
        widget.hide()


def field(text: str, widget: QWidget) -> QBoxLayout:
    """The widget after its caption, whose marked letter leads to it."""
    caption = label(text, wrap=False)
    caption.setBuddy(widget)
    return row(caption, widget)


class Problem(QLabel):
    """Says what went wrong, and takes no room otherwise."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "problem")
        selectable(self)
        self.hide()

    def tell(self, problem: object) -> None:
        self.setText(str(problem or ""))
        self.setVisible(bool(problem))


class Slot(QWidget):
    """Holds one widget, until the next takes its place."""

    def __init__(self) -> None:
        super().__init__()
        self.held = QWidget()
        self._layout = column(self.held)
        self.setLayout(self._layout)

    def hold(self, widget: QWidget) -> None:
        self._layout.replaceWidget(self.held, widget)
        self.held.hide()
        self.held.deleteLater()
        self.held = widget
        widget.show()  # at once, and not at the next turn of the event loop


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: action())
    return widget


def key_button(key: str, text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    """Its key works while it is on show, and does not repeat when held."""
    widget = button(text, action, role)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    for name in ("Return", "Enter") if key == "Enter" else (key,):  # the main key, and the number pad's
        QShortcut(QKeySequence(name), widget, widget.click).setAutoRepeat(False)
    return widget


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not choose, and perhaps save, another value."""
        event.ignore()


def choice(texts: Mapping[Any, str], name: str = "", value: object = None) -> QComboBox:
    box = _Choice()
    box.setAccessibleName(name)
    offer(box, texts, value)
    return box


def offer(box: QComboBox, texts: Mapping[Any, str], value: object = None) -> None:
    """In place of its choices so far. It stands at `value`, or else at the first."""
    box.clear()
    for data, text in texts.items():
        box.addItem(text, data)
    box.setCurrentIndex(list(texts).index(value) if value in texts else 0)


def bar(name: str) -> QProgressBar:
    widget = QProgressBar(textVisible=False, maximum=100, value=0)
    widget.setAccessibleName(name)
    return widget


def table(headers: Sequence[str] = ()) -> QTableWidget:
    widget = QTableWidget(0, len(headers))
    widget.setHorizontalHeaderLabels(headers)
    widget.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    widget.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
    widget.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
    widget.setTabKeyNavigation(False)
    widget.setShowGrid(False)
    widget.setAlternatingRowColors(True)
    widget.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    widget.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    widget.horizontalHeader().setHighlightSections(False)
    widget.verticalHeader().hide()
    return widget


def fill(widget: QTableWidget, rows: Sequence[Sequence[str]], headers: Sequence[str] | None = None) -> None:
    widget.setRowCount(0)
    if headers is not None:
        widget.setColumnCount(len(headers))
        widget.setHorizontalHeaderLabels(headers)
    widget.setRowCount(len(rows))
    for at, cells in enumerate(rows):
        for place, text in enumerate(cells):
            widget.setItem(at, place, QTableWidgetItem(text))


def row(*parts: _Part, margin: int = 0) -> QBoxLayout:
    return _box(QHBoxLayout(), parts, margin)


def column(*parts: _Part, margin: int = 0) -> QBoxLayout:
    return _box(QVBoxLayout(), parts, margin)


def card(*parts: _Part, width: int | None = None, margin: int = 14, spacing: int = 10) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "card")
    frame.setLayout(layout := column(*parts, margin=margin))
    layout.setSpacing(spacing)
    if width:
        frame.setFixedWidth(width)
    return frame


def scrolled(*parts: _Part) -> QScrollArea:
    """A column that scrolls if it must."""
    area, page = QScrollArea(widgetResizable=True), QWidget()
    area.setFrameShape(QFrame.Shape.NoFrame)
    page.setProperty("role", "page")
    page.setLayout(column(*parts))
    area.setWidget(page)
    return area


def centred(widget: QWidget) -> QWidget:
    holder = QWidget()
    holder.setLayout(column(STRETCH, row(STRETCH, widget, STRETCH), STRETCH))
    return holder


def message(parent: QWidget | None, text: str) -> QMessageBox:
    """A message box that leaves the program running beneath it."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Trailpen", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def _box(layout: QBoxLayout, parts: Sequence[_Part], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(10)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
