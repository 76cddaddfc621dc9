"""Leader election on a Lease.

Only this process's monotonic clock is trusted. A leader stops writing RENEW_DEADLINE after it *sent* its
last renewal; a standby takes over once it has *seen* the Lease unchanged for its whole duration. The
difference leaves room for a write in flight.

The Kubernetes library's own election gives two leaders when the leader's connection goes silent.
"""

import logging
import math
import socket
import threading
import time
import uuid
from collections.abc import Callable

from veneer.clients.kubernetes import LEASES, ApiError, Cluster
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.times import format_timestamp, parse_timestamp

log = logging.getLogger(__name__)

LEASE_NAME = "veneer.nextdoor.com"  # the Go Veneer's, so that the two never both lead
DURATION = 15
RENEW_DEADLINE = 10.0
RETRY_PERIOD = 2.0
WRITE_TIMEOUT = DURATION - RENEW_DEADLINE - 1
CLEANUP = "cleanup:"  # begins the identity of a holder that is no reconciler


def stored_leases(cluster: Cluster, namespace: str = "") -> dict[str, Json]:
    """Veneer's Lease, by namespace. Without one, all are searched."""
    leases = cluster.list(LEASES.within(namespace), fieldSelector=f"metadata.name={LEASE_NAME}")
    return {lease["metadata"]["namespace"]: lease for lease in leases}


def expiry(lease: Json) -> float:
    spec = lease.get("spec", {})
    return float((parse_timestamp(spec.get("renewTime")) or 0) + spec.get("leaseDurationSeconds", DURATION))


def live_holder(lease: Json, now: float) -> str | None:
    """Which reconciler holds a Lease, going by wall clocks. Good enough to tell a person; never to elect."""
    holder = str(lease.get("spec", {}).get("holderIdentity") or "")
    return holder if holder and not holder.startswith(CLEANUP) and now < expiry(lease) else None


class Elector:
    def __init__(
        self,
        cluster: Cluster,
        namespace: str,
        clock: Callable[[], float] = time.monotonic,
        duration: float = DURATION,
        role: str = "",
    ) -> None:
        self.identity = f"{role}{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        self._cluster = cluster
        self._leases = LEASES.within(namespace)
        self._clock = clock
        self._duration = math.ceil(duration)  # a Lease holds whole seconds
        # Whatever the duration, a write in flight gets the same time to end before a standby starts.
        self._renew_deadline = self._duration - (DURATION - RENEW_DEADLINE)
        self._leading_until = float("-inf")
        self._seen: tuple[Json, float] | None = None  # the other holder's record, and since when

    @property
    def leading(self) -> bool:
        """Ask before every write: a process that was frozen must not trust an earlier answer."""
        return self._clock() < self._leading_until

    def run(self, stop: threading.Event, on_change: Callable[[], None]) -> None:
        led = False
        while not stop.is_set():
            try:
                self.attempt()
            except UnavailableError as error:
                log.warning("can't read or renew the Lease", extra={"error": str(error)})
            if led != self.leading:
                led = not led
                log.info("became leader" if led else "lost leadership", extra={"identity": self.identity})
                on_change()
            stop.wait(min(RETRY_PERIOD, self._renew_deadline / 5))

    def attempt(self) -> bool:
        """Take or renew the Lease, if it is free, ours or expired."""
        lease = self._read()
        if lease and self._held_by_another(lease.get("spec", {})):
            self._leading_until = float("-inf")
            return False
        return self._take(lease)

    def seize(self) -> float:
        """Take the Lease whoever holds it. Returns the seconds for which that holder may still write."""
        while not self._take(lease := self._read()):
            pass  # its holder renewed it just then
        if lease and live_holder(lease, time.time()):
            return float(lease["spec"].get("leaseDurationSeconds", DURATION))
        return 0

    def release(self) -> None:
        """Let a standby take over at once. Call it only after the last write has returned."""
        self._leading_until = float("-inf")
        lease = self._read()
        if lease and lease.get("spec", {}).get("holderIdentity") == self.identity:
            self._write(lease, lease["spec"] | {"holderIdentity": "", "leaseDurationSeconds": 1})

    def _take(self, lease: Json | None) -> bool:
        sent, now = self._clock(), format_timestamp(time.time(), "microseconds")
        spec = dict(lease.get("spec", {})) if lease else {}
        if spec.get("holderIdentity") != self.identity:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        spec |= {"holderIdentity": self.identity, "leaseDurationSeconds": self._duration, "renewTime": now}
        if self._write(lease, spec):
            self._leading_until = sent + self._renew_deadline
        return self.leading

    def _held_by_another(self, spec: Json) -> bool:
        holder = spec.get("holderIdentity") or self.identity
        # Clean-ups only remove things, so one needn't wait for another.
        if holder == self.identity or (holder.startswith(CLEANUP) and self.identity.startswith(CLEANUP)):
            return False
        if self._seen is None or self._seen[0] != spec:
            self._seen = spec, self._clock()
        return bool(self._clock() < self._seen[1] + spec.get("leaseDurationSeconds", DURATION))

    def _read(self) -> Json | None:
        try:
            return self._cluster.call("GET", self._leases.path(LEASE_NAME), timeout=WRITE_TIMEOUT).body
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def _write(self, lease: Json | None, spec: Json) -> bool:
        method, name = ("PUT", LEASE_NAME) if lease else ("POST", "")
        body = (lease or {"metadata": {"name": LEASE_NAME}}) | {"spec": spec}
        try:
            self._cluster.call(method, self._leases.path(name), body, timeout=WRITE_TIMEOUT)
        except ApiError as error:
            if error.status != 409:  # another candidate was quicker
                raise
            return False
        return True
