"""Starts and ends a pause, and sees that it takes hold even with no reconciler."""

import time
from typing import NamedTuple

from veneer.clients.kubernetes import NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.errors import InputError, UnavailableError
from veneer.files.catalog import load_catalog
from veneer.karpenter import stamps
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.quantities import CPU
from veneer.karpenter.unreadable import read_overlay
from veneer.preferences.overlays import is_composed
from veneer.reconciler.removal import all_claims, if_it_exists, our_overlays, our_pools, take_marks_back
from veneer.savings.commitments.draw import known_or_twin
from veneer.savings.steering import records
from veneer.savings.steering.cover.pools import read_cover
from veneer.savings.steering.discount.commitment_overlays import target_of

PATIENCE = 5  # seconds that a reconciler gets to act


class Enforced(NamedTuple):
    """What had to be done because no reconciler did it."""

    discounts: int
    pools: int
    marks: int
    failures: list[str]


def start(cluster: Cluster, until: float) -> None:
    record = records.pause(until)
    try:
        next(cluster.pages(NODEOVERLAYS))
    except ApiError as error:
        if error.status != 404 or not (pools := our_pools(cluster)):
            raise
        _note_on(pools, record.annotations[records.PAUSED_UNTIL], cluster)
        return
    try:
        cluster.create(NODEOVERLAYS, record.manifest())
    except ApiError as error:
        if error.status != 409:
            raise
        if not read_overlay(cluster.get(NODEOVERLAYS, record.name)).ours:
            raise InputError(f"NodeOverlay {record.name} is someone else's. Rename or delete it.") from None
        cluster.patch(NODEOVERLAYS, record.name, {"metadata": {"annotations": dict(record.annotations)}})


def end(cluster: Cluster) -> bool:
    """Returns whether there was a pause."""
    overlays = [overlay for overlay in our_overlays(cluster) if overlay.name == records.PAUSE]
    for overlay in overlays:
        with if_it_exists():
            cluster.delete(NODEOVERLAYS, overlay.name, uid=overlay.status.uid)
    pools = [pool for pool in our_pools(cluster) if records.PAUSED_UNTIL in dict(pool.annotations)]
    _note_on(pools, None, cluster)
    return bool(overlays or pools)


def enforce(cluster: Cluster) -> Enforced:
    deadline = time.monotonic() + PATIENCE
    while (_discounts(cluster) or _open_pools(cluster)) and time.monotonic() < deadline:
        time.sleep(0.25)
    discounts, pools, failures = _discounts(cluster), _open_pools(cluster), []
    for overlay in discounts:
        with if_it_exists():
            cluster.delete(NODEOVERLAYS, overlay.name, uid=overlay.status.uid)
    for pool in pools:
        try:
            cluster.patch(NODEPOOLS, pool.name, {"spec": {"limits": {CPU: "0"}}})
        except UnavailableError as error:
            failures.append(f"Cover pool {pool.name} can still grow: {error}")
    marks = take_marks_back(cluster) if our_pools(cluster) else []
    return Enforced(len(discounts), len(pools) - len(failures), len(marks), failures)


def _note_on(pools: list[NodePool], until: str | None, cluster: Cluster) -> None:
    for pool in pools:
        with if_it_exists():
            cluster.patch(NODEPOOLS, pool.name, {"metadata": {"annotations": {records.PAUSED_UNTIL: until}}})


def _discounts(cluster: Cluster) -> list[Overlay]:
    overlays = our_overlays(cluster)
    return [
        o for o in overlays if target_of(o) or is_composed(o) or o.labels.get(stamps.TYPE) == stamps.COVER
    ]


def _open_pools(cluster: Cluster) -> list[NodePool]:
    pools = [pool for pool in our_pools(cluster) if read_cover(pool).limit > read_cover(pool).holds]
    if not pools:
        return []
    # A pool's status lags behind its NodeClaims.
    catalog, claims = load_catalog(), [each for each in all_claims(cluster) if each.instance_type]
    return [
        pool
        for pool in pools
        if read_cover(pool).limit
        > sum(known_or_twin(c.instance_type, catalog).vcpus for c in claims if c.pool == pool.name)
    ]
