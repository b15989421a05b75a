"""The one palette. The signal colours are from Okabe and Ito's colour-blind-safe set."""

ACCENT, TEXT, MUTED, LINE, BACKGROUND = "#0b5c8a", "#1c2733", "#566573", "#d3dae1", "#f3f5f7"
DUE, REACHED, WRONG = "#e69f00", "#009e73", "#d55e00"
#: For a plot's series, in order.
SERIES = ("#0072b2", DUE, REACHED, "#cc79a7", WRONG, "#56b4e9", TEXT)
NEUTRAL = "#9aa7b3"
#: From slow to fast. It also runs from dark to light, so it survives a grey printer.
SPEEDS = ("#2b1a5e", "#0b5c8a", REACHED, DUE)
