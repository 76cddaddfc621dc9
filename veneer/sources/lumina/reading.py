"""Lumina's series as this cluster's commitments. Prometheus and a saved scrape both end up here."""

from veneer.config import Config
from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.usage import (
    BY_COMPUTE_PLAN,
    BY_FAMILY_PLAN,
    COMPUTE,
    INSTANCES,
    PLANS,
    RESERVATIONS,
    SPOT,
    UNCOVERED,
    Census,
    Group,
    Holding,
    Kind,
    Sku,
    Target,
    Usage,
    family_plan,
)
from veneer.sources.lumina.freshness import Freshness
from veneer.sources.lumina.plans import read_plans
from veneer.sources.lumina.reservations import copied_regions, read_reservations
from veneer.sources.lumina.series import GROUP_LABELS, Readings, Samples, lowest
from veneer.text import some


def read_usage(readings: Readings, freshness: Freshness, config: Config) -> Usage:
    readings = readings._replace(
        commitments=freshness.current(readings.commitments, PLANS),
        hours_left=freshness.current(readings.hours_left, PLANS),
        remaining=freshness.current(readings.remaining, PLANS, INSTANCES),
        reservations=freshness.current(readings.reservations, RESERVATIONS),
        reservation_counts=freshness.current(readings.reservation_counts, RESERVATIONS),
    )
    instances = {
        Group(*(labels.get(name, "") for name in GROUP_LABELS)): count
        for labels, count in readings.instance_counts
        if labels.get("instance_type")
    }
    plans, reserved = read_plans(readings, freshness, config), read_reservations(readings, instances, config)
    purchases = [
        Holding(
            scope,
            part and part.commitment,
            part and part.commitment - part.remaining,
            dollars=None,
            account=config.aws.account_id,
            region=config.aws.region,
        )
        for scope, part in reserved.balances.items()
    ]
    notes = [*dict.fromkeys(plans.notes), *reserved.notes]
    if regions := copied_regions(readings, config):
        notes.append(
            f"The RIs here look like those of {some(regions)}: Lumina copies its defaultRegion's into all."
        )
    usage = Usage(
        refreshed=freshness.own,
        plans=plans.balances,
        reservations=reserved.balances,
        instances=reserved.instances,
        census=readings.census if instances else Census(),
        holdings=(*plans.holdings, *purchases),
        plan_rates=_costs(readings.instance_costs, BY_FAMILY_PLAN, BY_COMPUTE_PLAN),
        rates=_rates(readings.instance_costs),
        list_prices=_costs(readings.instance_costs, UNCOVERED),
        spot_prices=_costs(readings.instance_costs, SPOT),
        partial=plans.partial | ({Kind.RESERVED} if reserved.partial else set()),
        suspect=plans.suspect,
        notes=tuple(notes),
        stale_after=freshness.limits,
    )
    return _unless_unpriced(usage, readings.running)


def _costs(costs: Samples, *cost_types: str) -> dict[str, float]:
    matching = [
        (labels, cost) for labels, cost in costs if labels.get("cost_type") in cost_types and cost > 0
    ]
    return lowest(matching, lambda labels: labels.get("instance_type", ""))


def _rates(costs: Samples) -> dict[Target, dict[Sku, float]]:
    """Lumina names no platform, so each is taken for Linux's."""
    rates = {COMPUTE: {Sku(name): cost for name, cost in _costs(costs, BY_COMPUTE_PLAN).items()}}
    for name, cost in _costs(costs, BY_FAMILY_PLAN).items():
        rates.setdefault(family_plan(family_of(name)), {})[Sku(name)] = cost
    return rates


def _unless_unpriced(usage: Usage, running: float) -> Usage:
    """Lumina leaves an instance without a price out of everything, so its commitments then look idle."""
    priced, plans = sum(usage.instances.values()), [balance for balance in usage.plans.values() if balance]
    if priced >= running / 2 or not plans or any(balance.utilization > 0 for balance in plans):
        return usage
    doubt = f"Lumina counts {running:g} running instances, and has a price for {priced:g}. Check its log"
    return usage.with_balances(dict.fromkeys(usage.balances))._replace(
        suspect=dict.fromkeys(usage.targets, doubt),
        holdings=tuple(holding._replace(used=None) for holding in usage.holdings),
    )
