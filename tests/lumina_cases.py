"""Lumina's pages that mislead, each with the overlays that it must get and what Veneer must say."""

from collections.abc import Mapping
from typing import NamedTuple

from dev.cluster.lumina import REGION, Scrape
from tests.planning import COMPUTE

PAYER = "999999999999"
LARGE_RI = "cost-aware-ri-m5.large-us-west-2"


class Case(NamedTuple):
    page: Scrape | str
    overlays: set
    says: str = ""
    settings: Mapping = {}


def _payers_plan(age, hours):
    page = Scrape().refreshed_elsewhere(PAYER, age).compute(400, 300, account_id=PAYER)
    labels = page.series[-1][1]
    return page.add("savings_plan_remaining_hours", hours, **labels)


def _payers_ris():
    page = Scrape().refreshed_elsewhere(PAYER, 60).plan("c5", 10, 10, account_id=PAYER)
    return page.add("ec2_reserved_instance", 1, account_id=PAYER, region=REGION, instance_type="m5.large")


def _two_sizes_of_ris():
    page = Scrape().reserved("m5.large", 21).reserved("m5.24xlarge", None)
    return page.instances(1, "m5.24xlarge", "reserved_instance")


def _another_regions_ris():
    page = Scrape().reserved("m5.large", 10).reserved("c5.large", 4, "us-east-1a")
    return page.instances(1, "r5.large", "on_demand", 0.126)


def _unpriced():
    page = Scrape().compute(400, 400).reserved("m5.large", 10)
    return page.add("ec2_instance_count", 50, region=REGION, instance_family="m5")


_ROOMY = str(Scrape().compute(400, 300))
_SLOW = Scrape().compute(400, 300).aged(ec2_instances=1000)

CASES = {
    "another account's plan": Case(_payers_plan(60, 5000), {COMPUTE}),
    "another account's stale plan": Case(_payers_plan(864000, 5000), set(), f"account {PAYER}"),
    "an ended plan": Case(_payers_plan(60, 0), set()),
    "an ended plan in stale data": Case(_payers_plan(864000, 0), set()),
    "RIs used by a larger size": Case(
        Scrape().reserved("m5.large", 10).instances(5, "m5.xlarge", "on_demand", 0.192),
        set(),
        "all 10 m5.large RIs are in use",
    ),
    "one count for two sizes": Case(_two_sizes_of_ris(), {LARGE_RI}),
    "RIs copied from another region": Case(
        _another_regions_ris(), {LARGE_RI}, "look like those of us-east-1"
    ),
    "instances without a price": Case(_unpriced(), set(), "counts 50 running instances"),
    "a negative age": Case(Scrape().compute(400, 300).aged(ec2_instances=-5), set(), "no ec2_instances data"),
    "more left than committed": Case(Scrape().compute(400, 500), set(), "more left"),
    "a region that Prometheus added": Case(_ROOMY.replace('region=""', 'region="us-east-1"'), {COMPUTE}),
    "a standby's stray plan": Case(
        Scrape().compute(400, 300).compute(1, None), {COMPUTE}, "$300.00/h of $401"
    ),
    "a slow Lumina": Case(_SLOW, set(), "commitments.staleAfter allows 15m"),
    "a slow Lumina, allowed for": Case(
        _SLOW, {COMPUTE}, settings={"commitments": {"staleAfter": {"instances": "30m"}}}
    ),
    "the payer's RIs": Case(_payers_ris(), set(), "commitments.source: aws"),
    "the payer's family plan": Case(_payers_ris(), set(), "aws.includeLinkedAccounts takes them in"),
}


def verify(case, cluster, usage):
    """`cluster` is a Simulated that has just been shown `usage`."""
    assert set(cluster.overlays) == case.overlays
    said = [
        *(decision.reason for decision in cluster.plan.decisions),
        *usage.doubts(cluster.now),
        *usage.notes,
    ]
    assert case.says in "\n".join(said)
