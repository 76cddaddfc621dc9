"""Karpenter's own verdict on each kind of overlay that the reconciler writes."""

import math

import pytest

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from dev.karpenter_bench.market import REGION, ZONES
from dev.karpenter_bench.watching import condition
from tests.builders import overlay, pool
from veneer.savings.steering import records

PREFERENCES = {
    1: "arch=arm64 adjust=-20%",
    2: "instance-generation>=7 instance-cpu<=16 adjust=-12.5%",
    3: "instance-family!=m5,c5 capacity-type=spot adjust=+10%",
    4: f"zone={ZONES[0]} instance-memory>=0 adjust=-100%",
}
COMMITMENTS = ("cost-aware-compute-sp", "cost-aware-ec2-sp-m5", "cost-aware-ri-m5.xlarge", "cost-aware-ri-c5")
NO_WAIT = {"computeSavingsPlan": {"minBelowThresholdDuration": "0"}}


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    scrape = Scrape(REGION).compute(400, 300).plan("m5", 10, 5).plan("m6a", 10, 5)
    scrape.reserved("m5.xlarge", 4).reserved("c5.large", 2, ZONES[1])
    scrape.instances(1, "m5.xlarge", "reserved_instance").instances(
        1, "m5.large", "compute_savings_plan", 0.07
    )
    with Lumina() as lumina, Prometheus(tmp_path_factory.mktemp("prometheus"), [lumina.port]) as prometheus:
        lumina.show(scrape)
        wait_until(lambda: prometheus.query("ec2_reserved_instance"), "a scrape")
        yield prometheus


def verdicts(cluster):
    overlays = cluster.karpenter.wait_for_verdicts()
    return {each["metadata"]["name"]: bool(condition(each, "ValidationSucceeded")) for each in overlays}


@pytest.mark.parametrize(
    "overlays",
    [NO_WAIT, {"preset": "fill"}, {"preset": "fill", "disabled": True}, {"preset": "fill", "merge": True}],
    ids=["cautious", "fill", "disabled", "merged"],
)
def test_karpenter_accepts_every_overlay(cluster, prometheus, overlays):
    for name, capacity in (("web", "spot on-demand"), ("api", "on-demand")):
        manifest = pool(name, f"capacity In {capacity}", preferences=PREFERENCES)
        cluster.plane.request("POST", NODEPOOLS, manifest).raise_for_status()
    cluster.reconcile_once({"prometheusUrl": prometheus.url, "overlays": overlays})

    accepted = verdicts(cluster)
    assert all(accepted.values()), accepted
    for prefix in (*COMMITMENTS, "prefs-" if overlays.get("merge") else "pref-"):
        assert any(name.startswith(prefix) for name in accepted), prefix


def test_karpenter_accepts_cover_pools_their_overlays_and_our_records(cluster, prometheus):
    parent = pool("web", "capacity In spot on-demand", preferences=PREFERENCES)
    parent["metadata"]["annotations"]["veneer.io/cover-cpu"] = "4000"
    cluster.plane.request("POST", NODEPOOLS, parent).raise_for_status()
    cluster.reconcile_once({"prometheusUrl": prometheus.url, "cover": {"enabled": True}})
    for record in (records.pause(math.inf), records.record("settled", {})):
        cluster.plane.request("POST", NODEOVERLAYS, record.manifest()).raise_for_status()

    accepted = verdicts(cluster)
    assert all(accepted.values()), accepted
    assert {"cover-discount", records.PAUSE} <= set(accepted)
    assert any(name.startswith("cover-pref-") for name in accepted)
    names = {each["metadata"]["name"] for each in cluster.plane.items(NODEPOOLS)}
    assert {"web--1-compute", "web--2-m5", "web--3-m5-xlarge"} <= names
    wait_until(
        lambda: all(condition(each, "Ready") for each in cluster.plane.items(NODEPOOLS)), "ready pools"
    )


def test_karpenter_does_refuse_a_conflict(cluster):
    cluster.plane.request("POST", NODEPOOLS, pool("web")).raise_for_status()
    for name in ("one", "other"):
        cluster.plane.request("POST", NODEOVERLAYS, overlay(name, "family In m5", priceAdjustment="-5%"))
    wait_until(lambda: sorted(verdicts(cluster).values()) == [False, True], "one to be dropped")
