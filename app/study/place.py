"""Where a live study may lie. Shared and synced folders break a database's locks, and so corrupt it."""

import math
import os
import re
import shutil
from pathlib import Path

import psutil

from trailpen.app.errors import StudyError

#: Two hours of samples at 200 a second take 35 MB.
LEAST_FREE_MB = 50
_NETWORK = re.compile(r"nfs|cifs|smb|afp|afs|ceph|dav|gluster|lustre|sshfs|rclone|s3fs|gvfs|drivefs|onedrive")
_SYNCED = re.compile(
    r"(dropbox|onedrive|google ?drive|my drive|icloud ?drive|mobile documents|cloudstorage|nextcloud|owncloud"
    r"|box sync|nutstore|baidusyncdisk|我的坚果云)( ?[-(].*)?"
)
_SYNC_MARKS = (".dropbox.cache", ".stfolder", ".owncloudsync.log", ".nextcloudsync.log")


def check_local(folder: Path) -> None:
    folder = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    remote = mount and (_NETWORK.search(mount.fstype.lower()) or "remote" in mount.opts.split(","))
    synced = any(
        _SYNCED.fullmatch(above.name.casefold()) or any(os.path.lexists(above / mark) for mark in _SYNC_MARKS)
        for above in (folder, *folder.parents)
    )
    if synced or remote or folder.drive.startswith("\\\\"):
        raise StudyError(
            f"{folder} is in a {'cloud-synced' if synced else 'network'} folder, where a study can be "
            "corrupted. Keep it on this computer's own disk, and move visits between desks with bundles."
        )


def check_space(folder: Path) -> None:
    if (free_mb := shutil.disk_usage(folder).free // 1_000_000) < LEAST_FREE_MB:
        raise StudyError(
            f"The disk is nearly full: {free_mb} MB is left. Free {LEAST_FREE_MB} MB to record a block."
        )


def check_room(folder: Path, needed_bytes: int, what: str) -> None:
    """Refuse work that would fill the disk. `what` begins the sentence that says so."""
    if (free_bytes := shutil.disk_usage(folder).free) < needed_bytes:
        raise StudyError(
            f"{what} needs more room on the disk of {folder}. "
            f"Free {math.ceil((needed_bytes - free_bytes) / 1_000_000)} MB there, and try again."
        )
