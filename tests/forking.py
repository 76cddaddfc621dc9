"""Runs Veneer's commands in processes of their own, forked from one that has already imported them.

Importing takes over a second, and the tests start hundreds of commands. test_packaging.py and test_demo.py
start the real executables.
"""

import contextlib
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
from importlib.metadata import distribution
from pathlib import Path
from signal import SIGKILL

from dev.cluster.processes import end_with_parent, execute
from veneer.cli.main import COMMANDS

_SCRIPTS = {script.name: script for script in distribution("veneer").entry_points}
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        __name__,
        "pytest",  # multiprocessing runs our main script again in each child
        *(script.module for script in _SCRIPTS.values()),
        *(f"veneer.cli.{name}" for name in COMMANDS),
        *(
            "veneer.sources.aws.source",
            "veneer.sources.lumina.queries",
            "webhook.watch",
        ),  # imported on demand
    ]
)
_ONE_THREAD = threading.Lock()  # multiprocessing loses an exit code that two threads ask for at once


class Fork:
    """As much of `subprocess.Popen` as `Process` uses. The streams are paths."""

    def __init__(self, argv, environment, stdin, stdout, stderr):
        self._argv = argv
        self._child = _FORKS.Process(target=_become, args=(argv, environment, stdin, stdout, stderr))
        with _ONE_THREAD:
            self._child.start()
        self.pid = self._child.pid

    def poll(self):
        with _ONE_THREAD:
            return self._child.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def wait(self, timeout):
        deadline = time.monotonic() + timeout
        while (code := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self._argv, timeout)
            time.sleep(0.02)
        return code


def _become(argv, environment, stdin, stdout, stderr):
    os.setsid()
    end_with_parent()
    gc.freeze()
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(stdin, os.O_RDONLY | os.O_NOCTTY), 0)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    os.closerange(3, 1024)  # one of these would keep the fork server alive after the tests
    sys.argv, sys.stdin = argv, os.fdopen(0)
    _SCRIPTS[Path(argv[0]).name].load()()


def fork_or_execute(argv, environment, log):
    """Stands in for `execute`. With a PYTHONPATH of its own, a command runs other code than ours."""
    ours = Path(argv[0]).name in _SCRIPTS and environment.get("PYTHONPATH") == os.environ.get("PYTHONPATH")
    return Fork(argv, environment, os.devnull, log, log) if ours else execute(argv, environment, log)


def run(*words, stdin=os.devnull):
    """Like `subprocess.run`, with the test's environment and working folder."""
    argv = list(map(str, words))
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        child = Fork(argv, dict(os.environ), stdin, stdout, stderr)
        try:
            return subprocess.CompletedProcess(argv, child.wait(120), stdout.read_text(), stderr.read_text())
        finally:
            child.send_signal(SIGKILL)
