"""A live device, read in a process that does nothing else.

The system queues as few as 30 reports and drops the rest in silence, so reading must never wait for
Python's other work, nor for a full pipe.
"""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.transport import Link, Report

_OPEN_TIMEOUT_S = 15.0
_MOST_REPORTS_A_READ = 2000


class DeviceReader:
    """`open_link` is called with `arguments` in the new process."""

    def __init__(self, open_link: Callable[..., Link], *arguments: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(
            target=_read_device, args=(open_link, arguments, far_end), daemon=True
        )
        self._process.start()
        far_end.close()
        self._fault: DeviceError | None = None
        silent = DeviceError(f"The tablet at {arguments[-1]} does not answer. Replug it and try again.")
        self.identity: Any = self._receive() if self._pipe.poll(_OPEN_TIMEOUT_S) else silent
        if isinstance(self.identity, DeviceError):
            self.close()
            raise self.identity

    def now(self) -> float:
        return time.perf_counter()  # one clock for all processes

    def read(self, timeout_s: float) -> list[Report]:
        reports: list[Report] = []
        while not self._fault and self._pipe.poll(0 if reports else timeout_s):
            message = self._receive()
            if isinstance(message, DeviceError):
                self._fault = message
            else:
                reports.append(message)
            if len(reports) == _MOST_REPORTS_A_READ:
                break
        if self._fault and not reports:
            raise self._fault
        return reports

    def close(self) -> None:
        """The reader closes the device itself, since closing it during a read can crash."""
        self._pipe.close()
        self._process.join(1.0)
        self._process.kill()
        self._process.join()

    def _receive(self) -> Any:
        try:
            return self._pipe.recv()
        except EOFError, OSError:
            return DeviceError("The tablet's reader stopped unexpectedly. Replug the tablet and try again.")


def _read_device(open_link: Callable[..., Link], arguments: tuple[str, ...], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the program, which then closes the pipe
    outbox: SimpleQueue[object] = SimpleQueue()
    sender = threading.Thread(target=_send, args=(outbox, pipe), daemon=True)
    sender.start()
    try:
        with closing(open_link(*arguments)) as link:
            outbox.put(link.identity)
            while not _is_closed(pipe):
                if report := link.read():
                    outbox.put(report)
    except DeviceError as error:
        outbox.put(error)
        sender.join()


def _is_closed(pipe: Connection) -> bool:
    """The program never writes to the pipe, so anything to read means that it closed it, or died."""
    try:
        return pipe.poll()
    except OSError:
        return True


def _send(outbox: SimpleQueue[object], pipe: Connection) -> None:
    with suppress(OSError):  # the program has gone, as the reading loop will see
        while True:
            pipe.send(message := outbox.get())
            if isinstance(message, DeviceError):
                return
