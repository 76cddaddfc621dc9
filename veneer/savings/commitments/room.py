"""Lumina's figures, brought up to date with the launches and terminations that it hasn't seen."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments.draw import hourly_draw
from veneer.savings.commitments.ledger import LAUNCH, TERMINATION, Change
from veneer.savings.commitments.usage import (
    BY_COMPUTE_PLAN,
    COMPUTE,
    REGIONAL,
    UNCOVERED,
    Balance,
    Target,
    Usage,
    family_plan,
    open_zones,
)

_EMPTY = 1e-6


def adjusted(usage: Usage, changes: Sequence[Change], share: float, catalog: Catalog) -> Usage:
    """With a `share` of 0.25, each node counts four times: other clusters are taken to do likewise."""
    if not changes:
        return usage
    books = _Books(usage, cache(lambda name: hourly_draw(name, usage, catalog)), 1 / share)
    for change in changes:
        (books.charge if change.direction == LAUNCH else books.credit)(change.instance_type, change.zone)
    return usage._replace(plans=books.plans, reserved=books.reserved, unreserved=books.unreserved)


class _Books:
    """Applies commitments in AWS's order: RIs, then EC2 Instance plans, then Compute plans."""

    def __init__(self, usage: Usage, draw: Callable[[str], float], weight: float) -> None:
        self.plans = dict(usage.plans)
        self.reserved = dict(usage.reserved)
        self.unreserved = dict(usage.unreserved)
        self._usage = usage
        self._draw = draw
        self._weight = weight
        self._queued: dict[Target, float] = {}

    def charge(self, instance_type: str, zone: str) -> None:
        family = family_of(instance_type)
        if zones := self._usage.reserved_zones.get(instance_type):
            spare = self.reserved[family]
            usable = open_zones(zones, self.unreserved.get(instance_type, {})) & {zone, REGIONAL}
            if usable and spare and spare.remaining > _EMPTY:
                self.reserved[family] = spare._replace(remaining=max(0, spare.remaining - self._weight))
                return
            self._count_unreserved(instance_type, zone, +1)
        amount = self._draw(instance_type) * self._weight
        for target in (family_plan(family), COMPUTE):
            if balance := self.plans.get(target):
                taken = min(amount, max(0, balance.remaining))
                amount -= taken
                self._queued[target] = self._queue(target) + amount
                self.plans[target] = balance._replace(remaining=balance.remaining - taken)

    def credit(self, instance_type: str, zone: str) -> None:
        """What a node frees goes first to instances that were waiting for cover."""
        family = family_of(instance_type)
        if zones := self._usage.reserved_zones.get(instance_type):
            waiting = self.unreserved.get(instance_type, {})
            heir = zone if zone in waiting else next(iter(waiting), None) if REGIONAL in zones else None
            if heir is not None:
                self._count_unreserved(instance_type, heir, -1)
            elif zones & {zone, REGIONAL} and (spare := self.reserved[family]):
                self.reserved[family] = _refilled(spare, self._weight)
                return
        amount = self._draw(instance_type) * self._weight
        for target in (family_plan(family), COMPUTE):
            if balance := self.plans.get(target):
                inherited = min(amount, self._queue(target))
                self._queued[target] = self._queue(target) - inherited
                self.plans[target] = _refilled(balance, amount - inherited)
                amount = inherited

    def _count_unreserved(self, instance_type: str, zone: str, by: int) -> None:
        self.unreserved[instance_type] = Counter(self.unreserved.get(instance_type)) + Counter({zone: by})

    def _queue(self, target: Target) -> float:
        """The draw of the instances that a full plan would cover if it had room."""
        if target not in self._queued:
            reported = self._usage.plans[target]
            passed_on = (UNCOVERED,) if target == COMPUTE else (UNCOVERED, BY_COMPUTE_PLAN)
            self._queued[target] = sum(
                count * self._draw(group.instance_type)
                for group, count in (
                    self._usage.instances if reported and reported.remaining < _EMPTY else {}
                ).items()
                if group.cost_type in passed_on and target.family in ("", family_of(group.instance_type))
            )
        return self._queued[target]


def _refilled(balance: Balance, amount: float) -> Balance:
    return balance._replace(remaining=min(balance.commitment, balance.remaining + amount))


def without(usage: Usage, nodes: Iterable[NodeClaim], catalog: Catalog) -> Usage:
    """The room there would be if these running nodes were gone: what everyone else leaves for them."""
    ends = [Change(0, TERMINATION, n.instance_type, n.zone) for n in nodes if n.capacity_type == ON_DEMAND]
    return adjusted(usage, ends, 1, catalog)
