"""The reconciler with AWS as its source, and the money from Prometheus."""

import json
import time

import pytest
import yaml

from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from tests.builders import pool, settings
from tests.reconciling import veneer

FAMILY = "cost-aware-ec2-sp-m5-us-west-2"


def test_a_discount_ends_with_its_commitment_and_not_at_the_next_reading(aws, rig, plane):
    plane.apply(pool("web"))
    ends = time.time() + 25
    aws.account().plan(2, "m5", ends=ends).run(2, "m5.xlarge")
    reconciler = rig.start(overlays={}, reconcileInterval="1h")
    rig.expect(FAMILY)
    labels = {"kind": "ec2-instance", "scope": "m5"}
    wait_until(lambda: reconciler.metric("veneer_commitment_end_timestamp_seconds", **labels), "the metrics")
    assert reconciler.metric("veneer_commitment_unused_dollars_per_hour", **labels) == pytest.approx(1.76)
    calls = len(aws.calls)
    rig.expect(timeout=60)
    assert (time.time() >= ends, len(aws.calls)) == (True, calls)


def test_savings_has_a_history_from_prometheus(lumina, prometheus, tmp_path):
    lumina.show(Scrape().compute(400, 120))
    (path := tmp_path / "config.yaml").write_text(yaml.safe_dump(settings(prometheusUrl=prometheus.url)))

    def report():
        result = veneer("savings", "--since", "1h", "-o", "json", "--config", path)
        return json.loads(result.stdout) if result.returncode == 0 else {}

    found = wait_until(lambda: (found := report()).get("history") and found, "a history")
    assert found["unusedDollarsPerMonth"] == 87600
    assert {point["unusedDollarsPerHour"] for point in found["history"]} == {120}


def test_credentials_that_fail_at_the_start_withdraw_the_discounts(aws, rig, plane, monkeypatch, tmp_path):
    plane.apply(pool("web"))
    aws.organization = "o-a1b2c3d4e5"
    aws.account("222222222222")
    aws.account().plan(2, "m5")
    first = rig.start(overlays={})
    rig.expect(FAMILY)
    rig.passes()
    first.stop()
    assert first.log.read_text().count("The other accounts were not read") == 1

    (profile := tmp_path / "profile").write_text("[default]\ncredential_process = false\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(profile))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    second = rig.start(overlays={"staleGrace": "1s"}, ready=False)
    rig.expect()
    rig.passes()
    log = second.log.read_text()
    assert "withdrawn after staleGrace: AWS's credentials can't be used" in log
    assert (second.running, log.count('"Unavailable"'), "Traceback" in log) == (True, 1, False)
