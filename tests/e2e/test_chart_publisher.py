"""The chart's publisher, and a cluster that reads what it wrote."""

import json

import pytest

from dev.cluster.lumina import ACCOUNT
from dev.cluster.processes import direct_session, wait_until
from dev.cluster.release import Release
from tests.builders import pool
from tests.releases import await_overlays, create, manifests, render, template

OFF = {"enabled": False}
URL = "s3://finops/veneer"
ROLE = "arn:aws:iam::111111111111:role/veneer-publisher"


def test_it_installs_alone_with_a_role_of_its_own_and_no_rights_in_the_cluster():
    rendered = render(
        webhook=OFF,
        reconciler=OFF,
        publisher={"enabled": True, "roleArn": ROLE},
        networkPolicy={"enabled": True},
        config={"commitments": {"url": URL}},
    )
    own = ("ServiceAccount", "Deployment", "Service", "NetworkPolicy")
    assert set(rendered) == {("ConfigMap", "veneer-config"), *((kind, "veneer-publisher") for kind in own)}
    assert ROLE in rendered["ServiceAccount", "veneer-publisher"]["metadata"]["annotations"].values()
    pod = rendered["Deployment", "veneer-publisher"]["spec"]["template"]["spec"]
    assert (pod["automountServiceAccountToken"], pod["containers"][0]["args"][-1]) == (False, URL)


def test_a_reading_cluster_needs_only_the_url():
    values = json.dumps({"config": {"commitments": {"source": "published", "url": URL}}})
    rendered = manifests(template(values))
    assert not any(name == "veneer-publisher" for _, name in rendered)
    assert manifests(template(values, "--set=publisher=null")) == rendered  # as --reuse-values leaves it


@pytest.mark.parametrize(
    "values", ["publisher: {enabled: true}", "config: {commitments: {source: published}}"]
)
def test_the_url_is_asked_for(values):
    assert "config.commitments.url" in template(values, "--set=reconciler.enabled=false").stderr


def test_account_ids_in_groups_survive_helm():
    values = "config: {commitments: {source: aws, sharing: [[123456789010, '012345670123']]}}"
    stored = manifests(template(values))["ConfigMap", "veneer-config"]["data"]["config.yaml"]
    assert '- - "123456789010"\n    - "012345670123"' in stored


def test_the_reconciler_steers_by_what_the_publisher_reads(aws, plane, tmp_path):
    create(plane, pool("web"))
    payer = aws.account("222222222222").plan(2, "m5")
    commitments = {
        "source": "published",
        "url": (tmp_path / "reading").as_uri(),  # a bare /tmp would be each pod's own
        "accounts": [{"roleArn": payer.role}],
    }
    values = {
        "webhook": OFF,
        "reconciler": {"replicas": 1},
        "publisher": {"enabled": True},
        "config": {"reconcileInterval": "1s", "commitments": commitments},
    }
    with Release(plane, values) as release, direct_session() as session:
        await_overlays(plane, ["cost-aware-ec2-sp-m5-us-west-2"])
        [publisher] = release.pods("publisher")
        address = f"http://127.0.0.1:{publisher.ports['metrics']}/metrics"
        wait_until(
            lambda: "reading_timestamp_seconds 1." in session.get(address, timeout=10).text, "the metric"
        )
        assert publisher.process.stop() == 0
    assert [call.account for call in aws.calls if call.action == "sts:AssumeRole"] == [ACCOUNT]
