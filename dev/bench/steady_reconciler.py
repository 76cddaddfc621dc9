"""The reconciler of whichever release is on the path, making a pass for each line of input. See steady.py.

It must run on every release.
"""

import itertools
import json
import logging
import sys
import threading
import time
from pathlib import Path
from typing import Any

from veneer.clients.kubernetes import Answer, Cluster
from veneer.files.catalog import load_catalog
from veneer.files.settings import load_config
from veneer.reconciler import service
from veneer.reconciler.loop import Reconciler


class InMemory(Cluster):
    """Lists what it was given, and accepts every new object."""

    def __init__(self, objects: Path) -> None:
        self._lists = json.loads(objects.read_text())
        self._versions = itertools.count(2)
        self.writes = 0

    def call(self, method: str, path: str, body: Any = None, query: Any = None, timeout: float = 0) -> Answer:
        if method == "GET":
            items = self._lists.pop(path.rpartition("/")[2])
            return Answer({"metadata": {"resourceVersion": "1"}, "items": items}, [])
        assert method == "POST", f"{method} {path}"
        self.writes += 1
        version = str(next(self._versions))
        return Answer(
            body | {"metadata": body["metadata"] | {"uid": version, "resourceVersion": version}}, []
        )


def main(folder: Path) -> None:
    logging.disable()
    getattr(service, "collect_garbage_less_often", lambda: None)()  # as that release's own process does
    cluster, never = InMemory(folder / "objects.json"), threading.Event()
    reconciler = Reconciler(load_config(str(folder / "config.json")), load_catalog(), cluster, lambda: True)
    observer: Any = reconciler.observer
    read = getattr(observer, "read_source", None) or observer.read_lumina  # its name in the first release
    observer.list_cluster()
    for _ in sys.stdin:
        writes, started = cluster.writes, time.perf_counter()
        read()
        was_read = time.perf_counter()
        while reconciler.reconcile(never):
            pass
        timed = {"reading": was_read - started, "planning": time.perf_counter() - was_read}
        assert not reconciler.errors, reconciler.errors
        counted = {"overlays": len(observer.overlays.snapshot()), "writes": cluster.writes - writes}
        print(json.dumps(timed | counted), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
