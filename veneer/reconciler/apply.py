"""Makes the writes. One that fails waits its turn, and so do those that need it. The rest go on."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster, Resource
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import read_overlay
from veneer.reconciler.removal import delete_if_empty, if_it_exists
from veneer.savings.steering.patches import mark_patch, merge_patch, pool_patch, unmark_patch
from veneer.savings.steering.writes import AnyWrite, ClaimWrite, Key, PoolWrite, Write

_FIRST_DELAY, _LONGEST_DELAY = 0.25, 30.0


class Failure(NamedTuple):
    write: AnyWrite
    error: UnavailableError
    attempts: int
    retry_at: float

    @property
    def status(self) -> int:
        return self.error.status if isinstance(self.error, ApiError) else 0


class Applied(NamedTuple):
    done: list[AnyWrite]  # an overlay's has it as the server returned it
    failed: list[Failure]  # just now
    unfinished: bool


class Applier:
    def __init__(
        self,
        cluster: Cluster,
        overlays: Informer[Overlay],
        pools: Informer[NodePool],
        claims: Informer[NodeClaim],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.failures: dict[Key, Failure] = {}  # every write that is still owed
        self._cluster, self._clock = cluster, clock
        self._overlays, self._pools, self._claims = overlays, pools, claims

    @property
    def refused(self) -> set[Key]:
        """A conflict only means that our copy was behind."""
        return {key for key, failure in self.failures.items() if failure.status not in (0, 409)}

    def apply(self, writes: Sequence[AnyWrite], may_continue: Callable[[], bool]) -> Applied:
        owed = {write.key: _purpose(write) for write in writes}
        self.failures = {key: f for key, f in self.failures.items() if owed.get(key) == _purpose(f.write)}
        applied, done = Applied([], [], unfinished=False), set[Key]()
        for write in writes:
            earlier = self.failures.get(write.key)
            if (earlier and self._clock() < earlier.retry_at) or not done.issuperset(write.needs):
                continue
            if not may_continue():
                return applied._replace(unfinished=True)
            try:
                applied.done.append(self._make(write))
            except UnavailableError as error:
                attempts = earlier.attempts + 1 if earlier else 1
                delay = min(_FIRST_DELAY * 2 ** min(attempts - 1, 16), _LONGEST_DELAY)
                self.failures[write.key] = failure = Failure(write, error, attempts, self._clock() + delay)
                applied.failed.append(failure)
                if not failure.status:  # the server is away, and the others would fail alike
                    break
            else:
                done.add(write.key)
                self.failures.pop(write.key, None)
        return applied._replace(unfinished=any(isinstance(w, PoolWrite) and w.partial for w in applied.done))

    def _make(self, write: AnyWrite) -> AnyWrite:
        if isinstance(write, Write):
            return self._write_overlay(write)
        if isinstance(write, PoolWrite):
            self._write_pool(write)
        else:
            self._write_claim(write)
        return write

    def _write_overlay(self, write: Write) -> Write:
        overlay, stored = write.overlay, write.stored
        if stored and write.operation == "delete":
            seen = {"preconditions": {"uid": stored.status.uid, "resourceVersion": stored.status.version}}
            with if_it_exists():  # the garbage collector may be quicker
                self._cluster.call("DELETE", NODEOVERLAYS.path(stored.name), seen, timeout=WRITE_TIMEOUT)
            self._overlays.note_deletion(stored.name, stored)
            return write
        body = merge_patch(overlay, stored) if stored else overlay.manifest()
        answer = self._send(NODEOVERLAYS, stored and stored.name, body)
        self._overlays.note_write(answer)
        return write._replace(overlay=read_overlay(answer))

    def _write_pool(self, write: PoolWrite) -> None:
        cover, stored = write.cover, write.stored
        if stored and stored.managed and write.operation == "delete":
            seen = {"uid": stored.uid, "resourceVersion": stored.managed.version}
            if not delete_if_empty(self._cluster, stored.name, **seen):
                raise ApiError(409, "it has NodeClaims after all")
            self._pools.note_deletion(stored.name, stored)
        else:
            body = pool_patch(cover, stored) if stored else cover.manifest()
            self._pools.note_write(self._send(NODEPOOLS, stored and stored.name, body))

    def _write_claim(self, write: ClaimWrite) -> None:
        patch = mark_patch(write.claim, self._clock()) if write.move else unmark_patch(write.claim)
        self._claims.note_write(self._send(NODECLAIMS, write.claim.name, patch))

    def _send(self, resource: Resource, name: str | None, body: Json) -> Json:
        method = "PATCH" if name else "POST"
        return self._cluster.call(method, resource.path(name or ""), body, timeout=WRITE_TIMEOUT).body


def _purpose(write: AnyWrite) -> tuple[str, bool]:
    """A write with another purpose doesn't wait out an earlier failure. One that closes a pool must not."""
    return write.operation, isinstance(write, PoolWrite) and write.growth < 0
