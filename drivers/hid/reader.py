"""A live device, read in a process that does nothing else.

The system queues as few as 30 reports and drops the rest in silence, so reading must never wait for
Python's other work, nor for a full pipe.
"""

import multiprocessing
import signal
import threading
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.hidapi import open_device
from trailpen.drivers.hid.reports import Identity, Report

_LONGEST_REPORT = 4096
_POLL_MS = 20
_OPEN_TIMEOUT_S = 15.0

_Message = Identity | Report | DeviceError


class DeviceReader:
    def __init__(self, path: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_read_device, args=(path, far_end), daemon=True)
        self._process.start()
        far_end.close()
        self._fault: DeviceError | None = None
        silent = DeviceError(f"The tablet at {path} does not answer. Replug it and try again.")
        first = self._receive() if self._pipe.poll(_OPEN_TIMEOUT_S) else silent
        if not isinstance(first, Identity):
            self.close()
            raise first if isinstance(first, DeviceError) else silent
        self.identity = first

    def now(self) -> float:
        return time.perf_counter()  # one clock for all processes

    def read(self, timeout_s: float) -> list[Report]:
        reports: list[Report] = []
        while self._fault is None and self._pipe.poll(0 if reports else timeout_s):
            message = self._receive()
            if isinstance(message, DeviceError):
                self._fault = message
            elif isinstance(message, tuple):
                reports.append(message)
        if self._fault and not reports:
            raise self._fault
        return reports

    def close(self) -> None:
        self._pipe.close()
        self._process.join(1.0)
        self._process.kill()
        self._process.join()

    def _receive(self) -> _Message:
        try:
            message: _Message = self._pipe.recv()
        except (EOFError, OSError):
            return DeviceError("The tablet's reader stopped unexpectedly. Replug the tablet and try again.")
        return message


def _read_device(path: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the program, which then closes the pipe
    outbox: SimpleQueue[_Message] = SimpleQueue()
    sender = threading.Thread(target=_send, args=(outbox, pipe), daemon=True)
    sender.start()
    try:
        _forward_reports(path, pipe, outbox)
    except DeviceError as error:
        outbox.put(error)
        sender.join()


def _forward_reports(path: str, pipe: Connection, outbox: SimpleQueue[_Message]) -> None:
    handle, identity = open_device(path)
    outbox.put(identity)
    with closing(handle):
        while not _is_closed(pipe):
            try:
                data = handle.read(_LONGEST_REPORT, _POLL_MS)
            except OSError as error:
                raise DeviceError(
                    f"{identity.name} was unplugged or stopped answering. Replug it."
                ) from error
            if data:
                outbox.put((time.perf_counter(), bytes(data)))


def _is_closed(pipe: Connection) -> bool:
    """The program never writes to the pipe, so anything to read means that it closed it, or died."""
    try:
        return pipe.poll()
    except OSError:
        return True


def _send(outbox: SimpleQueue[_Message], pipe: Connection) -> None:
    with suppress(OSError):  # the program has gone, as the reading loop will see
        while True:
            pipe.send(message := outbox.get())
            if isinstance(message, DeviceError):
                return
