"""Everything that happened in a run, one JSON object a line. All figures are computed from this."""

import json
import threading
import time
from pathlib import Path

from veneer.karpenter.fields import Json

FILE = "record.jsonl"


class Record:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / FILE
        self._path.write_text("")
        self._lock = threading.Lock()

    def add(self, event: str, **details: object) -> None:
        with self._lock, self._path.open("a") as file:
            print(json.dumps({"time": round(time.time(), 2), "event": event, **details}), file=file)


def read(folder: Path) -> list[Json]:
    """Each event gains its `minute`, counted from when the pods were made. Empty before that."""
    *lines, _unfinished = (folder / FILE).read_text().split("\n")
    events = [json.loads(line) for line in lines]
    start = next((event["time"] for event in events if event["event"] == "start"), None)
    return [event | {"minute": (event["time"] - start) / 60} for event in events] if start else []


def started(folder: Path) -> bool:
    return (folder / FILE).exists() and '"event": "start"' in (folder / FILE).read_text()
