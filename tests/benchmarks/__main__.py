"""Times what users wait for. Run `python3 start.py benchmark [NAME...]`."""

import importlib
import os
import secrets
import sys
import tempfile
from pathlib import Path

import numpy as np

NAMES = (
    "drawing",
    "scoring",
    "decoding",
    "commands",
    "accuracy",
    "screen",
    "statistics",
    "exports",
    "desks",
    "features",
    "window",
    "stream",
)


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark is named {min(unknown)}. Choose among: {', '.join(NAMES)}.")
    seed = int(os.environ.get("BENCHMARK_SEED", secrets.randbelow(10**6)))
    print(f"BENCHMARK_SEED={seed}, {os.cpu_count()} cores, Python {sys.version.split()[0]}")
    for name in names or NAMES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
            module = importlib.import_module(f"tests.benchmarks.{name}")
            for what, figure in module.run(np.random.default_rng(seed), Path(folder)):
                print(f"{name:9} {what:62} {figure}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
