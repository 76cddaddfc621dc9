"""The alerts and the dashboard, against a real Prometheus that scrapes the running chart."""

import json
import re

import pytest
import yaml

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from dev.cluster.release import Release
from tests.builders import GUARDRAILS, open_crd, pool
from tests.releases import (
    ARM,
    annotate,
    cover_node,
    covered_pool,
    create,
    eager,
    overlay_names,
    render,
)

RULE_CRD = open_crd("monitoring.coreos.com/v1", "PrometheusRule", "Namespaced")


def scrape():
    page = Scrape().compute(400, 120)
    return page.add("savings_plan_remaining_hours", 240, **page.series[-1][1])


@pytest.fixture(scope="module")
def rendered():
    chart = render(alerts={"enabled": True}, dashboard={"enabled": True}, config={"cover": {"enabled": True}})
    dashboard = json.loads(chart["ConfigMap", "veneer-dashboard"]["data"]["veneer.json"])
    return chart["PrometheusRule", "veneer-alerts"]["spec"], dashboard


@pytest.fixture(scope="module")
def running(session_plane, rendered, tmp_path_factory):
    session_plane.reset()
    session_plane.apply(RULE_CRD)
    session_plane.kubectl("wait", "--for=condition=Established", "crd/prometheusrules.monitoring.coreos.com")
    create(session_plane, pool("legacy", "category In m"))  # from before Veneer, and breaking its guardrails
    folder = tmp_path_factory.mktemp("monitoring")
    (folder / "veneer.rules.yaml").write_text(yaml.safe_dump(rendered[0]))
    with Lumina() as lumina, Prometheus(folder / "lumina", [lumina.port]) as source:
        lumina.show(scrape())
        wait_until(lambda: source.query("savings_plan_hourly_commitment"), "Lumina to be scraped")
        values = {"config": eager(source) | {"cover": {"enabled": True}}, "webhook": {"replicas": 1}}
        with Release(session_plane, values | {"alerts": {"enabled": True}}) as release:
            create(session_plane, covered_pool("covered", *GUARDRAILS))
            cover_node(session_plane, "covered--1-compute")
            pods = release.pods("webhook") + release.pods("reconciler")
            ports = [port for pod in pods for name, port in pod.ports.items() if name.endswith("metrics")]
            with Prometheus(folder, ports) as prometheus:
                wait_until(lambda: len(prometheus.query("up == 1")) == len(ports), "every pod to be scraped")
                annotate(session_plane, "legacy", {"veneer.io/preference.1": ARM})
                session_plane.request("POST", NODEPOOLS, pool("web", "category In m"))
                yield release, lumina, prometheus


def rules(rendered):
    return [rule for group in rendered[0]["groups"] for rule in group["rules"]]


def test_every_panel_shows_data(running, rendered, report):
    _, _, prometheus = running
    panels = rendered[1]["panels"]
    queries = [target["expr"].replace("$cluster", ".*") for panel in panels for target in panel["targets"]]
    for query in queries:
        wait_until(lambda q=query: [s for s in prometheus.query(q) if s["value"][1] != "NaN"], query)
        assert not prometheus.query(query.replace('cluster=~".*"', 'cluster=~"another"')), query
    assert len({(panel["gridPos"]["x"], panel["gridPos"]["y"]) for panel in panels}) == len(panels)
    report(f"{len(queries)} dashboard queries all return data")


def test_every_alert_reads_series_that_exist(running, rendered):
    _, _, prometheus = running
    for rule in rules(rendered):
        prometheus.query(rule["expr"])
        for selector in re.findall(r"veneer_\w+(?:\{.*?\})?", rule["expr"]):
            assert prometheus.query(selector), f"{rule['alert']}: {selector}"


def test_alerts_follow_faults(running, rendered, report):
    release, lumina, prometheus = running
    seen = set()

    def active():
        return {series["metric"]["alertname"] for series in prometheus.query("ALERTS")}

    def expect(*names):
        wait_until(lambda: active() >= set(names), f"the alerts {names}", 60)
        seen.update(names)

    standing = {"VeneerGuardrailBroken", "VeneerCommitmentUnused", "VeneerCommitmentEnding"}
    expect(*standing)
    release.accept_overlays()
    wait_until(lambda: active() == standing, "no other alert on a healthy install")

    wait_until(lambda: "pref-legacy-1" in overlay_names(release.plane), "the overlay")
    verdict = {"type": "ValidationSucceeded", "status": "False", "reason": "Conflict", "message": "conflict"}
    status = {"status": {"conditions": [verdict | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}}
    assert release.plane.request("PATCH", f"{NODEOVERLAYS}/pref-legacy-1/status", status).ok
    lumina.show(scrape().aged(savings_plans=9000, reserved_instances=9000))
    release.plane.kubectl("delete", "clusterrolebinding", "veneer-reconciler")
    annotate(release.plane, "legacy", {"veneer.io/preference.2": ARM})
    expect("VeneerOverlaysRejected", "VeneerCommitmentDataMissing", "VeneerReconcileFailing")
    expect("VeneerReservedInstanceDataMissing")

    release.plane.kubectl("delete", "validatingwebhookconfiguration", "veneer-webhook")
    expect("VeneerHooksMissing")

    for half in ("webhook", "reconciler"):
        release.scale(half, 0)
    expect("VeneerWebhookDown", "VeneerNoLeader")
    report(f"{len(seen)} of {len(rules(rendered))} alerts were raised by a real fault")
