"""Runs a command as a person would, with a terminal for its progress line."""

import json
import os
import pty
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veneer.karpenter.fields import Json


class Run(NamedTuple):
    report: Json
    seconds: float
    megabytes: float  # at the peak
    steps: int  # how many different counts of pods it showed


def on_a_terminal(*arguments: object) -> Run:
    command = [str(Path(sys.executable).with_name("veneer")), *map(str, arguments), "-o", "json"]
    ours, theirs = pty.openpty()
    started = time.perf_counter()
    with (
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs) as process,
    ):
        os.close(theirs)
        painted = reader.submit(_painted, ours)
        assert process.stdout
        if not (first := process.stdout.read(1)):
            raise RuntimeError(f"veneer {arguments[0]} failed: {painted.result()[-500:]}")
        # Its work is done, and it can't exit before its report, which is larger than a pipe, is read.
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
        report = json.loads(first + process.stdout.read())
    steps = set(re.findall(r"Reading pods: ([0-9,]+)", painted.result()))
    return Run(report, time.perf_counter() - started, int(peak) / 1024, len(steps))


def _painted(terminal: int) -> str:
    painted = b""
    with suppress(OSError), os.fdopen(terminal, "rb", 0) as screen:  # EIO is how a terminal ends
        while chunk := screen.read(4096):
            painted += chunk
    return painted.decode()
