"""`veneer advise` on three years of hours, from the start of its process to the end."""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from dev.bench.report import Row

HOURS = 3 * 365 * 24 + 24
ROUNDS = 3
_START = datetime(2023, 1, 2, tzinfo=UTC)
_CASES = (
    ("ISO dates", "%Y-%m-%dT%H:00:00Z", "json"),
    ("day-first dates", "%d/%m/%Y %H:00", "json"),
    ("ISO dates, as a page", "%Y-%m-%dT%H:00:00Z", "html"),
)


def made_up_use(hours: int, spelling: str) -> str:
    """A CSV of use that follows the day and the week, with noise."""
    rng, lines = random.Random(0), ["hour,on_demand,spot"]
    for when in (_START + timedelta(hours=hour) for hour in range(hours)):
        busy = (1 - 0.25 * math.cos(math.tau * (when.hour - 3) / 24)) * (0.8 if when.weekday() > 4 else 1)
        on_demand, spot = (mean * busy * rng.gauss(1, 0.03) for mean in (40, 60))
        lines.append(f"{when:{spelling}},{on_demand:.2f},{spot:.2f}")
    return "\n".join(lines) + "\n"


def _seconds(path: Path, output: str) -> float:
    command = [str(Path(sys.executable).with_name("veneer")), "advise", "--usage", str(path), "-o", output]
    alone = {name: value for name, value in os.environ.items() if not name.startswith("VENEER_")}
    started = time.perf_counter()
    printed = subprocess.run(command, capture_output=True, text=True, check=True, env=alone).stdout
    seconds = time.perf_counter() - started
    if not (
        f"{HOURS:,} hours" in printed
        if output == "html"
        else json.loads(printed)["history"]["hours"] == HOURS
    ):
        raise RuntimeError("it should have read every hour")
    return seconds


def run() -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, spelling, output in _CASES:
            (path := Path(folder, "usage.csv")).write_text(made_up_use(HOURS, spelling))
            seconds = median(_seconds(path, output) for _ in range(ROUNDS))
            rows.append(
                Row(f"`advise` on three years of hours, {name}", f"{seconds:.1f} s", "under 5 s", seconds < 5)
            )
    return rows
