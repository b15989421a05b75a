"""Commits a block's samples every 100 ms, in a thread of its own so that a slow disk delays nothing else."""

import threading
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from filelock import FileLock

from trailpen.app.errors import StudyError
from trailpen.app.study import blocks
from trailpen.app.study.study import Access, Study
from trailpen.drivers.pen import Samples

COMMIT_S = 0.1


class BlockWriter:
    """What cannot be written waits in memory, and is tried again until it is safe."""

    def __init__(self, access: Access, block_id: str, lock: FileLock) -> None:
        self._access, self._block_id, self._lock = access, block_id, lock
        self._samples: list[Samples] = []
        self._changes: list[Callable[[Study, str], None]] = []
        self._ended, self._saved = threading.Event(), threading.Event()
        #: Why the latest commit failed; None once one succeeds.
        self.fault: str | None = None
        threading.Thread(target=self._run, name="block writer", daemon=True).start()

    def add(self, samples: Samples) -> None:
        self._samples.append(samples)

    def change(self, change: Callable[[Study, str], None]) -> None:
        """It is called with the study and the block's id, in the next commit."""
        self._changes.append(change)

    def end(self, status: blocks.Status, end_s: float, fault: str | None) -> None:
        self.change(partial(blocks.end_block, status=status, end_s=end_s, fault=fault))
        self._ended.set()

    def wait(self, timeout_s: float) -> bool:
        """Whether the block has ended and all of it is on disk."""
        return self._saved.wait(timeout_s)  # not `join`, after which Ctrl+C makes a thread seem finished

    def _run(self) -> None:
        while True:
            try:
                with Study(self._access) as study:
                    self._commit_until_ended(study)
                break
            except StudyError as error:
                self.fault = f"{error} The samples wait in memory until then, so keep Trailpen open."
                time.sleep(COMMIT_S)
        self._lock.release()
        self._saved.set()

    def _commit_until_ended(self, study: Study) -> None:
        while True:
            began, ended = time.perf_counter(), self._ended.is_set()
            # Other threads only append. Changes are taken first, so that an ending never overtakes samples.
            changes, samples = self._changes[:], self._samples[:]
            if changes or samples:
                with study.db.transaction():
                    if samples:
                        blocks.append_samples(study, self._block_id, np.concatenate(samples))
                    for change in changes:
                        change(study, self._block_id)
                del self._changes[: len(changes)], self._samples[: len(samples)]
                self.fault = None
            if ended:
                return
            self._ended.wait(began + COMMIT_S - time.perf_counter())
