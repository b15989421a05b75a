"""Kills the program at random moments, and fills its disk. Run `python -m tests.stress [KILLS [TRIALS]]`.

KILLS are spread over recording, import and backup. Each of re-keying, upgrade, restore, merge and erasure
is killed TRIALS times, and meets a really full disk as often.
"""

import contextlib
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests import stress_changes
from tests.commands import PASSPHRASE, TRAILPEN, USER
from tests.small_disk import CannotMount
from trailpen.app.study.backup_folders import BACKUP_FILE
from trailpen.app.study.backups import list_backups
from trailpen.app.study.database import Database
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.verify import verify

ROWS = 400
TALLY, FULL_DISK_TALLY = Counter(), Counter()


def decrypted_pages(access):
    """Every page of the database and its journal, free ones too, as someone with the key could read them."""
    pages = (access.folder / "study.db").read_bytes()
    journal = (access.folder / "study.db-wal").read_bytes()
    pages += b"".join(journal[at + 24 : at + 4120] for at in range(32, len(journal), 4120))
    plain = []
    for at in range(0, len(pages), 4096):
        cipher = Cipher(algorithms.AES(access.key), modes.CBC(pages[at + 4016 : at + 4032]))
        plain.append(cipher.decryptor().update(pages[at : at + 4016]))
    return b"".join(plain)


def command(kind, folder, turn):
    if kind == "import":
        rows = (f"I{turn}-{n},1950,2020-01-02,healthy" for n in range(ROWS))
        (table := folder.parent / "table.csv").write_text("\n".join(["id,born,date,diagnosis", *rows]))
        return ["import", table]
    recording = ["record", "--participant", f"R{turn}", "--sheet", "shape-A", "--source", "simulate:mci"]
    return [*recording, "--speed", "100"] if kind == "record" else ["backup"]


def start(folder, arguments, **options):
    """Returns once it has opened the study."""
    process = subprocess.Popen(
        [TRAILPEN, *map(str, arguments), "--study", folder],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    while process.poll() is None and not (folder / "study.db-wal").exists():
        time.sleep(0.002)
    return process


def faults(access, known):
    """`known` has the samples of each block and the participants seen so far, none of which may ever go."""
    with Study(access) as study:
        found = verify(study)
        now = {block["id"]: block["samples"] for block in found.blocks}
        now |= {row[0]: 0 for row in study.db.run("SELECT code FROM participants")}
        newest = list_backups(study)[:1]
    imports = Counter(code.partition("-")[0] for code in now if code.startswith("I"))
    problems = found.problems + [f"{key} was lost" for key, count in known.items() if now.get(key) != count]
    problems += [f"import {name} is partial" for name, count in imports.items() if count != ROWS]
    problems += [f"{block['id']} is still open" for block in found.blocks if block["status"] == "recording"]
    for backup in newest:
        with contextlib.closing(Database(Path(backup.path, BACKUP_FILE), access.key)) as db:
            problems += [row[0] for row in db.run("PRAGMA integrity_check") if row[0] != "ok"]
    known |= now
    return problems


def with_no_room(access, kind):
    """No file may grow past 60 kB, which fails a write as a full disk does. It must say so."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    with start(access.folder, command(kind, access.folder, "full"), preexec_fn=limit) as process:
        told = next((line for line in process.stderr if "disk" in line or "Traceback" in line), "")
        process.kill()
    return [] if "disk" in told else [f"{kind} on a full disk said {told!r}"]


def run(folder, kills, seed):
    """Returns all that went wrong."""
    rng, known, problems, lasts_s = random.Random(seed), {}, [], {}
    access, _ = create_study(folder / "clinic", USER, PASSPHRASE, backups=folder / "backups")
    kinds = ("record", "import", "backup")
    for turn in range(-len(kinds), kills):
        kind = kinds[turn % len(kinds)]
        with start(access.folder, command(kind, access.folder, turn + len(kinds))) as process:
            began = time.perf_counter()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(None if turn < 0 else rng.uniform(0, 0.9 * lasts_s[kind]))
            if process.returncode is not None:
                lasts_s[kind] = time.perf_counter() - began
                problems += [process.stderr.read()] * bool(process.returncode)
            TALLY[kind] += process.returncode is None
            process.kill()
        problems += faults(access, known)
    for kind in kinds:
        problems += with_no_room(access, kind) + faults(access, known)
    return problems


def run_changes(folder, trials, seed):
    """Returns all that went wrong. Where no disk can be mounted, it says so and only kills."""
    rng, problems = random.Random(seed), []
    changes = stress_changes.prepare(folder) * trials
    for change in changes:
        problems += stress_changes.with_a_kill(change, folder, rng, TALLY)
    try:
        for change in changes:
            problems += stress_changes.on_a_full_disk(change, folder, rng, FULL_DISK_TALLY)
    except CannotMount as refusal:
        print(refusal)
    return problems


if __name__ == "__main__":
    kills = int(sys.argv[1]) if sys.argv[1:] else 220
    trials = int(sys.argv[2]) if sys.argv[2:] else 30
    seed = random.randrange(10**6)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"TRAILPEN_USER": USER, "TRAILPEN_PASSPHRASE": PASSPHRASE, "XDG_DATA_HOME": scratch}
        found = run(Path(scratch), kills, seed) + run_changes(Path(scratch), trials, seed)
    print(f"Seed {seed}. Killed while running: {dict(TALLY)}.")
    print(f"On a really full disk: {dict(sorted(FULL_DISK_TALLY.items()))}.")
    print(f"Faults: {len(found)}.", *found, sep="\n")
    sys.exit(bool(found))
