"""What a second reading asks Prometheus again, and what it remembers."""

import time

from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from tests.builders import config
from veneer.savings.commitments.usage import SPOT, UNCOVERED
from veneer.sources.lumina.queries import LuminaClient


def page(sampled, on_demand, spot, spot_price=0.04):
    scrape = Scrape().sampled_at(sampled).compute(400, 400)
    scrape.add("ec2_instance_count", on_demand + spot, region=scrape.region, instance_family="m5")
    return scrape.instances(on_demand, "m5.large", UNCOVERED, 0.1).instances(
        spot, "m5.large", SPOT, spot_price
    )


def counts(usage):
    return {group.cost_type: count for group, count in usage.instances.items()}


def test_spot_instances_are_read_again_only_for_a_new_sample_or_when_some_are_missing(lumina, prometheus):
    asked, sampled = [], time.time() - 100
    client = LuminaClient(config(prometheusUrl=prometheus.url), lambda kind, *_: asked.append(kind))

    lumina.show(page(sampled, on_demand=2, spot=0))
    wait_until(lambda: counts(client.read()) == {UNCOVERED: 2}, "the first reading")
    lumina.show(page(sampled, on_demand=2, spot=3))
    wait_until(lambda: counts(client.read()) == {UNCOVERED: 2, SPOT: 3}, "the missing instances")

    asked.clear()
    assert client.read().spot_prices == {"m5.large": 0.04}
    assert ("instances" in asked, "instance_costs" in asked) == (True, False)

    lumina.show(page(sampled + 50, on_demand=2, spot=3, spot_price=0.05))
    wait_until(lambda: client.read().spot_prices == {"m5.large": 0.05}, "the next sample's prices")
