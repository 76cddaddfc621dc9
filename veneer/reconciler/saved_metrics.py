"""Counts the dollars that cover pools save, and shows their nodes for `veneer advise`."""

import math
from collections import Counter

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import ON_DEMAND, SPOT
from veneer.reconciler.gauges import Instruments
from veneer.savings.accounting.saved import cover_nodes, saving_per_hour
from veneer.savings.planner import Observed
from veneer.times import HOUR

_PRICE_EVERY = 5  # seconds. Passes come in bursts, and pricing every node would slow them


class SavedMetrics:
    def __init__(self, make: Instruments) -> None:
        self._saved = make.counter("saved_dollars_total", "What a cover pool has saved.", "nodepool")
        self._nodes = make.gauges(
            "cover_nodes",
            "Cover nodes, by how their parent would have bought them.",
            *("nodepool", "instance_type", "region", "parent_capacity_type"),
        )
        self._per_hour: dict[str, float] = {}
        self._counted = self._priced = -math.inf

    def advance(self, observed: Observed, catalog: Catalog, region: str, leading: bool) -> None:
        """Adds the time since the last pass, at the rate seen then. Only the leader counts."""
        if not leading:
            self._per_hour, self._priced = {}, -math.inf
            self._nodes.replace({})
            return
        for pool, dollars in self._per_hour.items():
            self._saved.labels(pool).inc(dollars * max(0, observed.now - self._counted) / HOUR)
        self._counted = observed.now
        if abs(observed.now - self._priced) < _PRICE_EVERY:
            return
        self._per_hour, self._priced = saving_per_hour(observed, catalog), observed.now
        for pool in self._per_hour:
            self._saved.labels(pool)  # a series that starts at 0 lets Prometheus see its first rise
        self._nodes.replace(
            Counter(
                (
                    node.claim.pool,
                    node.claim.instance_type,
                    region,
                    SPOT if node.tolerates_spot else ON_DEMAND,
                )
                for node in cover_nodes(observed)
            )
        )
