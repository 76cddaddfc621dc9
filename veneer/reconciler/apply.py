"""Makes the writes. One that fails waits its turn, and the rest go on."""

import time
from collections.abc import Callable
from typing import NamedTuple

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import NODEOVERLAYS, ApiError, Cluster
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.errors import UnavailableError
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import read_overlay
from veneer.reconciler.diff import Write, merge_patch

_FIRST_DELAY, _LONGEST_DELAY = 0.25, 30.0


class Failure(NamedTuple):
    write: Write
    error: UnavailableError
    attempts: int
    retry_at: float

    @property
    def status(self) -> int:
        return self.error.status if isinstance(self.error, ApiError) else 0


class Applied(NamedTuple):
    done: list[Write]  # each with the overlay as the server returned it
    failed: list[Failure]  # just now
    unfinished: bool


class Applier:
    def __init__(self, cluster: Cluster, overlays: Informer[Overlay]) -> None:
        self.failures: dict[str, Failure] = {}  # every write that is still owed, by name
        self._cluster = cluster
        self._overlays = overlays

    def apply(self, writes: list[Write], may_continue: Callable[[], bool]) -> Applied:
        owed = {write.overlay.name: write for write in writes}
        # A write that has changed is a new one, and starts afresh.
        self.failures = {name: f for name, f in self.failures.items() if owed.get(name) == f.write}
        applied = Applied([], [], unfinished=False)
        for write in writes:
            name, earlier = write.overlay.name, self.failures.get(write.overlay.name)
            if earlier and time.monotonic() < earlier.retry_at:
                continue
            if not may_continue():
                return applied._replace(unfinished=True)
            try:
                applied.done.append(write._replace(overlay=self._send(write)))
                self.failures.pop(name, None)
            except UnavailableError as error:
                attempts = earlier.attempts + 1 if earlier else 1
                delay = min(_FIRST_DELAY * 2 ** min(attempts - 1, 16), _LONGEST_DELAY)
                self.failures[name] = failure = Failure(write, error, attempts, time.monotonic() + delay)
                applied.failed.append(failure)
                if not failure.status:  # the server is away, and the others would fail alike
                    break
        return applied

    def _send(self, write: Write) -> Overlay:
        path, stored = NODEOVERLAYS.path(write.overlay.name), write.stored
        if stored is None:
            answer = self._cluster.call(
                "POST", NODEOVERLAYS.path(), write.overlay.manifest(), timeout=WRITE_TIMEOUT
            )
        elif write.operation == "update":
            answer = self._cluster.call(
                "PATCH", path, merge_patch(write.overlay, stored), timeout=WRITE_TIMEOUT
            )
        else:
            self._delete(path, stored)
            return stored
        self._overlays.note_write(answer.body)
        return read_overlay(answer.body)

    def _delete(self, path: str, stored: Overlay) -> None:
        seen = {"uid": stored.status.uid, "resourceVersion": stored.status.version}
        try:
            self._cluster.call("DELETE", path, {"preconditions": seen}, timeout=WRITE_TIMEOUT)
        except ApiError as error:
            if error.status != 404:  # the garbage collector was quicker
                raise
        self._overlays.note_deletion(stored.name, stored)
