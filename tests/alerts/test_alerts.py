"""Each alert, under `promtool test rules`: it fires for the cluster at fault, on time, and for no other."""

import subprocess

import pytest
import yaml

from tests.releases import render

DAY = 86_400
WEBHOOK = "veneer_certificate_expiry_timestamp_seconds"
PUBLISHED = "veneer_publisher_reading_timestamp_seconds"
HEALTHY = {WEBHOOK: 60 * DAY, "veneer_leader": 1, PUBLISHED: "0+60x1500"}
HOOK = "kube_validatingwebhookconfiguration_info validatingwebhookconfiguration=veneer-webhook"
BUCKET = "veneer_admission_duration_seconds_bucket le="
PLAN = "kind=compute scope=all"

# The alert, the minute at which it fires, and series, each with its values in a bad cluster and a good one.
# There is a sample a minute, and a number stands for one that never changes.
CASES = [
    ("VeneerWebhookDown", 6, {WEBHOOK: (f"{60 * DAY} stale", 60 * DAY)}),
    ("VeneerNoLeader", 6, {"veneer_leader": ("1 stale", 1)}),
    ("VeneerNoLeader", 5, {"veneer_leader": (0, 1)}),
    ("VeneerHooksMissing", 30, {"veneer_hook_registered": (0, 1)}),
    ("VeneerHooksMissing", 31, {HOOK: ("1 stale", 1)}),
    ("VeneerWebhookErrors", 2, {"veneer_admission_errors_total code=500": ("0 0 1", 3)}),
    (
        "VeneerWebhookSlow",
        11,
        {
            BUCKET + "0.5": (0, "0+9x20"),
            BUCKET + "2.5": ("0+9x20", "0+9x20"),
            BUCKET + "+Inf": ("0+9x20", "0+9x20"),
        },
    ),
    ("VeneerCertificateExpiring", 15, {WEBHOOK: (6 * DAY, 8 * DAY)}),
    ("VeneerReconcileFailing", 16, {"veneer_reconciliation_total result=error": ("0+1x30", "0 1x30")}),
    ("VeneerOverlaysRejected", 10, {"veneer_overlays_rejected": (2, 0)}),
    ("VeneerOverlaysIgnored", 15, {"veneer_overlays_unevaluated": (2, 0)}),
    ("VeneerGuardrailBroken", 60, {"veneer_guardrail_violations nodepool=web rule=nitro": (9, 0)}),
    ("VeneerCoverAbandoned", 15, {"veneer_cover_pool_limit_cpu nodepool=web--1-compute": (64, 0)}),
    (
        "VeneerCoverAtListPrice",
        120,
        {"veneer_cover_pool_uncovered_dollars_per_hour nodepool=web--2-m5": (3, 0)},
    ),
    ("VeneerCommitmentDataMissing", 15, {"veneer_lumina_data_available": (0, 1)}),
    ("VeneerReservedInstanceDataMissing", 15, {"veneer_reserved_instance_data_available": (0, 1)}),
    ("VeneerCommitmentUnused", 360, {f"veneer_commitment_unused_dollars_per_hour {PLAN}": (5.5, 4.5)}),
    ("VeneerCommitmentEnding", 60, {f"veneer_commitment_end_timestamp_seconds {PLAN}": (29 * DAY, 31 * DAY)}),
    ("VeneerPaused", 1440, {"veneer_paused_until_timestamp_seconds": (2 * DAY, 7200)}),
    ("VeneerPublisherStale", 11, {PUBLISHED: ("0 stale", "0+60x1500")}),
    ("VeneerPublisherIncomplete", 10, {"veneer_publisher_reading_problems": (3, 0)}),
]


@pytest.fixture(scope="module")
def rules():
    publishing = {"publisher": {"enabled": True}, "config": {"commitments": {"url": "s3://bucket/veneer"}}}
    rendered = render(alerts={"enabled": True}, clusterLabel="site", **publishing)
    return rendered["PrometheusRule", "veneer-alerts"]["spec"]


def series(text, values, **more):
    name, *pairs = text.split()
    labels = dict(pair.split("=") for pair in pairs) | {"instance": "leader"} | more
    selector = name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"
    return {"series": selector, "values": values if isinstance(values, str) else f"{values}+0x1500"}


def check(rules, folder, inputs, firing):
    """`firing` maps minutes to the labels of every alert that fires then."""
    queries = [
        {
            "expr": 'count by (alertname, site) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": labels, "value": 1} for labels in alerts],
        }
        for minute, alerts in firing.items()
    ]
    suite = {
        "rule_files": ["rules.yaml"],
        "tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": queries}],
    }
    (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite))
    result = subprocess.run(["promtool", "test", "rules", "suite.yaml"], cwd=folder, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_every_alert_has_a_case(rules):
    assert {case[0] for case in CASES} == {r["alert"] for group in rules["groups"] for r in group["rules"]}


@pytest.mark.parametrize(("alert", "minute", "given"), CASES, ids=[case[0] for case in CASES])
def test_it_fires_for_the_cluster_at_fault(rules, tmp_path, alert, minute, given):
    both = {name: (value, value) for name, value in HEALTHY.items()} | given
    inputs = [
        series(name, values, site=site)
        for name, pair in both.items()
        for site, values in zip(("bad", "good"), pair, strict=True)
    ]
    check(rules, tmp_path, inputs, {minute - 1: [], minute: [f'{{alertname="{alert}", site="bad"}}']})


def test_a_prometheus_that_never_saw_veneer_alerts(rules, tmp_path):
    firing = [f'{{alertname="Veneer{name}"}}' for name in ("NoLeader", "PublisherStale", "WebhookDown")]
    check(rules, tmp_path, [series("up", 1)], {4: [], 5: firing})


def test_a_lone_cluster_needs_no_label_and_a_standbys_gauges_are_ignored(rules, tmp_path):
    inputs = [series(name, value) for name, value in (HEALTHY | {"veneer_overlays_rejected": 1}).items()]
    inputs += [
        series(name, 0, instance="standby") for name in ("veneer_leader", "veneer_lumina_data_available")
    ]
    check(rules, tmp_path, inputs, {30: ['{alertname="VeneerOverlaysRejected"}']})
