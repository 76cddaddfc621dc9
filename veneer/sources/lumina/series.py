"""Lumina's series, read as this cluster's commitments. Prometheus and a saved scrape both end up here."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from veneer.config import Config
from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.usage import (
    BY_COMPUTE_PLAN,
    BY_FAMILY_PLAN,
    BY_RESERVATION,
    COMPUTE,
    REGIONAL,
    SPOT,
    UNCOVERED,
    Balance,
    Group,
    Kind,
    Target,
    Usage,
    family_plan,
)

COMMITMENT = "savings_plan_hourly_commitment"
REMAINING = "savings_plan_remaining_capacity"
RESERVED = "ec2_reserved_instance"
RESERVED_COUNT = "ec2_reserved_instance_count"
INSTANCE_COST = "ec2_instance_hourly_cost"
FRESHNESS = "lumina_data_freshness_seconds"
GROUP_LABELS = ("instance_type", "availability_zone", "cost_type")

Labels = Mapping[str, str]
Samples = Sequence[tuple[Labels, float]]
K = TypeVar("K", bound=Hashable)

_PLAN_KINDS = {"compute": Kind.COMPUTE, "ec2_instance": Kind.EC2_INSTANCE}


class Readings(NamedTuple):
    refreshed: Mapping[str, float]
    commitments: Samples
    remaining: Samples
    reservations: Samples
    reservation_counts: Samples
    instance_counts: Samples  # this account and region's, by type, zone and cost type
    instance_costs: Samples  # this region's medians, by type and cost type


def is_own(labels: Labels, config: Config) -> bool:
    """Whether a series is about the cluster's account and region. Plans' freshness has no region."""
    names, aws = config.prometheus.labels, config.aws
    return labels.get(names.account_id) == aws.account_id and labels.get(names.region, "") in (aws.region, "")


def read_usage(readings: Readings, config: Config) -> Usage:
    instances = {
        Group(
            labels["instance_type"], labels.get("availability_zone", ""), labels.get("cost_type", "")
        ): count
        for labels, count in readings.instance_counts
        if "instance_type" in labels
    }
    covered: dict[str, float] = defaultdict(float)
    unreserved: dict[str, Counter[str]] = defaultdict(Counter)
    for group, count in instances.items():
        if group.cost_type == BY_RESERVATION:
            covered[family_of(group.instance_type)] += count
        elif group.cost_type != SPOT:
            unreserved[group.instance_type][group.zone] += int(count)
    zones = _reserved_zones(readings.reservations, config)
    own_counts = [sample for sample in readings.reservation_counts if is_own(sample[0], config)]
    owned = _lowest(own_counts, lambda labels: labels.get("instance_family", ""))
    families = {family_of(instance_type) for instance_type in zones}
    plans, partial = _plans(readings, config)
    costs = [(labels, cost) for labels, cost in readings.instance_costs if cost > 0]
    return Usage(
        refreshed=readings.refreshed,
        plans=plans,
        reserved={f: Balance(owned[f], owned[f] - covered[f]) if f in owned else None for f in families},
        reserved_zones=zones,
        instances=instances,
        unreserved=dict(unreserved),
        plan_rates=_costs(costs, BY_FAMILY_PLAN, BY_COMPUTE_PLAN),
        list_prices=_costs(costs, UNCOVERED),
        partial=partial | ({Kind.RESERVED} if owned.keys() - families else set()),
    )


def _lowest(samples: Samples, key: Callable[[Labels], K]) -> dict[K, float]:
    """One value for each key. Replicas repeat a series, and NaN is no value."""
    lowest: dict[K, float] = {}
    for labels, value in samples:
        if math.isfinite(value):
            lowest[key(labels)] = min(value, lowest.get(key(labels), value))
    return lowest


def _costs(costs: Samples, *cost_types: str) -> dict[str, float]:
    matching = [sample for sample in costs if sample[0].get("cost_type") in cost_types]
    return _lowest(matching, lambda labels: labels.get("instance_type", ""))


def _arn(labels: Labels) -> str:
    return labels.get("savings_plan_arn", "")


def _plans(readings: Readings, config: Config) -> tuple[dict[Target, Balance | None], frozenset[Kind]]:
    committed, remaining = _lowest(readings.commitments, _arn), _lowest(readings.remaining, _arn)
    described = {_arn(labels): labels for labels, _ in readings.commitments}
    plans: dict[Target, Balance | None] = {}
    for arn, labels in described.items():
        if target := _target(labels, config):
            total = plans.get(target, Balance(0, 0))
            if total is not None and arn in committed and arn in remaining:
                plans[target] = Balance(total.commitment + committed[arn], total.remaining + remaining[arn])
            else:
                plans[target] = None
    # Only the commitment series says which family a plan is for.
    strays = {labels.get("type", "") for labels, _ in readings.remaining if _arn(labels) not in described}
    if "compute" in strays:
        plans[COMPUTE] = None
    return plans, frozenset(kind for name, kind in _PLAN_KINDS.items() if name in strays)


def _target(labels: Labels, config: Config) -> Target | None:
    kind, names, aws = _PLAN_KINDS.get(labels.get("type", "")), config.prometheus.labels, config.aws
    if kind is Kind.COMPUTE:
        return COMPUTE
    usable = aws.include_linked_accounts or labels.get(names.account_id) == aws.account_id
    if kind and usable and labels.get(names.region) == aws.region and labels.get("instance_family"):
        return family_plan(labels["instance_family"])
    return None


def _reserved_zones(reservations: Samples, config: Config) -> dict[str, frozenset[str]]:
    zones: dict[str, frozenset[str]] = {}
    for labels, _ in reservations:
        if is_own(labels, config) and (instance_type := labels.get("instance_type")):
            zone = labels.get("availability_zone", REGIONAL)
            zones[instance_type] = zones.get(instance_type, frozenset()) | {
                zone.replace("regional", REGIONAL)
            }
    return zones
