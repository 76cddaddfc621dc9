"""Finds what Veneer has written, by its labels alone, and takes cover pools away without draining them."""

import contextlib
import time
from collections.abc import Iterator

from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import MANAGED_BY, NODEPOOL, SOURCE_POOL
from veneer.karpenter.nodeclaim import NodeClaim, parse_nodeclaim
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import read_all, read_overlay
from veneer.savings.steering.cover.pools import CONSOLIDATES, LAST_LAUNCH, POLICY, read_cover
from veneer.savings.steering.patches import pool_patch, unmark_patch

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
        labelled = map(_without_template, cluster.list(NODEPOOLS, labelSelector=f"{_OURS},{SOURCE_POOL}"))
        return [pool for pool in labelled if pool.managed]
    return []


def _without_template(raw: Json) -> NodePool:
    """Closing a pool leaves its template alone, so one that can't be read is no obstacle."""
    return parse_nodepool({**raw, "spec": {**raw["spec"], "template": {"spec": {}}}})


def all_claims(cluster: Cluster) -> list[NodeClaim]:
    with if_it_exists():
        return read_all(cluster.list(NODECLAIMS), parse_nodeclaim)[0]
    return []


def take_marks_back(cluster: Cluster) -> list[str]:
    """Returns the NodeClaims that were marked for a move, and that Karpenter had not acted on yet."""
    marked = [claim for claim in all_claims(cluster) if claim.mark and not claim.leaving]
    for claim in marked:
        with if_it_exists():
            cluster.patch(NODECLAIMS, claim.name, unmark_patch(claim))
    return [claim.name for claim in marked]


def retire_covers(cluster: Cluster) -> dict[str, bool]:
    """Sets every cover pool shedding, and deletes the empty ones. Returns whether each was deleted."""
    pools = our_pools(cluster)
    specs = {raw["metadata"]["name"]: raw["spec"] for raw in cluster.list(NODEPOOLS)} if pools else {}
    for pool in pools:
        cover = read_cover(pool)
        parents = specs.get(cover.parent, {}).get("disruption") or {}
        cover = cover._replace(disruption=cover.disruption | {POLICY: parents.get(POLICY, CONSOLIDATES)})
        if patch := pool_patch(cover.shedding("", time.time()), pool):
            with if_it_exists():
                cluster.patch(NODEPOOLS, pool.name, patch)
    if pools:
        take_marks_back(cluster)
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
