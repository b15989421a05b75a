"""Kills, and a really full disk, during the changes that touch a whole study. `tests.stress` runs it.

Each trial runs one command on a fresh copy of a study. The study must then be as it was before, or as the
command leaves it when it is left alone, and nothing in between.
"""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.commands import PASSPHRASE, TRAILPEN, USER, output, result
from tests.small_disk import fill, free, small_disk
from trailpen.app.errors import USER_ERRORS
from trailpen.app.study import keys
from trailpen.app.study.accounts import add_account, list_accounts, recover
from trailpen.app.study.backups import back_up
from trailpen.app.study.study import Study, create_study, sign_in
from trailpen.app.study.verify import verify

STUDIES = Path(__file__).parent / "data" / "studies"
RECOVERY_KEY = keys.new_recovery_key()
SHOWN_KEY = re.compile(r"(?:[A-Z2-7]{4}-){7}[A-Z2-7]{4}")
SPEAKS_OF_THE_DISK = re.compile(r"disk|space")


@dataclass
class Change:
    name: str
    #: The study that it starts from; None for a restore.
    template: Path | None
    arguments: list
    environment: dict = field(default_factory=dict)
    #: What the study holds before and after it, how long it works on the study, and the database's size.
    before: dict | None = None
    after: dict | None = None
    lasts_s: float = 0
    size_bytes: int = 0


def prepare(scratch):
    """The changes, each tried once in peace."""
    clinic, desk, place, bundle = (scratch / name for name in ("template", "desk", "place", "bundle"))
    access, _ = create_study(clinic, USER, PASSPHRASE, backups=place, recovery_key=RECOVERY_KEY)
    create_study(desk, USER, PASSPHRASE)
    for folder, code in ((clinic, "STAYS"), (clinic, "GOES"), (desk, "COMES")):
        source = ("--sheet", "shape-A-practice", "--source", "simulate:mci", "--speed", "500")
        output("record", "--study", folder, "--participant", code, *source)
    exporting = ("--format", "bundle", "--identified", "--everyone", "--out", bundle)
    bundle_key = result("export", "--study", desk, *exporting)["key"]
    with Study(access) as study:
        add_account(study, "leaver", PASSPHRASE, ["examiner"])
        backup = back_up(study)
        before = holdings(study)
    changes = [
        Change("re-keying", clinic, ["accounts", "--remove", "leaver"], before=before),
        Change("restore", None, ["restore", backup], {"TRAILPEN_RECOVERY_KEY": RECOVERY_KEY}),
        Change("merge", clinic, ["merge", bundle], {"TRAILPEN_BUNDLE_KEY": bundle_key}, before),
        Change("erasure", clinic, ["erase", "--participant", "GOES", "--yes"], before=before),
    ]
    changes += [Change("upgrade", old_study(scratch, number), ["verify"]) for number in range(1, keys.FORMAT)]
    for change in changes:
        rehearse(change, scratch / "rehearsal")
    return changes


def old_study(scratch, number):
    """A study of an earlier format, given a recovery key that is known."""
    folder = shutil.copytree(STUDIES / f"format-{number}", scratch / f"format-{number}")
    keyring = keys.Keyring.load(folder)
    keyring.recovery = keys.Slot.wrap(keyring.unlock(USER, PASSPHRASE), keys.recovery_secret(RECOVERY_KEY))
    keyring.save(folder)
    return folder


def holdings(study):
    found = verify(study)
    return {
        "problems": found.problems,
        "blocks": {block["id"]: block["samples"] for block in found.blocks},
        "people": {code for (code,) in study.db.run("SELECT code FROM participants")},
        "accounts": json.dumps(list_accounts(study)),
    }


def holdings_in(folder):
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        return holdings(study)


def lay_out(change, home):
    home.mkdir()
    if change.template:
        shutil.copytree(change.template, home / "clinic")
    return home / "clinic"


def start(change, folder):
    """Returns once the command has begun to work on the study."""
    process = subprocess.Popen(
        [TRAILPEN, *map(str, change.arguments), "--study", folder],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | change.environment,
    )

    def has_begun():
        return (folder / "study.db-wal").exists() if change.template else any(folder.parent.iterdir())

    while process.poll() is None and not has_begun():
        time.sleep(0.001)
    return process


def rehearse(change, home):
    folder = lay_out(change, home)
    process = start(change, folder)
    began = time.perf_counter()
    said, _ = process.communicate()
    change.lasts_s = time.perf_counter() - began
    assert process.returncode == 0, said
    change.after, change.size_bytes = holdings_in(folder), (folder / "study.db").stat().st_size
    assert change.after["blocks"]
    assert change.after["problems"] == []
    assert change.after != change.before
    shutil.rmtree(home)


def faults(change, folder, said, succeeded):
    """What is wrong with the study, after a command that said this."""
    if not change.template and not folder.exists() and not succeeded:
        return []
    allowed = [change.after] if succeeded else [change.before, change.after]
    try:
        found = holdings_in(folder)
        has_new_key = change.name == "re-keying" and found == change.after
        shown = SHOWN_KEY.findall(said) if has_new_key else [RECOVERY_KEY]
        recover(folder, shown[0] if shown else "none was shown", USER, PASSPHRASE)
    except USER_ERRORS as error:
        return [f"{change.name}: {error}"]
    problems = [f"{change.name} left {path.name}" for path in folder.glob("study-next*")]
    if found not in allowed:
        problems.append(f"{change.name} left {found}")
    return problems


def with_a_kill(change, scratch, rng, tally):
    folder = lay_out(change, scratch / "trial")
    process = start(change, folder)
    with suppress(subprocess.TimeoutExpired):
        process.wait(rng.uniform(0, 0.9 * change.lasts_s))
    was_running = process.poll() is None
    process.kill()
    said, _ = process.communicate()
    tally[change.name] += was_running
    problems = faults(change, folder, said, succeeded=process.returncode == 0)
    if not was_running and process.returncode:
        problems.append(f"{change.name} failed: {said}")
    shutil.rmtree(folder.parent)
    return problems


def on_a_full_disk(change, scratch, rng, tally):
    """The disk has from nothing to rather more than a copy of the study left."""
    left_bytes = rng.choice([0, rng.randrange(100_000), *rng.sample(range(2 * change.size_bytes), 4)])
    with small_disk(scratch / "disk") as disk:
        folder = lay_out(change, disk / "trial")
        fill(disk, left_bytes)
        process = start(change, folder)
        said, _ = process.communicate()
        succeeded, problems = process.returncode == 0, []
        if not succeeded and (process.returncode != 2 or not SPEAKS_OF_THE_DISK.search(without(said, disk))):
            problems.append(f"{change.name} said {said!r}")
        if change.before:
            problems += faults_while_full(change, folder)
        free(disk)
        problems += faults(change, folder, said, succeeded)
    disk.rmdir()
    tally[f"{change.name} {'done' if succeeded else 'refused'}"] += 1
    return [f"With {left_bytes} bytes left, {problem}" for problem in problems]


def faults_while_full(change, folder):
    try:
        found = holdings_in(folder)
    except USER_ERRORS as error:
        return [f"{change.name} left a study that does not open until space is freed: {error}"]
    return [] if found in (change.before, change.after) else [f"{change.name} left {found}"]


def without(said, path):
    return said.replace(str(path), "")
