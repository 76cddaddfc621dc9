"""The past of Veneer's own metrics, from the Prometheus that scrapes the reconciler."""

import math
from collections.abc import Iterable

from veneer.clients.prometheus import PrometheusClient
from veneer.config import Config

SAVED, COVER_NODES = "veneer_saved_dollars_total", "veneer_cover_nodes"
# Each Prometheus of a pair has its own copy of a series, under one of these labels.
COPIES = "replica, prometheus_replica"


def saved(configs: Iterable[Config], seconds: float, now: float) -> float | None:
    """By all of these clusters. None if Prometheus has no such counter."""
    rises: dict[object, float] = {}
    for config in configs:
        prometheus = PrometheusClient(config)
        promql = f"max without ({COPIES}) (increase({SAVED}{prometheus.selector()}[{math.ceil(seconds)}s]))"
        # Clusters that share a Prometheus each find the others' series there too.
        rises |= {(prometheus.url, *sorted(s.labels.items())): s.value for s in prometheus.query(promql, now)}
    return sum(filter(math.isfinite, rises.values())) if rises else None
