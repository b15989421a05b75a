"""The log of unexpected errors: their kinds and places, but not their messages, which may hold names."""

import traceback
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version

import platformdirs


def log_error(error: BaseException) -> str:
    """Returns what to tell the user."""
    path = platformdirs.user_log_path("trailpen", appauthor=False) / "errors.log"
    kind = type(error).__name__
    head = f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S} Trailpen {version('trailpen')}: {kind}\n"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        with path.open("a", encoding="utf-8") as file:
            file.writelines([head, *traceback.format_tb(error.__traceback__)])
    return (
        f"Something unexpected went wrong ({kind}). What was saved is safe. "
        f"If it happens again, send {path} to Trailpen's maintainers: it holds no patient data."
    )
