"""Lumina's series in a saved scrape, read as Prometheus would have served them."""

import math

from veneer.config import Config
from veneer.files.scrape import Scrape
from veneer.savings.commitments.usage import INSTANCES, Census, Usage
from veneer.sources.lumina import series as lumina
from veneer.sources.lumina.freshness import Freshness
from veneer.sources.lumina.reading import read_usage
from veneer.sources.lumina.series import Readings, is_own, lowest, region_of


def has_series(scrape: Scrape) -> bool:
    return any(
        samples and name.startswith(("lumina_", "savings_plan_", "ec2_")) for name, samples in scrape.items()
    )


def usage_in(scrape: Scrape, config: Config, now: float) -> Usage:
    """The scrape counts as just taken."""
    config.require_aws()
    ages = [(labels, now - age) for labels, age in scrape[lumina.FRESHNESS] if 0 <= age < math.inf]
    freshness = Freshness(ages, config, now)
    instances = {
        labels.get("instance_id", ""): (labels, cost)
        for labels, cost in freshness.current(scrape[lumina.INSTANCE_COST], INSTANCES)
        if region_of(labels, config) == config.aws.region
    }
    own = {name: labels for name, (labels, _) in instances.items() if is_own(labels, config)}
    running = [sample for sample in scrape[lumina.INSTANCE_COUNT] if is_own(sample[0], config)]
    readings = Readings(
        scrape[lumina.COMMITMENT],
        scrape[lumina.REMAINING],
        scrape[lumina.HOURS_LEFT],
        scrape[lumina.RESERVED],
        scrape[lumina.RESERVED_COUNT],
        lumina.by_group((labels, 1) for labels in own.values()),
        lumina.median_costs((labels, [cost]) for labels, cost in instances.values()),
        sum(lowest(running, lambda labels: labels.get("instance_family")).values()),
        Census(frozenset(own), None),
    )
    return read_usage(readings, freshness, config)
