"""The installed webhook learns classes from its watch, and reviews EC2NodeClasses and PDBs if asked to."""

import json

import pytest

from dev.cluster.control_plane import NODEPOOLS
from dev.cluster.processes import wait_until
from dev.cluster.release import Release
from tests.builders import node_class, pool, requirement
from tests.judging import annotated
from tests.releases import render, template
from tests.running import cover_of
from veneer.preferences.cover import COVER_CPU

PDB = {
    "apiVersion": "policy/v1",
    "kind": "PodDisruptionBudget",
    "metadata": {"name": "db"},
    "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "db"}}},
}
WEB = pool("web", "type In m5.large")


@pytest.fixture(scope="module")
def release(session_plane):
    session_plane.reset()
    values = {
        "webhook": {"replicas": 1, "hooks": {"ec2NodeClasses": True, "podDisruptionBudgets": True}},
        "reconciler": {"enabled": False},
        "config": {"network": {"mode": "vpc-cni"}, "guardrails": {"pdb": {"mode": "deny"}}},
    }
    with Release(session_plane, values, proxied=True) as release:
        session_plane.apply(node_class(), WEB)
        status = {"status": {"resources": {"nodes": "7"}}}
        session_plane.request("PATCH", f"{NODEPOOLS}/web/status", status).raise_for_status()
        yield release


def said(release, manifest):
    return release.plane.kubectl(
        "apply", "--dry-run=server", "-f-", input=json.dumps(manifest), check=False
    ).stderr


def test_a_class_that_its_pools_cant_serve_and_that_replaces_their_nodes(release):
    crowded = node_class(kubelet={"maxPods": 110})
    wait_until(lambda: "replaces the 7 nodes of web" in said(release, crowded), "the watch")
    assert '[pod-density] NodePool "web" allows 1 type' in said(release, crowded)


def test_a_pool_update_that_replaces_its_nodes(release):
    relabelled = pool("web", "type In m5.large", labels={"team": "a"})
    assert "[drift] changing spec.template.metadata.labels replaces the pool's 7 nodes." in said(
        release, relabelled
    )


def deleting(release, name):
    return release.plane.kubectl("delete", "nodepool", name, "--dry-run=server")


def test_deleting_a_pool_warns_of_its_nodes(release):
    assert "[drift] deleting the pool drains its 7 nodes at once" in deleting(release, "web").stderr


def test_taking_cover_away_warns_of_the_nodes_that_are_shed(release):
    plane, parent = release.plane, pool("shop", "type In m5.large")
    plane.apply(annotated(parent, {COVER_CPU: "64"}), cover_of(parent))
    status = {"status": {"resources": {"nodes": "3", "cpu": "6"}}}
    plane.request("PATCH", f"{NODEPOOLS}/shop--1-compute/status", status).raise_for_status()
    sheds = "this sheds 3 nodes of shop--1-compute: its parent"
    wait_until(lambda: f"{sheds} loses {COVER_CPU}." in said(release, parent), "the watch")
    assert f"{sheds} is deleted." in deleting(release, "shop").stderr
    assert "sheds up to 3 nodes" in said(release, annotated(parent, {COVER_CPU: "4"}))
    assert said(release, annotated(parent, {COVER_CPU: "6"})) == ""
    plane.kubectl("delete", "nodepool", "shop--1-compute", "shop")


def test_a_pool_that_cant_be_read_is_refused_with_the_reason(release):
    odd = pool("odd", "family In c4", requirement("arch Exists", minValues=1.0000000001))
    assert "requirements[1].minValues must be a whole number" in said(release, odd)


def test_a_blocking_pdb(release):
    assert 'PodDisruptionBudget "db" has 1 problem' in said(release, PDB)


def test_reviews_go_by_the_settings_while_the_watch_is_down(release):
    other, [pod] = pool("other", "type In m5.large"), release.pods("webhook")
    wait_until(lambda: said(release, other) == "", "the class to be known")
    pod.network.silence()
    wait_until(lambda: "by guardrails.podDensity.maxPods" in said(release, other), "the fallback", 60)
    pod.network.resume()
    wait_until(lambda: said(release, other) == "", "the watch to return", 60)


def test_all_three_fail_open(release):
    release.scale("webhook", 0)
    wait_until(lambda: all(pod.gone for pod in release.history("webhook")), "the webhook to stop")
    assert [said(release, each) for each in (PDB, node_class(kubelet={"maxPods": 110}))] == ["", ""]
    assert deleting(release, "web").stderr == ""


def test_both_are_off_by_default_and_the_watch_can_be():
    objects = render(webhook={"watch": False})
    assert len(objects["ValidatingWebhookConfiguration", "veneer-webhook"]["webhooks"]) == 2
    assert "watch" not in json.dumps([objects["Deployment", "veneer-webhook"], *objects])
    flags = "--set=reconciler.enabled=false,webhook.watch=false,webhook.hooks.ec2NodeClasses=true"
    assert "needs webhook.watch" in template("", flags).stderr
