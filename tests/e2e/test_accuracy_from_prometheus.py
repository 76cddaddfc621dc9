"""`doctor` runs in a pod of its own, so it takes what a reconciler worked out from Prometheus."""

import time

from dev.aws.account import Day
from dev.cluster.lumina import REGION
from dev.cluster.processes import direct_session
from dev.cluster.prometheus import Prometheus
from veneer.config import Config
from veneer.sources.aws.source import AwsSource
from veneer.times import DAY, HOUR


def unused(when, dollars, **labels):
    attributes = [{"key": key, "value": {"stringValue": text}} for key, text in labels.items()]
    point = {"timeUnixNano": str(when * 10**9), "asDouble": dollars, "attributes": attributes}
    return {"name": "veneer_commitment_unused_dollars_per_hour", "gauge": {"dataPoints": [point]}}


def test_two_replicas_count_once_and_half_a_day_is_too_little(aws, tmp_path):
    account = aws.account().plan(10).plan(2, "m5")
    account.days = [Day(9, 0, 1)]
    start = (int(time.time()) // DAY - 2) * DAY
    metrics = []
    for age in range(0, DAY + 1, 240):
        metrics += [unused(start + age, 3, kind="compute", scope="all", pod=pod) for pod in "ab"]
        metrics += [unused(start + age, 1, kind="ec2-instance", scope="m5")] if age < 12 * HOUR else []
    with Prometheus(tmp_path, [], ["--web.enable-otlp-receiver"]) as prometheus, direct_session() as session:
        body = {"resourceMetrics": [{"scopeMetrics": [{"metrics": metrics}]}]}
        session.post(f"{prometheus.url}/api/v1/otlp/v1/metrics", json=body, timeout=60).raise_for_status()
        commitments = {"source": "aws", "costExplorer": True, "regions": [REGION]}
        config = Config.model_validate({"prometheusUrl": prometheus.url, "commitments": commitments})
        compute, family = (r for r in AwsSource(config, lambda *_: None).check() if r.check == "aws-accuracy")
    assert (compute.status, family.status) == ("warning", "skipped")
    assert "as 90.0% used, but Veneer worked out 70.0%" in compute.detail
