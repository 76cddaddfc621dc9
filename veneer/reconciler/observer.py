"""Watches the cluster and polls the source, each on its own thread, so that a slow one delays no other."""

import threading
import time
from collections.abc import Callable

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.karpenter.nodeclaim import parse_nodeclaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.unreadable import read_overlay
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Observed
from veneer.sources import Source

Task = Callable[[threading.Event], None]


class Observer:
    def __init__(self, cluster: Cluster, source: Source | None, interval: float) -> None:
        self.changed = threading.Event()
        self.urgent = threading.Event()  # headroom may have changed, which is worth interrupting writes for
        self.pools = Informer(cluster, NODEPOOLS, parse_nodepool, self.changed.set)
        self.overlays = Informer(cluster, NODEOVERLAYS, read_overlay, self.changed.set)
        self._claims = Informer(cluster, NODECLAIMS, parse_nodeclaim, self._headroom_changed)
        self._source = source
        self._interval = interval
        self._usage: Usage | None = None
        self._ledger = Ledger()

    @property
    def tasks(self) -> list[Task]:
        return [self.pools.run, self.overlays.run, *((self._claims.run, self._poll) if self._source else ())]

    @property
    def ready(self) -> bool:
        return self.pools.listed and self.overlays.listed

    @property
    def errors(self) -> list[str]:
        """Why the picture may be out of date."""
        errors = (
            self.pools.error,
            self.overlays.error,
            self._claims.error,
            self._usage and self._usage.error,
        )
        return [error for error in errors if error]

    def list_cluster(self) -> None:
        """The first list. It raises, so that a wrong set-up ends the process with one clear line."""
        self.pools.relist()
        self.overlays.relist()
        if self._source:
            try:
                self._claims.relist()
            except ApiError as error:  # the Go Veneer's role can't read NodeClaims; go on without a ledger
                self._claims.error = f"Launches are not counted: {error}"

    def read_source(self) -> None:
        if self._source:
            self._usage = self._source.read()
            self._headroom_changed()

    def observe(self) -> Observed:
        self.changed.clear()
        self.urgent.clear()
        now = time.time()
        self._ledger.sync(self._claims.snapshot().values(), now)
        pools = list(self.pools.snapshot().values())
        activity = self._ledger.activity(now)
        return Observed(now, pools, self.overlays.snapshot(), self._usage, activity, self.pools.unreadable())

    def _poll(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.read_source()
            stop.wait(self._interval)

    def _headroom_changed(self) -> None:
        self.urgent.set()
        self.changed.set()
