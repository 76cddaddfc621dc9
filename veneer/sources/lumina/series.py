"""Lumina's series: their names, and what Prometheus and a saved scrape both boil them down to."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple, TypeVar

from veneer.config import Config
from veneer.savings.commitments.usage import Census

COMMITMENT = "savings_plan_hourly_commitment"
REMAINING = "savings_plan_remaining_capacity"
HOURS_LEFT = "savings_plan_remaining_hours"
RESERVED = "ec2_reserved_instance"
RESERVED_COUNT = "ec2_reserved_instance_count"
INSTANCE_COST = "ec2_instance_hourly_cost"
INSTANCE_COUNT = "ec2_instance_count"
FRESHNESS = "lumina_data_freshness_seconds"
GROUP_LABELS = ("instance_type", "availability_zone", "cost_type")

Labels = Mapping[str, str]
Samples = Sequence[tuple[Labels, float]]
K = TypeVar("K", bound=Hashable)


class Readings(NamedTuple):
    commitments: Samples = ()
    remaining: Samples = ()
    hours_left: Samples = ()
    reservations: Samples = ()
    reservation_counts: Samples = ()
    instance_counts: Samples = ()  # this account and region's, by type, zone and cost type
    instance_costs: Samples = ()  # this region's medians, by type and cost type
    running: float = 0  # this account and region's instances, priced or not
    census: Census = Census()


def account_of(labels: Labels, config: Config) -> str:
    return labels.get(config.prometheus.labels.account_id, "")


def region_of(labels: Labels, config: Config) -> str:
    return labels.get(config.prometheus.labels.region, "")


def is_own(labels: Labels, config: Config) -> bool:
    """Whether a series is about the cluster's account and region.

    Plans' freshness has no region, unless Prometheus has added its own.
    """
    regional = labels.get("data_type") != "savings_plans"
    here = region_of(labels, config) in (config.aws.region, "") or not regional
    return here and account_of(labels, config) == config.aws.account_id


def lowest(samples: Samples, key: Callable[[Labels], K]) -> dict[K, float]:
    """One value for each key. Replicas repeat a series, and NaN is no value."""
    found: dict[K, float] = {}
    for labels, value in samples:
        if math.isfinite(value):
            found[key(labels)] = min(value, found.get(key(labels), value))
    return found


def by_group(counts: Iterable[tuple[Labels, float]]) -> Samples:
    """Counts of instances, added up by type, zone and cost type."""
    totals: dict[tuple[str, ...], float] = defaultdict(float)
    for labels, count in counts:
        totals[tuple(labels.get(name, "") for name in GROUP_LABELS)] += count
    return [(dict(zip(GROUP_LABELS, group, strict=True)), count) for group, count in totals.items()]


def median_costs(instances: Iterable[tuple[Labels, list[float]]]) -> Samples:
    """By type and cost type. Each entry has the costs of the instances that share its labels."""
    found: dict[tuple[str, str], list[float]] = defaultdict(list)
    for labels, costs in instances:
        found[labels.get("instance_type", ""), labels.get("cost_type", "")] += filter(math.isfinite, costs)
    return [
        ({"instance_type": name, "cost_type": kind}, median(costs))
        for (name, kind), costs in found.items()
        if costs
    ]
