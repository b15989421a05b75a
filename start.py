"""Installs Trailpen into `.venv`, beside this file, and runs it.

python3 start.py            the demo
python3 start.py open       the window, for real studies
python3 start.py test       the tests
python3 start.py benchmark  the benchmarks
python3 start.py COMMAND    any `trailpen` command
"""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = ROOT / ".ci" / "constraints.txt"
PYTHON_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")

#: What each of the developers' commands installs, and the module that it runs.
TOOLS = {"test": (".[dev]", "pytest"), "benchmark": (".[dev,peers]", "tests.benchmarks")}

#: What Qt and LightGBM need on bare Debian, and the library or font that shows each package to be there.
DEBIAN_PACKAGES = {
    "libegl1": "libEGL.so.1",
    "libgl1": "libGL.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
    "libdbus-1-3": "libdbus-1.so.3",
    "libfontconfig1": "libfontconfig.so.1",
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libgomp1": "libgomp.so.1",
    "fonts-dejavu-core": "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "fonts-wqy-microhei": "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
}


def is_present(file: str) -> bool:
    try:
        return Path(file).exists() if file.startswith("/") else bool(ctypes.CDLL(file))
    except OSError:
        return False


def run(*command: object) -> int:
    """Standard output is kept for Trailpen's own results."""
    return subprocess.call([str(part) for part in command], stdout=sys.stderr, cwd=ROOT)


def install_system_packages() -> list[str]:
    """Returns those that are still missing."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return []
    missing = [package for package, file in DEBIAN_PACKAGES.items() if not is_present(file)]
    if not importlib.util.find_spec("ensurepip"):
        missing.append(f"python3.{sys.version_info.minor}-venv")
    if not missing:
        return []
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid() != 0:
        apt = ["sudo", "-n", *apt]
    if shutil.which(apt[0]):
        run(*apt, "update")
        if run(*apt, "install", "-y", "--no-install-recommends", *missing) == 0:
            return []
    line = f"sudo apt-get update && sudo apt-get install {' '.join(missing)}"
    print(f"Trailpen needs system packages that it cannot install itself. Run:\n  {line}", file=sys.stderr)
    return missing


def is_right_python(*command: object) -> bool:
    """Whether this command starts the version of Python that all of Trailpen's libraries are built for."""
    try:
        version = subprocess.check_output([*map(str, command), "--version"], cwd=ROOT, text=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return version.startswith(f"Python {PYTHON_VERSION}.")


def find_python() -> list[str]:
    for command in ([sys.executable], [f"python{PYTHON_VERSION}"], ["py", f"-{PYTHON_VERSION}"]):
        if is_right_python(*command):
            return command
    sys.exit(f"Trailpen needs Python {PYTHON_VERSION}. Install it beside this one, and run this again.")


def install(package: str) -> None:
    steps: list[list[object]] = []
    if not (shutil.which("uv", path=str(BIN)) and is_right_python(BIN / "python")):
        print("Installing Trailpen into .venv. The first time takes a minute or two.", file=sys.stderr)
        steps += [[*find_python(), "-m", "venv", "--clear", BIN.parent]]
        steps += [
            [BIN / "python", "-m", "pip", "-q", "--disable-pip-version-check", "install", "-c", PINS, "uv"]
        ]
    options = ["-q", "--compile-bytecode", "--python", BIN.parent, "-c", PINS.relative_to(ROOT)]
    steps += [[BIN / "uv", "pip", "install", *options, "-e", package]]
    if any(run(*step) for step in steps):
        sys.exit("The installation failed for the reason above. Mend that, and run this again.")


def main(arguments: list[str]) -> int:
    lacks_qt = any(package.startswith("lib") for package in install_system_packages())
    if arguments and arguments[0] in TOOLS:
        package, module = TOOLS[arguments[0]]
        install(package)
        return subprocess.call([str(BIN / "python"), "-m", module, *arguments[1:]], cwd=ROOT)
    install(".")
    if not arguments:
        arguments = ["demo", "--no-window"] if lacks_qt else ["demo"]
    command = [str(BIN / "trailpen"), *([] if arguments == ["open"] else arguments)]
    if os.name == "posix":
        os.execv(command[0], command)  # so that Ctrl+C reaches Trailpen alone
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
