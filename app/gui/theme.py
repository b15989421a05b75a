"""The window's style."""

from importlib.resources import files

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from trailpen.app.render.colours import ACCENT, BACKGROUND, DUE, LINE, MUTED, TEXT, WRONG

_STYLE = f"""
QLabel[role="title"] {{ font-size: 30px; font-weight: 600; }}
QLabel[role="heading"] {{ font-size: 18px; font-weight: 600; }}
QLabel[role="lead"] {{ font-size: 15px; }}
QLabel[role="strong"] {{ font-weight: 600; }}
QLabel[role="muted"] {{ color: {MUTED}; }}
QLabel[role="clock"] {{ font-size: 44px; font-weight: 600; }}
QLabel[role="count"] {{ font-size: 20px; font-weight: 600; }}
QLabel[role="problem"] {{ background: #fdeee4; border-left: 4px solid {WRONG}; padding: 8px; }}
QLabel[role="good"] {{ color: #00694d; font-weight: 600; }}
QLabel[role="bad"] {{ color: #a84a00; font-weight: 600; }}
QLabel[role="cue"] {{ background: #ffd166; padding: 12px; font-size: 20px; font-weight: 600; }}
QLabel[role="badge"] {{ background: #ffe7ad; color: {TEXT}; border-radius: 4px; padding: 3px 10px; }}
QFrame[role="card"] {{ background: white; border: 1px solid {LINE}; border-radius: 6px; }}
QFrame[role="warning"] {{ background: #fdeee4; border: 2px solid {WRONG}; border-radius: 6px; }}
QFrame[role="banner"] {{ background: {ACCENT}; }}
QLabel[role="banner"] {{ color: white; font-size: 14px; }}
QPushButton {{ background: white; border: 1px solid #aab6c2; border-radius: 4px; padding: 6px 14px; }}
QPushButton:hover {{ background: #e8f1f7; }}
QPushButton[role="primary"] {{ background: {ACCENT}; border-color: {ACCENT}; color: white; }}
QPushButton[role="primary"]:hover {{ background: #094a6f; }}
QPushButton[role="quiet"] {{ border-color: white; color: {ACCENT}; padding: 6px 4px; }}
QPushButton:focus {{ border: 2px solid {DUE}; padding: 5px 13px; outline: none; }}
QPushButton:disabled {{ background: {BACKGROUND}; border-color: {LINE}; color: #8a97a4; }}
QLineEdit, QComboBox, QAbstractSpinBox {{ min-height: 26px; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {LINE}; }}
QTabBar::tab {{ padding: 8px 22px; border-bottom: 3px solid transparent; font-size: 14px; }}
QTabBar::tab:selected {{ border-bottom-color: {ACCENT}; color: {ACCENT}; }}
QTableView, QListView {{ border: 1px solid {LINE}; }}
QHeaderView, QTableCornerButton::section {{ background: white; border: none; }}
QListView::item {{ padding: 4px 0; color: {TEXT}; }}
QListView::item:selected {{ background: #d5e7f3; color: {TEXT}; }}
QTableView::item {{ padding: 0 4px; }}
QTableView::item:selected {{ background: #d5e7f3; color: {TEXT}; }}
QScrollArea, QScrollArea > QWidget > QWidget[role="page"] {{ background: transparent; }}
QHeaderView::section {{ background: white; color: {MUTED}; border: none; padding: 3px 6px; }}
QHeaderView::section:horizontal {{ border-bottom: 1px solid {LINE}; font-weight: 600; }}
QProgressBar {{ background: #e3e8ed; border: none; border-radius: 3px; max-height: 14px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
"""


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Light)
    palette, role = QPalette(QColor(BACKGROUND), QColor(BACKGROUND)), QPalette.ColorRole
    for part, colour in {
        role.Base: "white",
        role.AlternateBase: "#f7f9fb",
        role.Highlight: "#d5e7f3",
        role.PlaceholderText: "#74818e",
    }.items():
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText, role.HighlightedText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#8a97a4"))
    application.setPalette(palette)
    font = application.font()
    font.setPixelSize(13)
    application.setFont(font)
    application.setStyleSheet(_STYLE)
    application.setWindowIcon(QIcon(str(files("trailpen.resources") / "icon.svg")))
