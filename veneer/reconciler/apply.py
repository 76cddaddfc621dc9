"""Makes the writes. One that fails waits its turn, and the rest go on."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import NODEOVERLAYS, NODEPOOLS, ApiError, Cluster, Resource
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import read_overlay
from veneer.reconciler.removal import delete_if_empty, if_it_exists
from veneer.savings.steering.writes import PoolWrite, Write, merge_patch, pool_patch, waits_for

_FIRST_DELAY, _LONGEST_DELAY = 0.25, 30.0


class Failure(NamedTuple):
    write: Write | PoolWrite
    error: UnavailableError
    attempts: int
    retry_at: float

    @property
    def status(self) -> int:
        return self.error.status if isinstance(self.error, ApiError) else 0


class Applied(NamedTuple):
    done: list[Write | PoolWrite]  # an overlay's has it as the server returned it
    failed: list[Failure]  # just now
    unfinished: bool


class Applier:
    def __init__(self, cluster: Cluster, overlays: Informer[Overlay], pools: Informer[NodePool]) -> None:
        self.failures: dict[tuple[str, str], Failure] = {}  # every write that is still owed
        self._cluster = cluster
        self._overlays = overlays
        self._pools = pools

    def apply(self, writes: Sequence[Write | PoolWrite], may_continue: Callable[[], bool]) -> Applied:
        owed = {write.key: write for write in writes}
        # A write that has changed is a new one, and starts afresh.
        self.failures = {key: f for key, f in self.failures.items() if owed.get(key) == f.write}
        applied = Applied([], [], unfinished=False)
        for write in writes:
            earlier = self.failures.get(write.key)
            if earlier and time.monotonic() < earlier.retry_at:
                continue
            if any(waits_for(write, failure.write) for failure in self.failures.values()):
                continue
            if not may_continue():
                return applied._replace(unfinished=True)
            try:
                applied.done.append(
                    self._write(write) if isinstance(write, Write) else self._write_pool(write)
                )
                self.failures.pop(write.key, None)
            except UnavailableError as error:
                attempts = earlier.attempts + 1 if earlier else 1
                delay = min(_FIRST_DELAY * 2 ** min(attempts - 1, 16), _LONGEST_DELAY)
                self.failures[write.key] = failure = Failure(write, error, attempts, time.monotonic() + delay)
                applied.failed.append(failure)
                if not failure.status:  # the server is away, and the others would fail alike
                    break
        return applied

    def _write(self, write: Write) -> Write:
        overlay, stored = write.overlay, write.stored
        if stored and write.operation == "delete":
            seen = {"preconditions": {"uid": stored.status.uid, "resourceVersion": stored.status.version}}
            with if_it_exists():  # the garbage collector may be quicker
                self._cluster.call("DELETE", NODEOVERLAYS.path(stored.name), seen, timeout=WRITE_TIMEOUT)
            self._overlays.note_deletion(stored.name, stored)
            return write
        answer = self._send(
            NODEOVERLAYS,
            stored and stored.name,
            merge_patch(overlay, stored) if stored else overlay.manifest(),
        )
        self._overlays.note_write(answer)
        return write._replace(overlay=read_overlay(answer))

    def _write_pool(self, write: PoolWrite) -> PoolWrite:
        cover, stored = write.cover, write.stored
        if stored and stored.managed and write.operation == "delete":
            if not delete_if_empty(
                self._cluster, stored.name, uid=stored.uid, resourceVersion=stored.managed.version
            ):
                raise ApiError(409, "it has NodeClaims after all")
            self._pools.note_deletion(stored.name, stored)
        else:
            body = pool_patch(cover, stored) if stored else cover.manifest()
            self._pools.note_write(self._send(NODEPOOLS, stored and stored.name, body))
        return write

    def _send(self, resource: Resource, name: str | None, body: Json) -> Json:
        method = "PATCH" if name else "POST"
        return self._cluster.call(method, resource.path(name or ""), body, timeout=WRITE_TIMEOUT).body
