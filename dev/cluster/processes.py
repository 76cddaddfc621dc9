"""Child processes that never outlive us, and waiting for them."""

import contextlib
import ctypes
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

_PR_SET_PDEATHSIG = 1
# Linux sends that signal when the parent *thread* ends, so one lasting thread starts every child.
_PARENT = ThreadPoolExecutor(max_workers=1, thread_name_prefix="parent")
_ports_given: set[int] = set()


class Process:
    """Starts at once. `env` is laid over ours. Output is appended to `log`."""

    def __init__(
        self, name: str, argv: Sequence[object], log_dir: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.name = name
        self.log = log_dir / f"{name}.log"
        log_dir.mkdir(parents=True, exist_ok=True)
        prctl = ctypes.CDLL(None).prctl
        with self.log.open("ab") as output:
            self._child = _PARENT.submit(
                lambda: subprocess.Popen(
                    [str(word) for word in argv],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    env={**os.environ, "AWS_EC2_METADATA_DISABLED": "true", **(env or {})},
                    start_new_session=True,  # Ctrl-C reaches only us, and we stop things in order
                    preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, SIGKILL),
                )
            ).result()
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
    """From below the ephemeral range, so that no outgoing connection takes it before it is used."""
    while True:
        port = 10_300 + secrets.randbelow(22_000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _ports_given:
                _ports_given.add(port)
                return port


def wait_until(predicate: Callable[[], T | None], what: str, timeout: float = 30, every: float = 0.1) -> T:
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout:g} s for {what}.")
        time.sleep(every)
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
