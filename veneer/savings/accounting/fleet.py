"""Several clusters, and their readings as one. A commitment that many of them see counts once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.savings.accounting.idle import current, statement
from veneer.savings.accounting.valuation import Valuation
from veneer.savings.commitments.usage import UNCOVERED, Census, Holding, Scope, Usage
from veneer.savings.planner import Observed, Plan


class Member(NamedTuple):
    """One cluster, with the commitments as its own settings show them."""

    context: str
    config: Config
    catalog: Catalog
    observed: Observed
    plan: Plan

    @property
    def usage(self) -> Usage:
        return self.observed.usage or Usage()


class Owned(NamedTuple):
    """Names a group of commitments in the same way, whichever cluster reads them."""

    scope: Scope
    account: str
    region: str


def by_owner(holdings: Iterable[Holding]) -> dict[Owned, list[Holding]]:
    grouped = defaultdict(list)
    for holding in holdings:
        grouped[Owned(holding.scope, holding.account, holding.region)].append(holding)
    return grouped


def combined(members: Sequence[Member], now: float) -> Usage:
    """The clusters' readings as one. A reading that is in doubt is left out, unless all of them are."""
    sound = [member for member in members if statement(member.usage, now).sound]
    if len(sound) < 2:
        only = (sound or members)[0]
        return only.usage._replace(uncovered=_uncovered(only))
    views = defaultdict(list)
    for member in sound:
        for owned, holdings in by_owner(current(member.usage, now)).items():
            views[owned].append(holdings)
    apart, first = _without_overlap(sound), sound[0].usage
    uncovered = [dollars for member in apart if (dollars := _uncovered(member)) is not None]
    return first._replace(
        # A cluster that reads fewer accounts sees less use, so the fullest view is the truest.
        holdings=tuple(holding for some in views.values() for holding in max(some, key=_use_seen)),
        uncovered=sum(uncovered) if uncovered else None,
        empty_capacity=tuple(each for member in apart for each in member.usage.empty_capacity),
        notes=tuple(dict.fromkeys(note for member in sound for note in member.usage.notes)),
        # `current` has blanked the figures that were stale in each reading, so the rest count as fresh.
        refreshed=dict.fromkeys(first.stale_after, now),
        census=Census(asked=None),
    )


def _use_seen(holdings: list[Holding]) -> float:
    return sum(-1 if holding.used is None else holding.used for holding in holdings)


def _uncovered(member: Member) -> float | None:
    """The on-demand spend that no commitment pays for, in $/h of list price.

    Lumina gives no such total, so add up the instances that it shows in the cluster's account and region.
    """
    usage = member.usage
    if usage.uncovered is not None or usage.error or not usage.instances:
        return usage.uncovered
    prices = Valuation(usage, member.catalog)
    unpaid = {group: number for group, number in usage.instances.items() if group.cost_type == UNCOVERED}
    return sum((number * prices.listed(group.instance_type) for group, number in unpaid.items()), 0.0)


def _without_overlap(members: Sequence[Member]) -> list[Member]:
    """Clusters whose readings have no instance in common, so that their spend can be added up.

    Of two readings that overlap, keep the one that shows more spend.
    """
    chosen: list[Member] = []
    for member in sorted(members, key=lambda each: (each.usage.uncovered is None, -(_uncovered(each) or 0))):
        if not any(_overlap(wider, member) for wider in chosen):
            chosen.append(member)
    return chosen


def _overlap(wider: Member, other: Member) -> bool:
    if wider.usage.uncovered is None:
        places = {(each.config.aws.account_id, each.config.aws.region) for each in (wider, other)}
        return len(places) == 1
    settings = wider.config.commitments
    reads_others = settings.accounts or settings.member_role or settings.source == "published"
    return bool(
        (reads_others and settings == other.config.commitments) or _accounts(wider) & _accounts(other)
    )


def _accounts(member: Member) -> set[str]:
    return {member.config.aws.account_id, *(holding.account for holding in member.usage.holdings)}
