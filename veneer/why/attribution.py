"""Whether Veneer had a part in a node's going."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import TYPE
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.scheduling.budgets import DRIFTED, UNDERUTILIZED
from veneer.scheduling.repricing import Repricing
from veneer.times import format_timestamp

NONE, MOVE, COVER, PRICE = "none", "move", "cover", "price"
AFTERMATH = 15 * 60  # seconds. Karpenter may rest for five minutes, and then works through a budget
_LAUNCH_LAG = 30  # Karpenter launches the replacements as soon as it has chosen a node
_FROM_THE_POOL = ("NodePoolDrifted", "RequirementsDrifted")


class Part(NamedTuple):
    kind: str = NONE
    text: str = ""


class Withdrawal(NamedTuple):
    """One of Veneer's discounts, as it was before Veneer removed or changed it."""

    overlay: Overlay
    time: float


class Circumstances(NamedTuple):
    """How things stood when Karpenter chose a node."""

    pools: Mapping[str, NodePool]
    overlays: Sequence[Overlay]
    withdrawals: Sequence[Withdrawal] = ()


def successors_of(claim: NodeClaim, others: Sequence[NodeClaim]) -> list[NodeClaim]:
    """Karpenter doesn't record which nodes replace which, so these are the ones launched just then."""
    if not claim.doomed or claim.disruption not in (DRIFTED, UNDERUTILIZED):
        return []
    return [
        each
        for each in others
        if each.instance_type and 0 <= each.launched - claim.doomed <= _LAUNCH_LAG and each.uid != claim.uid
    ]


def own_part(claim: NodeClaim, pool: NodePool | None) -> Part:
    """What follows from the NodeClaim and its pool alone."""
    cover = pool.managed if pool else None
    if claim.mark and claim.disruption == DRIFTED and claim.drift in ("", "NodePoolDrifted"):
        when = f" at {format_timestamp(claim.mark.since)}" if claim.mark.since else ""
        aim = (
            f"to free its room in cover pool {claim.pool}"
            if cover
            else "to bring its pods onto nodes that a commitment has paid for"
        )
        return Part(MOVE, f"Veneer marked it{when}, {aim}.")
    if cover and claim.disruption == DRIFTED and claim.drift in _FROM_THE_POOL:
        follows = f"NodePool {cover.parent} or Veneer's own settings"
        return Part(COVER, f"Veneer rewrote cover pool {claim.pool}, after a change to {follows}.")
    if cover and claim.disruption == UNDERUTILIZED:
        return Part(COVER, f"Veneer had let cover pool {claim.pool} shed its nodes.")
    return Part()


def part_in(claim: NodeClaim, successors: Sequence[NodeClaim], then: Circumstances, catalog: Catalog) -> Part:
    if (part := own_part(claim, then.pools.get(claim.pool))).text or claim.disruption != UNDERUTILIZED:
        return part

    def pricing(node: NodeClaim, overlays: Sequence[Overlay]) -> Overlay | None:
        if (pool := then.pools.get(node.pool)) is None:
            return None
        instance = catalog.having(TYPE, [node.instance_type])
        return Repricing(pool, catalog, overlays).overlay_for(instance, node.capacity_type, node.zone)

    # Price plays no part when a node goes without a replacement.
    for successor in successors:
        if (pool := then.pools.get(successor.pool)) and pool.managed:
            room = f"room in cover pool {pool.name}, where {successor.name} launched"
            return Part(COVER, f"Veneer may have led to it: it had opened {room}.")
        old, new = pricing(claim, then.overlays), pricing(successor, then.overlays)
        ours = [each for each in (new, old) if each and each.ours and (_factor(each) < 1) == (each is new)]
        if ours and _factor(new) < _factor(old):
            change = f"{ours[0].name} ({ours[0].price_adjustment})"
            return Part(
                PRICE, f"Veneer may have led to it: its overlay {change} favoured {successor.instance_type}."
            )
        for overlay, when in reversed(then.withdrawals):
            if pricing(claim, [overlay]) and _factor(overlay) < _factor(old):
                lost = (
                    f"{overlay.name} ({overlay.price_adjustment}) from this node at {format_timestamp(when)}"
                )
                return Part(PRICE, f"Veneer may have led to it: it withdrew the discount {lost}.")
    return Part()


def _factor(overlay: Overlay | None) -> float:
    return overlay.apply(1) if overlay else 1
