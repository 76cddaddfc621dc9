"""Leader election on a Lease.

Only this process's monotonic clock is trusted. A leader stops writing RENEW_DEADLINE after it *sent* its
last renewal; a standby takes over once it has *seen* the Lease unchanged for its whole duration. The
difference leaves room for a write in flight.

The Kubernetes library's own election gives two leaders when the leader's connection goes silent.
"""

import logging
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


def live_holder(lease: Json, now: float) -> str | None:
    """Who holds a Lease, going by wall clocks. Good enough to tell a person; never to elect."""
    spec = lease.get("spec", {})
    expires = (parse_timestamp(spec.get("renewTime")) or 0) + spec.get("leaseDurationSeconds", DURATION)
    return spec.get("holderIdentity") or None if now < expires else None


class Elector:
    def __init__(self, cluster: Cluster, namespace: str, clock: Callable[[], float] = time.monotonic) -> None:
        self.identity = f"{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        self._cluster = cluster
        self._leases = LEASES.within(namespace)
        self._clock = clock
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
            stop.wait(RETRY_PERIOD)

    def attempt(self) -> bool:
        """Take or renew the Lease, if it is free, ours or expired."""
        lease = self._read()
        if lease and self._held_by_another(lease.get("spec", {})):
            self._leading_until = float("-inf")
            return False
        sent, now = self._clock(), format_timestamp(time.time(), "microseconds")
        spec = dict(lease.get("spec", {})) if lease else {}
        if spec.get("holderIdentity") != self.identity:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        spec |= {"holderIdentity": self.identity, "leaseDurationSeconds": DURATION, "renewTime": now}
        if self._write(lease, spec):
            self._leading_until = sent + RENEW_DEADLINE
        return self.leading

    def release(self) -> None:
        """Let a standby take over at once. Call it only after the last write has returned."""
        self._leading_until = float("-inf")
        lease = self._read()
        if lease and lease.get("spec", {}).get("holderIdentity") == self.identity:
            self._write(lease, lease["spec"] | {"holderIdentity": "", "leaseDurationSeconds": 1})

    def _held_by_another(self, spec: Json) -> bool:
        if spec.get("holderIdentity") in (None, "", self.identity):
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
