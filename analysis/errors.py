"""The error that analyses raise."""


class AnalysisError(Exception):
    """The data cannot give the result that was asked for. The message says why, and what to do."""
