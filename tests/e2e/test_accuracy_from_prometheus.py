"""`doctor` runs in a pod of its own, so it takes what a reconciler worked out from Prometheus."""

import time

import pytest

from dev.aws.account import Day
from dev.cluster.lumina import REGION
from dev.cluster.past import prometheus_with
from veneer.config import Config
from veneer.sources.aws.source import AwsSource
from veneer.times import DAY, HOUR

UNUSED = "veneer_commitment_unused_dollars_per_hour"


def the_day_before_yesterday():
    start = (int(time.time()) // DAY - 2) * DAY
    for age in range(0, DAY + 1, 240):
        for pod in "ab":
            yield f'{UNUSED}{{kind="compute",scope="all",pod="{pod}"}}', 3, start + age
        if age < 12 * HOUR:
            yield f'{UNUSED}{{kind="ec2-instance",scope="m5"}}', 1, start + age


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    with prometheus_with(tmp_path_factory.mktemp("past"), the_day_before_yesterday()) as prometheus:
        yield prometheus


def test_two_replicas_count_once_and_half_a_day_is_too_little(past, aws):
    aws.account().plan(10).plan(2, "m5").days = [Day(9, 0, 1)]
    commitments = {"source": "aws", "costExplorer": True, "regions": [REGION]}
    config = Config.model_validate({"prometheusUrl": past.url, "commitments": commitments})
    compute, family = (r for r in AwsSource(config, lambda *_: None).check() if r.check == "aws-accuracy")
    assert (compute.status, family.status) == ("warning", "skipped")
    assert "as 90.0% used, but Veneer worked out 70.0%" in compute.detail
