"""Finds what Veneer has written, by its labels alone, and takes cover pools away without draining them."""

import contextlib
import time
from collections.abc import Iterator

from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import MANAGED_BY, NODEPOOL, SOURCE_POOL
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import read_overlay
from veneer.savings.steering.cover.decision import LAST_LAUNCH
from veneer.savings.steering.cover.pools import read_cover
from veneer.savings.steering.writes import pool_patch

_OURS = f"{MANAGED_BY}=veneer"


@contextlib.contextmanager
def if_it_exists() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise


def our_overlays(cluster: Cluster) -> list[Overlay]:
    # Without the CRD there are none, and that must not block an uninstall.
    with if_it_exists():
        return [read_overlay(item) for item in cluster.list(NODEOVERLAYS, labelSelector=_OURS)]
    return []


def our_pools(cluster: Cluster) -> list[NodePool]:
    with if_it_exists():
        return [
            _without_template(raw) for raw in cluster.list(NODEPOOLS, labelSelector=f"{_OURS},{SOURCE_POOL}")
        ]
    return []


def _without_template(raw: Json) -> NodePool:
    """Shedding leaves the template alone, so one that can't be read is no obstacle."""
    return parse_nodepool({**raw, "spec": {**raw["spec"], "template": {"spec": {}}}})


def retire_covers(cluster: Cluster) -> dict[str, bool]:
    """Sets every cover pool shedding, and deletes the empty ones. Returns whether each was deleted."""
    pools = our_pools(cluster)
    for pool in pools:
        if patch := pool_patch(read_cover(pool).shedding("", time.time()), pool):
            del patch["metadata"]["resourceVersion"]  # Karpenter keeps writing its status
            with if_it_exists():
                cluster.patch(NODEPOOLS, pool.name, patch)
    if any(read_cover(pool).limit for pool in pools):
        time.sleep(LAST_LAUNCH)
    return {pool.name: delete_if_empty(cluster, pool.name, uid=pool.uid) for pool in pools}


def delete_if_empty(cluster: Cluster, name: str, **preconditions: str) -> bool:
    """A pool's deletion drains all its nodes at once, so this asks the server, and not a watch."""
    query = {"labelSelector": f"{NODEPOOL}={name}", "limit": "1"}
    if cluster.call("GET", NODECLAIMS.path(), query=query, timeout=WRITE_TIMEOUT).body["items"]:
        return False
    with if_it_exists():
        cluster.call("DELETE", NODEPOOLS.path(name), {"preconditions": preconditions}, timeout=WRITE_TIMEOUT)
    return True
