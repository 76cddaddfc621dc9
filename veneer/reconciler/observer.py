"""Watches the cluster and polls the source, each on its own thread, so that a slow one delays no other."""

import logging
import threading
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import DAEMONSETS, NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.karpenter.nodeclaim import NodeClaim, parse_nodeclaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.unreadable import read_overlay
from veneer.reconciler.occupancy import look_at
from veneer.reconciler.requested import requested_cpu
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.steering.observed import Listed, Lists, Observed, Occupants, observe
from veneer.scheduling.workload import Workload, parse_daemon
from veneer.sources import Source

log = logging.getLogger(__name__)
T = TypeVar("T")

Task = Callable[[threading.Event], None]
Clock = Callable[[], float]


_KEPT = 600  # seconds for which a look at a node's pods is kept


class Observer:
    def __init__(self, cluster: Cluster, source: Source | None, config: Config, clock: Clock) -> None:
        self.changed = threading.Event()
        self.urgent = threading.Event()  # room may have changed, which is worth interrupting writes for
        self.pools = Informer(cluster, NODEPOOLS, parse_nodepool, self.changed.set)
        self.overlays = Informer(cluster, NODEOVERLAYS, read_overlay, self.changed.set)
        self.claims = Informer(cluster, NODECLAIMS, parse_nodeclaim, self._room_changed, _matters)
        self.requested: dict[str, float] | None = None  # vCPUs, by cover pool
        self._daemons = Informer(cluster, DAEMONSETS, parse_daemon, self.changed.set)
        self._cluster, self._source, self._config, self._clock = cluster, source, config, clock
        self._usage: Usage | None = None
        self._ledger, self._ledger_lock = Ledger(config.commitments.stale_after.instances), threading.Lock()
        self._occupants: dict[str, Occupants] = {}
        self._unseen: Sequence[str] = ()
        self._curious = threading.Event()
        self._overlays_optional = False

    @property
    def tasks(self) -> list[Task]:
        cover = self._config.cover
        tasks: list[Task] = [self.pools.run, self.overlays.run, self.claims.run]
        tasks += [self._repeating(self.read_source)] if self._source else []
        tasks += [self._daemons.run, self._repeating(self._read_requests)] if cover.enabled else []
        return tasks + ([self._keep_looking] if cover.move else [])

    @property
    def ready(self) -> bool:
        return self.pools.listed and (self.overlays.listed or self._overlays_optional)

    @property
    def errors(self) -> list[str]:
        """Why the picture may be out of date."""
        errors = [self.pools.error, self._daemons.error, self._usage.error if self._usage else ""]
        errors += [self.overlays.error] if self.overlays.listed else []
        errors += [self.claims.error] if self._source or self._config.cover.enabled else []
        recent = self._clock() - self._config.reconcile_interval
        failed = (each.protected for each in self._occupants.values() if each.failed and each.seen > recent)
        return [*filter(None, errors), *(f"A node is not moved, as {why}" for why in islice(failed, 1))]

    def list_cluster(self) -> None:
        """The first list. It raises, so that a wrong set-up ends the process with one clear line."""
        self.pools.relist()
        self.list_overlays()
        # The Go Veneer's role can't read these, so we go on without them.
        _list_if_allowed(self.claims, "Launches are not counted")
        if self._config.cover.enabled:
            _list_if_allowed(self._daemons, "Cover pools can't grow")

    def list_overlays(self) -> None:
        try:
            self.overlays.relist()
        except ApiError as error:
            if error.status != 404 or not self._config.cover.move:
                raise
            self._overlays_optional, self.overlays.error = True, str(error)

    def read_source(self) -> None:
        if self._source:
            with self._ledger_lock:
                self._ledger.sync(self.claims.snapshot().values(), now := self._clock())
                recent = self._ledger.activity(now).instance_ids
            self._usage = self._source.read(recent)
            self._room_changed()

    def observe(self) -> Observed:
        self.changed.clear()
        self.urgent.clear()
        daemons = _listed(self._daemons) if self._config.cover.enabled else Listed[Workload]()
        with self._ledger_lock:
            lists = Lists(_listed(self.pools), _listed(self.overlays), _listed(self.claims), daemons)
            return observe(self._clock(), lists, self._usage, self._ledger, self._occupants)

    def ask_about(self, nodes: Sequence[str]) -> None:
        """A later observation will have these nodes' pods."""
        self._unseen = nodes
        if nodes:
            self._curious.set()

    def look(self) -> bool:
        """Lists the pods that were asked about. Returns whether there were any."""
        now = self._clock()
        kept = {node: each for node, each in self._occupants.items() if each.seen > now - _KEPT}
        due = [node for node in self._unseen if node not in kept or kept[node].seen < now - 1]
        self._occupants = kept | look_at(self._cluster, due, now)
        return bool(due)

    def _keep_looking(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if self._curious.wait(1):
                self._curious.clear()
                self.look()
                self.changed.set()
                stop.wait(0.25)

    def _read_requests(self) -> None:
        covers = {name for name, pool in self.pools.snapshot().items() if pool.managed}
        nodes = [
            claim for claim in self.claims.snapshot().values() if claim.pool in covers and not claim.leaving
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


def _matters(old: NodeClaim, new: NodeClaim) -> bool:
    """Pods come and go all the time in a large cluster, and that alone is not worth a pass."""
    return old._replace(last_pod_event=0, consolidatable=0) != new._replace(
        last_pod_event=0, consolidatable=0
    )


def _listed(informer: Informer[T]) -> Listed[T]:
    missing = "" if informer.listed else informer.error or "not listed yet"
    return Listed(list(informer.snapshot().values()), informer.unreadable(), missing)


def _list_if_allowed(informer: Informer[T], consequence: str) -> None:
    try:
        informer.relist()
    except ApiError as error:
        informer.error = f"{consequence}: {error}"
