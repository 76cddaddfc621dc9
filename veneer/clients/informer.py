"""A local copy of one resource, kept current by list and watch.

The Kubernetes library's own informer fails on custom objects, has no backoff, and hangs on a half-open watch.
"""

import logging
import operator
import random
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from veneer.clients.kubernetes import ApiError, Cluster, Resource
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.karpenter.unreadable import Unreadable, read

log = logging.getLogger(__name__)
T = TypeVar("T")

WATCH_SECONDS = 20  # short, so that a connection that has gone silent is soon noticed
_FIRST_DELAY, _LONGEST_DELAY = 0.25, 8.0


class Informer(Generic[T]):
    """Keeps only what `parse` returns, and calls `on_change` only for a change that `matters`."""

    def __init__(
        self,
        cluster: Cluster,
        resource: Resource,
        parse: Callable[[Json], T],
        on_change: Callable[[], None],
        matters: Callable[[T, T], bool] = operator.ne,
    ) -> None:
        self.listed = False
        self.error = ""  # why the copy may be behind
        self._cluster = cluster
        self._resource = resource
        self._parse = parse
        self._on_change = on_change
        self._matters = matters
        self._lock = threading.Lock()
        self._items: dict[str, T | Unreadable] = {}
        self._version = 0  # of the last list or event; 0 asks for a new list
        self._written: dict[str, int] = {}  # our own writes that the watch hasn't brought back yet

    def snapshot(self) -> dict[str, T]:
        with self._lock:
            return {name: item for name, item in self._items.items() if not isinstance(item, Unreadable)}

    def unreadable(self) -> list[Unreadable]:
        with self._lock:
            return [item for item in self._items.values() if isinstance(item, Unreadable)]

    def note_write(self, raw: Json) -> None:
        """Take in the answer to a write of ours, so that the next pass doesn't repeat it."""
        name, version = _identity(raw)
        with self._lock:
            if version > self._version:
                self._written[name] = version
                self._items[name] = read(raw, self._parse)

    def note_deletion(self, name: str, deleted: T) -> None:
        with self._lock:
            if self._items.get(name) == deleted:
                del self._items[name]

    def relist(self) -> None:
        items: dict[str, T | Unreadable] = {}
        version = 0
        for page in self._cluster.pages(self._resource):
            version = int(page["metadata"]["resourceVersion"])
            items |= {_identity(raw)[0]: read(raw, self._parse) for raw in page["items"]}
        with self._lock:
            self._written = {name: newer for name, newer in self._written.items() if newer > version}
            self._items = items | {
                name: self._items[name] for name in self._written.keys() & self._items.keys()
            }
            self._version = version
        self.listed, self.error = True, ""
        self._on_change()

    def run(self, stop: threading.Event) -> None:
        delay = _FIRST_DELAY
        while not stop.is_set():
            try:
                if not self._version:
                    self.relist()
                for event in self._cluster.watch(self._resource, str(self._version), WATCH_SECONDS):
                    self._handle(event)
                    delay = _FIRST_DELAY
                self.error, delay = "", _FIRST_DELAY
            except UnavailableError as error:
                self._failed(error)
                delay = min(2 * delay, _LONGEST_DELAY)
            stop.wait(delay * random.uniform(0.1, 0.5))

    def _failed(self, error: UnavailableError) -> None:
        # After any refusal, 410 above all, our place in the stream can't be trusted.
        if isinstance(error, ApiError):
            self._version = 0
            if error.status == 410:
                return
        if str(error) != self.error:
            log.warning("watch interrupted", extra={"resource": self._resource.plural, "error": str(error)})
            self.error = str(error)
            self._on_change()

    def _handle(self, event: Json) -> None:
        name, version = _identity(event["object"])
        item = read(event["object"], self._parse) if event["type"] in ("ADDED", "MODIFIED") else None
        with self._lock:
            self._version, self.error = version, ""
            if event["type"] == "BOOKMARK" or version < self._written.get(name, 0):
                return
            self._written.pop(name, None)
            if (old := self._items.get(name)) == item:
                return
            if item is None:
                del self._items[name]
            else:
                self._items[name] = item
        if (
            isinstance(old, Unreadable | None)
            or isinstance(item, Unreadable | None)
            or self._matters(old, item)
        ):
            self._on_change()


def _identity(raw: Json) -> tuple[str, int]:
    metadata = raw["metadata"]
    name = "/".join(filter(None, (metadata.get("namespace"), metadata.get("name"))))
    return name, int(metadata["resourceVersion"])
