"""Runs the installed `trailpen` command, as a user's script would."""

import json
import subprocess
import sysconfig
from pathlib import Path

USER, PASSPHRASE = "examiner", "a long test passphrase"
TRAILPEN = str(Path(sysconfig.get_path("scripts"), "trailpen"))


def start(*arguments):
    pipe, command = subprocess.PIPE, [TRAILPEN, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True)


def output(*arguments):
    process = start(*arguments)
    out, errors = process.communicate()
    assert process.returncode == 0, errors
    return out


def result(*arguments):
    return json.loads(output(*arguments))


def refusal(*arguments):
    """The message of a command that must exit with 2, with no result and no traceback."""
    process = start(*arguments)
    out, errors = process.communicate()
    assert (process.returncode, out) == (2, ""), errors
    assert "Traceback" not in errors
    return errors
