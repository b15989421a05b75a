"""Work on many blocks, spread over the cores."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future

from trailpen.app.study.study import Access, Study

_BATCH = 24
#: Fewer are done before other processes could start.
_LEAST_SHARED = 200
_MOST_PROCESSES = 6  # each takes over 100 MB


def in_batches[Item, Result](
    study: Study, work: Callable[[Study, Item], Result], items: Sequence[Item]
) -> Iterator[list[Result]]:
    """The results in order. Few batches are in hand at a time, so memory does not grow with their number."""
    batches = [items[at : at + _BATCH] for at in range(0, len(items), _BATCH)]
    if len(items) < _LEAST_SHARED or study.db.in_transaction:
        yield from ([work(study, item) for item in batch] for batch in batches)
        return
    # Unlike the standard library's pool, loky's does not run the caller's script again in each process.
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    count = min(cpu_count(), _MOST_PROCESSES)
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pending: deque[Future[list[Result]]] = deque()
    with ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),), env=one_thread) as pool:
        for batch in batches:
            pending.append(pool.submit(_do, study.access, work, batch))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _do[Item, Result](
    access: Access, work: Callable[[Study, Item], Result], batch: Sequence[Item]
) -> list[Result]:
    with Study(access) as study:
        return [work(study, item) for item in batch]


def _follow(parent: int) -> None:
    """A process that holds the study's key must not outlive the program."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
