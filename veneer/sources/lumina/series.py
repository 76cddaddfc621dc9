"""Lumina's series: their names, and what Prometheus and a saved scrape both boil them down to."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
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
