"""A small disk that can really be filled. It is a tmpfs, so it needs Linux and the right to mount."""

import os
import shutil
import subprocess
from contextlib import contextmanager

FILLING = "filling"


class CannotMount(Exception):
    """This machine or this user may not mount a disk."""


@contextmanager
def small_disk(folder, megabytes=16):
    folder.mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,nr_inodes=200", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mounting, capture_output=True).returncode:
        raise CannotMount("No small disk can be mounted here, so none was really filled.")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, left_bytes=0, no_more_files=False):
    """With `no_more_files`, not even an empty file can be made."""
    (filling := disk / FILLING).mkdir()
    (filling / "bytes").write_bytes(bytes(shutil.disk_usage(disk).free - left_bytes))
    if no_more_files:
        for number in range(os.statvfs(disk).f_ffree):
            (filling / str(number)).touch()


def free(disk):
    shutil.rmtree(disk / FILLING)
