"""Child processes that never outlive us, and waiting for them."""

import contextlib
import ctypes
import fcntl
import functools
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGTERM
from typing import Self, TypeVar

import requests

T = TypeVar("T")

_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
# Linux sends that signal when the parent *thread* ends, so one lasting thread starts every child.
_PARENT = ThreadPoolExecutor(max_workers=1, thread_name_prefix="parent")
_ports_given: set[int] = set()


def end_with_parent() -> None:
    _LIBC.prctl(_PR_SET_PDEATHSIG, SIGKILL)


def execute(argv: list[str], environment: Mapping[str, str], log: Path) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return _PARENT.submit(
            lambda: subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=environment,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop things in order
                preexec_fn=end_with_parent,
            )
        ).result()


class Process:
    """Starts at once. `env` is laid over ours. Output is appended to `log`."""

    def __init__(
        self, name: str, argv: Sequence[object], log_dir: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.name = name
        self.log = log_dir / f"{name}.log"
        log_dir.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        environment = {**os.environ, "AWS_EC2_METADATA_DISABLED": "true", **(env or {})}
        self._child = execute([str(word) for word in argv], environment, self.log)
        self.pid = self._child.pid
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    @property
    def running(self) -> bool:
        return self.exit_code is None

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait(self, timeout: float = 60) -> int:
        return self._child.wait(timeout)

    def stop(self, grace: float = 15) -> int:
        """SIGTERM, then SIGKILL for whatever is left of its process group. Returns the exit code."""
        if not self._stopped:
            self.signal(SIGTERM)
            self.signal(SIGCONT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.wait(grace)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, SIGKILL)
            self._stopped = True
        return self.wait()

    def wait_until(self, ready: Callable[[], object], timeout: float = 90) -> None:
        """Fail with the end of the log if the process ends first, or takes too long."""
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not self.running or ready(), self.name, timeout)
            if self.running:
                return
        self.stop(grace=0)
        raise RuntimeError(f"{self.name} did not become ready. Its log ends:\n{self.tail()}")

    def tail(self, lines: int = 15) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:])


def free_port() -> int:
    """From below the ephemeral range, so that no outgoing connection takes it before it is used.

    It stays ours until we end, so no test that runs beside us is given it while it is idle.
    """
    reservations = _reservations()
    while True:
        port = 10_300 + secrets.randbelow(22_000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            fcntl.lockf(reservations, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            if port not in _ports_given:
                _ports_given.add(port)
                return port


@functools.cache
def _reservations() -> int:
    """An empty file, in which a lock on a byte reserves the port of that number. TMPDIR may not be shared."""
    return os.open(f"/tmp/veneer-ports-{os.getuid()}", os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def wait_until(predicate: Callable[[], T | None], what: str, timeout: float = 60, every: float = 0.1) -> T:
    """The longer it has waited, the less often it asks, which leaves the processor to what it waits for."""
    started = time.monotonic()
    while not (result := predicate()):
        if (waited := time.monotonic() - started) > timeout:
            raise TimeoutError(f"Waited {timeout:g} s for {what}.")
        time.sleep(every * min(1 + waited, 5))
    return result


def direct_session() -> requests.Session:
    """One that ignores the environment's proxies and CA bundles."""
    session = requests.Session()
    session.trust_env = False
    return session


def answers(url: str) -> bool:
    with direct_session() as session, contextlib.suppress(requests.RequestException):
        return session.get(url, timeout=2).ok
    return False
