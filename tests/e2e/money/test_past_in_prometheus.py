"""`savings --since` and `advise`, from two days of samples in a real Prometheus."""

import json
import time

import pytest
import yaml

from dev.cluster.lumina import ACCOUNT, REGION, Scrape
from dev.cluster.past import prometheus_with
from tests.builders import settings
from tests.judging import run
from veneer.times import DAY, HOUR

EVERY = 240  # seconds between samples


def page(since_start):
    """Five nodes run on demand, and six more only because the plan is there."""
    lumina = Scrape().compute(2, 0.5).reserved("c5.large", 3).instances(1, "c5.large", "reserved_instance")
    lumina.instances(10, "m5.xlarge", "compute_savings_plan", 0.15).instances(
        1, "m5.xlarge", "on_demand", 0.2
    )
    cover = {"instance_type": "m5.xlarge", "region": REGION}
    lumina.add("veneer_cover_nodes", 6, nodepool="web--1-compute", parent_capacity_type="spot", **cover)
    lumina.add("veneer_cover_nodes", 2, nodepool="db--2-m5", parent_capacity_type="on-demand", **cover)
    for replica in "ab":  # of Prometheus. The reconciler restarts every ten hours, and saves $0.50 in each
        saved = since_start % (10 * HOUR) / HOUR * 0.5
        lumina.add("veneer_saved_dollars_total", saved, nodepool="web--1-compute", prometheus_replica=replica)
    for kind in lumina.ages:
        lumina.add("lumina_data_freshness_seconds", 1, region=REGION, data_type=kind, account_id=ACCOUNT)
    return lumina.series


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    start = int(time.time()) - 2 * DAY
    samples = (
        (f"{name}{_selector(labels)}", value, start + age)
        for age in range(0, 2 * DAY + 1, EVERY)
        for name, labels, value in page(age)
    )
    with prometheus_with(folder, samples) as prometheus:
        (config := folder / "config.yaml").write_text(yaml.safe_dump(settings(prometheusUrl=prometheus.url)))
        yield lambda *arguments: json.loads(run(*arguments, "--config", config, "-o", "json").stdout)


def _selector(labels):
    return "{" + ",".join(f'{key}="{text}"' for key, text in labels.items()) + "}"


def test_savings_adds_up_the_counter_across_restarts_and_counts_idle_ris(ask):
    report = ask("savings", "--since", "1d")
    assert report["savedDollars"] == pytest.approx(24 * 0.5, rel=0.02)
    names = ("unusedDollarsPerHour", "committedDollarsPerHour", "unusedReservedInstances")
    assert [report["history"][5][name] for name in names] == [0.5, 2, 2]


def test_advice_renews_only_what_would_run_on_demand_anyway(ask):
    report = ask("advise", "--since", "36h", "--without", "compute")
    assert report["history"]["hours"] == 36
    assert {each["scope"]: each["covers"] for each in report["advice"]} == pytest.approx({"all": 1, "m5": 1})
    assert ask("advise", "--since", "36h")["advice"][0]["covers"] == 0
