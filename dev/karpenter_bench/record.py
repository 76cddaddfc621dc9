"""Everything that happened in a run, one JSON object a line. All figures are computed from this."""

import json
import math
import threading
import time
from pathlib import Path

from veneer.karpenter.fields import Json

FILE = "record.jsonl"
_LAST_READING = 0.25  # the minutes by which the last reading of Veneer's counter may follow the end


class Record:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / FILE
        self._path.write_text("")
        self._events: list[Json] = []
        self._lock = threading.Lock()

    def add(self, event: str, **details: object) -> None:
        with self._lock, self._path.open("a") as file:
            self._events.append({"time": round(time.time(), 2), "event": event, **details})
            print(json.dumps(self._events[-1]), file=file)

    def events(self, kind: str) -> list[Json]:
        """Those so far, such as every "launch", "marked", "disrupted" or "evicted"."""
        return [each for each in self._events if each["event"] == kind]


def read(folder: Path, minutes: float = math.inf) -> list[Json]:
    """Each event gains its `minute`, counted from the run's start. Empty before that.

    A run that lasted longer than `minutes` is read as if it had ended then.
    """
    *lines, _unfinished = (folder / FILE).read_text().split("\n")
    events = [json.loads(line) for line in lines]
    times = {event["event"]: event["time"] for event in events}
    if "start" not in times:
        return []
    timed = [event | {"minute": (event["time"] - times["start"]) / 60} for event in events]
    kept = [event for event in timed if event["minute"] <= minutes + _LAST_READING]
    if timed[-1]["minute"] < minutes:
        return kept
    before = [event for event in kept if event["minute"] <= minutes or event["event"] == "alive"]
    return [*before, {"event": "end", "minute": minutes}]


def has(folder: Path, event: str) -> bool:
    return (folder / FILE).exists() and f'"event": "{event}"' in (folder / FILE).read_text()
