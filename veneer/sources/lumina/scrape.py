"""Lumina's series in a saved scrape, read as Prometheus would have served them."""

import math
from collections import Counter, defaultdict
from statistics import median

from veneer.config import Config
from veneer.files.scrape import Scrape
from veneer.savings.commitments.usage import Usage
from veneer.sources.lumina import series as lumina
from veneer.sources.lumina.series import GROUP_LABELS, Readings, Samples, is_own, read_usage


def has_series(scrape: Scrape) -> bool:
    return any(name.startswith(("lumina_", "savings_plan_", "ec2_")) for name in scrape)


def usage_in(scrape: Scrape, config: Config, now: float) -> Usage:
    """The scrape counts as just taken."""
    config.require_aws()
    refreshed: dict[str, float] = {}
    for labels, age in scrape[lumina.FRESHNESS]:
        if is_own(labels, config) and math.isfinite(age):
            kind = labels.get("data_type", "")
            refreshed[kind] = max(now - age, refreshed.get(kind, -math.inf))
    region = config.prometheus.labels.region
    instances = {
        labels.get("instance_id"): (labels, cost)
        for labels, cost in scrape[lumina.INSTANCE_COST]
        if labels.get(region) == config.aws.region
    }.values()
    groups = Counter(
        tuple(labels.get(k, "") for k in GROUP_LABELS) for labels, _ in instances if is_own(labels, config)
    )
    readings = Readings(
        refreshed,
        scrape[lumina.COMMITMENT],
        scrape[lumina.REMAINING],
        scrape[lumina.RESERVED],
        scrape[lumina.RESERVED_COUNT],
        [(dict(zip(GROUP_LABELS, group, strict=True)), count) for group, count in groups.items()],
        _median_costs(list(instances)),
    )
    return read_usage(readings, config)


def _median_costs(instances: Samples) -> Samples:
    costs = defaultdict(list)
    for labels, cost in instances:
        costs[labels.get("instance_type", ""), labels.get("cost_type", "")].append(cost)
    return [
        ({"instance_type": name, "cost_type": kind}, median(some)) for (name, kind), some in costs.items()
    ]
