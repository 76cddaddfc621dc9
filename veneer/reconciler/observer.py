"""Watches the cluster and polls the source, each on its own thread, so that a slow one delays no other."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import DAEMONSETS, NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.karpenter.nodeclaim import parse_nodeclaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.unreadable import read_overlay
from veneer.reconciler.requested import requested_cpu
from veneer.savings.commitments.ledger import Activity, Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Observed
from veneer.scheduling.workload import parse_daemon
from veneer.sources import Source

log = logging.getLogger(__name__)

Task = Callable[[threading.Event], None]
Clock = Callable[[], float]


class Observer:
    def __init__(self, cluster: Cluster, source: Source | None, config: Config, clock: Clock) -> None:
        self.changed = threading.Event()
        self.urgent = threading.Event()  # room may have changed, which is worth interrupting writes for
        self.pools = Informer(cluster, NODEPOOLS, parse_nodepool, self.changed.set)
        self.overlays = Informer(cluster, NODEOVERLAYS, read_overlay, self.changed.set)
        self.requested: dict[str, float] | None = None  # vCPUs, by cover pool
        self._claims = Informer(cluster, NODECLAIMS, parse_nodeclaim, self._room_changed)
        self._daemons = Informer(cluster, DAEMONSETS, parse_daemon, self.changed.set)
        self._cluster, self._source, self._config, self._clock = cluster, source, config, clock
        self._usage: Usage | None = None
        self._ledger, self._ledger_lock = Ledger(config.commitments.stale_after.instances), threading.Lock()
        # The Go Veneer's role can't read these, so we go on without them.
        self._optional: list[Informer[Any]] = [self._claims] if source or config.cover.enabled else []
        self._optional += [self._daemons] if config.cover.enabled else []
        self._informers: list[Informer[Any]] = [self.pools, self.overlays, *self._optional]

    @property
    def tasks(self) -> list[Task]:
        tasks: list[Task] = [informer.run for informer in self._informers]
        polls = [self.read_source] if self._source else []
        polls += [self._read_requests] if self._config.cover.enabled else []
        return tasks + [self._repeating(poll) for poll in polls]

    @property
    def ready(self) -> bool:
        return self.pools.listed and self.overlays.listed

    @property
    def errors(self) -> list[str]:
        """Why the picture may be out of date."""
        errors = [informer.error for informer in self._informers]
        return [error for error in (*errors, self._usage and self._usage.error) if error]

    def list_cluster(self) -> None:
        """The first list. It raises, so that a wrong set-up ends the process with one clear line."""
        self.pools.relist()
        self.overlays.relist()
        for informer in self._optional:
            try:
                informer.relist()
            except ApiError as error:
                lost = "Launches are not counted" if informer is self._claims else "Cover pools are not kept"
                informer.error = f"{lost}: {error}"

    def read_source(self) -> None:
        if self._source:
            self._usage = self._source.read(self._activity(self._clock()).instance_ids)
            self._room_changed()

    def observe(self) -> Observed:
        self.changed.clear()
        self.urgent.clear()
        now = self._clock()
        return Observed(
            now,
            list(self.pools.snapshot().values()),
            self.overlays.snapshot(),
            self._usage,
            self._activity(now),
            self.pools.unreadable(),
            list(self._daemons.snapshot().values()),
            next((each.error or "not listed yet" for each in self._optional if not each.listed), ""),
        )

    def _activity(self, now: float) -> Activity:
        with self._ledger_lock:
            self._ledger.sync(self._claims.snapshot().values(), now)
            return self._ledger.activity(now)

    def _read_requests(self) -> None:
        covers = {name for name, pool in self.pools.snapshot().items() if pool.managed}
        nodes = [
            claim for claim in self._claims.snapshot().values() if claim.pool in covers and not claim.leaving
        ]
        try:
            self.requested = requested_cpu(self._cluster, nodes)
        except UnavailableError as error:
            self.requested = None
            log.warning("can't read the pods of cover pools", extra={"error": str(error)})

    def _repeating(self, poll: Callable[[], None]) -> Task:
        def task(stop: threading.Event) -> None:
            while not stop.is_set():
                poll()
                stop.wait(self._config.reconcile_interval)

        return task

    def _room_changed(self) -> None:
        self.urgent.set()
        self.changed.set()
