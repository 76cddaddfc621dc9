"""Tells of each node that has gone: in the log, an Event, a metric and, if asked to, the logbook."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from veneer.clients.kubernetes import EVENTS, Cluster
from veneer.config.replacements import Replacements
from veneer.errors import UnavailableError
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.unreadable import read_all
from veneer.reconciler import logbook
from veneer.reconciler.events import EventSender
from veneer.reconciler.gauges import Instruments
from veneer.savings.planner import Observed
from veneer.savings.steering.problems import Subject
from veneer.why.departures import DELETED, Departure
from veneer.why.lookout import Lookout
from veneer.why.testimony import Testimony, parse_event

log = logging.getLogger(__name__)

_BATCH = 5.0  # seconds between writes, so that a wave of replacements costs few
_HANDOVER = 30.0  # a standby keeps what it saw for this long, in case the leader was already dead


class _Seen(NamedTuple):
    departure: Departure
    pool: Subject
    time: float


class Recorder:
    def __init__(
        self,
        settings: Replacements,
        catalog: Catalog,
        cluster: Cluster,
        events: EventSender,
        make: Instruments,
        leading: Callable[[], bool],
    ) -> None:
        self._remember, self._cluster, self._events, self._leading = (
            settings.remember,
            cluster,
            events,
            leading,
        )
        self._lookout = Lookout(catalog)
        self._counter = make.counter(
            "node_replacements_total", "Nodes that have gone.", "nodepool", "cause", "veneer"
        )
        self._lock = threading.Lock()
        self._untold: list[_Seen] = []
        self._unwritten = deque[Departure](maxlen=logbook.KEPT)
        self._error = ""

    def see(self, observed: Observed) -> None:
        """For each pass, a standby's too. It calls nobody, so it never holds up a write."""
        gone = self._lookout.see(observed.now, observed.activity.claims, observed.pools, observed.overlays)
        uids = {pool.name: pool.uid for pool in observed.pools} if gone else {}
        with self._lock:
            if not self._leading():
                self._untold = [each for each in self._untold if observed.now - each.time < _HANDOVER]
            self._untold += [
                _Seen(d, Subject("NodePool", d.pool, uids.get(d.pool, "")), observed.now) for d in gone
            ]

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_BATCH):
            self.flush()
        self.flush()

    def flush(self) -> None:
        if not self._leading():
            return
        with self._lock:
            untold, self._untold = self._untold, []
        unexplained = self._remember and any(each.departure.reason == DELETED for each in untold)
        testimony = self._testimony() if unexplained else Testimony()
        for each in untold:
            self._tell(each.departure.interrupted(testimony), each.pool)
        if self._unwritten:
            try:
                logbook.append(self._cluster, self._unwritten)
            except UnavailableError as error:
                if str(error) != self._error:
                    log.warning("can't keep the record of replacements yet", extra={"error": str(error)})
                self._error = str(error)
            else:
                self._unwritten.clear()
                self._error = ""

    def _tell(self, departure: Departure, pool: Subject) -> None:
        cause = departure.cause()
        names = {"nodeclaim": departure.claim, "node": departure.node, "nodepool": departure.pool}
        log.info(
            "node replaced",
            extra={**names, "cause": cause.id, "veneer": departure.part, "reason": cause.message},
        )
        self._counter.labels(departure.pool, cause.id, departure.part).inc()
        if pool.name:
            self._events.change(pool, "NodeReplaced", f"NodeClaim {departure.claim}: {cause.message}")
        if self._remember:
            self._unwritten.append(departure)

    def _testimony(self) -> Testimony:
        """Only Karpenter's Events tell an interruption from any other deletion, and they last an hour."""
        try:
            events = self._cluster.list(
                EVENTS.within("default"), fieldSelector="involvedObject.kind=NodeClaim"
            )
            found, _ = read_all(events, parse_event)
        except UnavailableError as error:
            log.warning("can't tell whether nodes were interrupted", extra={"error": str(error)})
            return Testimony()
        return Testimony(found)
