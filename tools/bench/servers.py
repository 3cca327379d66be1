"""A cumulog server on a free port, and clients of its accounts."""

from __future__ import annotations

import contextlib
import ctypes
import signal
import subprocess
import time
from collections.abc import Iterator

from side_by_side import HEADERS, Client, start, stop

#: A server that replays a long recording answers only when that is done.
LONGEST_START_SECONDS = 3600


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int, ms_to_start: float) -> None:
        self.process, self.pid, self.port, self.ms_to_start = process, process.pid, port, ms_to_start

    def client(self, account: int = 0) -> Account:
        return Account(self.port, account)

    def end(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.wait()

    def cpu_seconds(self) -> float:
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)) != 0:
            raise SystemExit("cannot read the server's CPU time")
        return time.clock_gettime(clock.value)


class Account(Client):
    def __init__(self, port: int, account: int) -> None:
        super().__init__(port)
        self.headers = {key: value.replace("=test/", f"={account:012}/") for key, value in HEADERS.items()}


@contextlib.contextmanager
def serving(command: str) -> Iterator[Server]:
    server = Server(*start(f"env RUST_LOG=error {command} --port {{port}}", LONGEST_START_SECONDS))
    try:
        yield server
    finally:
        stop(server.process)
