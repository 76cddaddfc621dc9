"""`veneer explain` against what Karpenter then asks EC2 for."""

import json
import random

import pytest

from dev.cluster.control_plane import NODEPOOLS
from dev.cluster.processes import wait_until
from dev.karpenter_bench.cluster import NO_COMMITMENTS
from dev.karpenter_bench.market import ON_DEMAND, ZONES
from tests.builders import GUARDRAILS, pool
from tests.judging import run
from tests.karpenter.prices import price_file

CASES = 24
CAPACITY = ["capacity In spot", "capacity In on-demand", "capacity In spot on-demand"]
LIMITS = [
    "arch In amd64",
    "category In m r",
    "cpu Gt 3",
    "generation Gt 5",
    f"zone In {ZONES[1]}",
    *GUARDRAILS,
]
MATCHERS = [
    "arch=arm64",
    "instance-family=m5,r5",
    "instance-generation>=7",
    "instance-category!=c",
    "instance-cpu>8",
    "capacity-type=on-demand",
    f"zone={ZONES[2]}",
]


def case(seed):
    draw = random.Random(seed)
    preferences = {
        number: f"{matcher} adjust={draw.choice([-90, -70, -30, -15, 25]):+}%"
        for number, matcher in enumerate(draw.sample(MATCHERS, draw.randint(0, 2)), 1)
    }
    requirements = [draw.choice(CAPACITY), *draw.sample(LIMITS, draw.randint(0, 3))]
    pods = {
        "cpu": draw.choice(["250m", "1", "1900m", "3500m", "7"]),
        "memory": draw.choice(["512Mi", "3Gi", "7Gi", "15Gi"]),
        "replicas": draw.randint(1, 4),  # all fit on one node
    }
    return pool(f"case-{seed}", *requirements, preferences=preferences), pods


def explain(cluster, prices, name, pods):
    flags = {"kubeconfig": cluster.plane.kubeconfig, "prices": prices, **pods}
    flags |= {"selector": f"karpenter.sh/nodepool={name}", "output": "json"}
    result = run("explain", "--cluster", *(f"--{flag}={value}" for flag, value in flags.items()))
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_bill_has_karpenters_list_prices(cluster):
    def its_prices():
        samples = cluster.karpenter.samples("karpenter_cloudprovider_instance_type_offering_price_estimate")
        return {s.labels["instance_type"]: s.value for s in samples if s.labels["capacity_type"] == ON_DEMAND}

    cluster.plane.request("POST", NODEPOOLS, pool("any")).raise_for_status()
    ours = {name: product.list_price for name, product in cluster.account.products.items()}
    assert wait_until(its_prices, "its prices", 90, every=1) == pytest.approx(ours, rel=1e-3)


def test_explain_names_the_launch(cluster, launch, tmp_path):
    cases = [case(seed) for seed in range(CASES)]
    for manifest, _ in cases:
        cluster.plane.request("POST", NODEPOOLS, manifest).raise_for_status()
    cluster.reconcile_once({"overlays": NO_COMMITMENTS})
    cluster.karpenter.wait_for_prices()
    prices, steered = price_file(cluster, tmp_path), 0

    for manifest, pods in cases:
        name = manifest["metadata"]["name"]
        told = explain(cluster, prices, name, pods)
        [instance] = launch(name, **pods)

        fleet, candidates = instance.fleet, told["candidates"]
        assert (told["capacityType"], told["allocationStrategy"]) == (fleet.capacity_type, fleet.strategy), (
            name
        )
        assert {c["instanceType"] for c in candidates} == {o.instance_type for o in fleet.offers}, name
        cheapest = {c["instanceType"] for c in candidates if c["price"] == candidates[0]["price"]}
        assert instance.offer.instance_type in cheapest, name
        steered += told["withoutVeneer"]["candidates"][0]["instanceType"] not in cheapest
    assert steered >= 3, "too few cases in which a preference matters"
