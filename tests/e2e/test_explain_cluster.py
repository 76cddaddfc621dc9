import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from tests.builders import GUARDRAILS, node_class, overlay, pool, settings
from tests.launches import deployment, note
from veneer.explain.price_metric import METRIC

PREFERS_ARM = {1: "kubernetes.io/arch=arm64 adjust=-30%"}


@pytest.fixture
def explain(plane, tmp_path):
    def run(*flags, config=None):
        (tmp_path / "config.yaml").write_text(
            yaml.safe_dump(config or {"prometheusUrl": "http://127.0.0.1:1"})
        )
        argv = [Path(sys.executable).with_name("veneer"), "explain", "--cluster", "-o", "json", *flags]
        argv += ["--kubeconfig", plane.kubeconfig, "--config", tmp_path / "config.yaml"]
        result = subprocess.run(argv, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def set_status(plane, kind, name, status):
    plane.kubectl(
        "patch", kind, name, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status})
    )


@pytest.fixture
def node_overhead(plane):
    """An EC2NodeClass with maxPods 50, and one DaemonSet."""
    daemon = deployment("agent", kind="DaemonSet")
    template = daemon["spec"]["template"] | {"metadata": {"labels": {"app": "agent"}}}
    template["spec"]["containers"][0]["image"] = "agent"
    daemon["spec"] = {"selector": {"matchLabels": {"app": "agent"}}, "template": template}
    plane.apply(node_class(kubelet={"maxPods": 50}), daemon)
    yield
    plane.kubectl("delete", "-f", "-", input=json.dumps(daemon))


@pytest.mark.usefixtures("node_overhead")
def test_limits_node_classes_and_daemon_sets_come_from_the_cluster(plane, explain):
    plane.apply(pool("full", weight=9, limits={"cpu": "100"}), pool("open", "type In m5.large"))
    set_status(plane, "nodepool", "full", {"resources": {"cpu": "100"}})
    report = explain("--cpu", "1m", "--replicas", "200")
    assert "limits leave 0 vCPUs" in report["nodePools"][0]["reason"]
    assert (report["nodePool"], report["batch"]["pods"]) == ("open", 49)


def test_prices_and_commitments_come_from_prometheus(plane, lumina, prometheus, explain):
    theirs = overlay("theirs", "family In m5", weight=500, priceAdjustment="+100%")
    plane.apply(pool("p", *GUARDRAILS, preferences=PREFERS_ARM), theirs)
    accepted = {"type": "ValidationSucceeded", "status": "True", "reason": "Valid", "message": ""}
    set_status(
        plane,
        "nodeoverlay",
        "theirs",
        {"conditions": [accepted | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]},
    )
    scrape = Scrape().compute(400, 120)
    for name, kind, price in (
        ("m5.large", "on-demand", 0.2),
        ("m6g.large", "on-demand", 0.12),
        ("m5.large", "reserved", 0),
    ):
        scrape.add(METRIC, price, instance_type=name, capacity_type=kind, zone="us-west-2a")
    lumina.show(scrape)
    wait_until(lambda: prometheus.query(METRIC), "a scrape")
    report = explain("--cpu", "1", config=settings(prometheusUrl=prometheus.url))
    assert report["priceSource"] == "metric"
    assert [(c["instanceType"], c["listPrice"], c["price"], c["overlay"]) for c in report["candidates"]] == [
        ("m6g.large", 0.12, 0.042, "pref-p-1-compute-sp"),
        ("m5.large", 0.1, 0.2, "theirs"),
    ]
    assert plane.kubectl("get", "nodeoverlays", "-o", "name").stdout.split() == [
        "nodeoverlay.karpenter.sh/theirs"
    ]


def test_without_prometheus_it_estimates_and_says_so(plane, explain):
    plane.apply(pool("p", *GUARDRAILS, preferences=PREFERS_ARM))
    report = explain("--cpu", "1", config=settings())
    assert (report["priceSource"], report["candidates"][0]["overlay"]) == ("estimate", "pref-p-1")
    assert "can't connect" in note(report, "price metric was not read")
