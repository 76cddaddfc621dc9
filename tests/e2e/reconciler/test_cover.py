"""Cover pools on the real API server, and what the commands say of them."""

import json

import pytest

from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from tests.builders import nodeclaim
from tests.reconciling import veneer
from tests.releases import covered_pool
from tests.world import HASHED
from veneer.clients.kubernetes import NODECLAIMS, NODEPOOLS, NODES, PODS

COVER, DISCOUNT = "web--2-m5", "cover-discount"


def figures(remaining):
    """Each m5.xlarge draws $0.25/h."""
    return Scrape().plan("m5", 2, remaining).instances(1, "m5.xlarge", "ec2_instance_savings_plan", 0.25)


def stored(plane):
    return next((each for each in plane.api.list(NODEPOOLS) if each["metadata"]["name"] == COVER), None)


def await_limit(plane, cpu):
    wait_until(
        lambda: (pool := stored(plane)) and pool["spec"]["limits"] == {"cpu": cpu}, f"a limit of {cpu}"
    )


def add_node(plane, pool, **pod_spec):
    """With a pod that requests 1.5 CPUs."""
    claim = nodeclaim(pool)
    claim["metadata"]["labels"]["karpenter.sh/nodepool"] = pool
    plane.apply(claim)
    plane.api.call("PATCH", NODECLAIMS.path(pool) + "/status", {"status": {"nodeName": pool}})
    container = {"name": "a", "image": "a", "resources": {"requests": {"cpu": "1500m"}}}
    spec = {"nodeName": pool, "containers": [container], **pod_spec}
    plane.api.create(PODS.within("default"), {"metadata": {"name": pool}, "spec": spec})


@pytest.fixture
def run(rig, plane, lumina, prometheus):
    lumina.show(figures(1.75))
    plane.apply(
        covered_pool("web"), {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
    )
    config = rig.start(prometheus=prometheus, cover={"enabled": True}).config
    await_limit(plane, "28")
    rig.expect(DISCOUNT)
    rig.judge(DISCOUNT, True)

    def run(command, *flags):
        own = ["--config", config] if command not in ("pause", "resume") else []
        return veneer(command, *flags, *own, "--kubeconfig", plane.kubeconfig)

    yield run
    plane.api.call("DELETE", PODS.within("default").path(), {"gracePeriodSeconds": 0})


def test_its_life_from_the_first_node_to_the_commitments_end(run, rig, plane, lumina):
    add_node(plane, COVER)
    wait_until(lambda: rig.reconciler.metric("veneer_cover_pool_requested_cpu", parent="web") == 1.5, "pods")
    assert rig.reconciler.metric("veneer_cover_pool_cpu", nodepool=COVER) == 4
    generation = stored(plane)["metadata"]["generation"]
    rig.passes()
    assert stored(plane)["metadata"]["generation"] == generation == 1

    status = run("status", "-o", "json")
    assert status.returncode == 0, status.stdout
    [row] = json.loads(status.stdout)["coverPools"]
    assert [row[key] for key in ("state", "limitCpu", "cpu", "requestedCpu")] == ["active", 28, 4, 1.5]
    assert f"{COVER} is active" in run("doctor", "--skip", "webhook").stdout

    lumina.show(Scrape())
    await_limit(plane, "0")
    rig.expect()
    assert stored(plane)["spec"]["disruption"]["consolidationPolicy"] == "WhenEmptyOrUnderutilized"
    plane.api.delete(NODECLAIMS, COVER)
    wait_until(lambda: rig.events("CoverPoolDeleted"), "an Event")
    assert stored(plane) is None


def test_status_says_when_pods_that_name_the_parent_keep_it_empty(run, plane):
    add_node(plane, "web", nodeSelector={"karpenter.sh/nodepool": "web"})
    assert "1 of 1 pod seen in web select that pool by name" in run("status").stdout


def test_a_pause_outlives_the_reconciler_and_an_apply_of_the_parent(run, rig, plane, prometheus):
    add_node(plane, COVER)
    assert run("pause", "--for", "2h").returncode == 0
    rig.expect("veneer-pause")
    await_limit(plane, "4")
    rig.reconciler.stop()
    plane.apply(covered_pool("web"))
    rig.start(prometheus=prometheus, cover={"enabled": True})
    rig.passes()
    assert (set(rig.overlays), stored(plane)["spec"]["disruption"]["consolidationPolicy"]) == (
        {"veneer-pause"},
        "WhenEmpty",
    )
    assert "Paused until 2" in run("status").stdout
    assert rig.reconciler.metric("veneer_paused_until_timestamp_seconds") > 0

    assert run("resume").stdout == "Resumed.\n"
    rig.expect(DISCOUNT)
    await_limit(plane, "28")
    assert run("resume").stdout == "Veneer was not paused.\n"


def test_without_a_reconciler_pause_withdraws_and_cleanup_leaves_nodes_alone(run, rig, plane):
    add_node(plane, COVER)
    rig.reconciler.stop()
    assert "no reconciler had acted yet, so this deleted 1 discount" in run("pause").stderr
    assert f"{COVER} still has nodes, so it is left shedding" in run("cleanup").stdout
    assert (rig.overlays, stored(plane)["spec"]["limits"]) == ({}, {"cpu": "0"})
    plane.api.delete(NODECLAIMS, COVER)
    assert f"Deleted cover pool {COVER}" in run("cleanup").stdout
    assert [each["metadata"]["name"] for each in plane.api.list(NODEPOOLS)] == ["web"]


def test_a_node_is_moved_and_a_pause_takes_the_mark_back(rig, plane, lumina, prometheus):
    lumina.show(figures(1.75))
    web = covered_pool("web")
    web["metadata"]["annotations"] |= HASHED
    plane.apply(web, {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})
    rig.start(prometheus=prometheus, cover={"enabled": True, "move": True})
    await_limit(plane, "28")
    add_node(plane, "web")
    plane.api.create(NODES, {"metadata": {"name": "web"}})
    spot = {"labels": {"karpenter.sh/capacity-type": "spot"}, "annotations": HASHED}
    plane.api.patch(NODECLAIMS, "web", {"metadata": spot})
    since = {"status": "True", "message": "", "lastTransitionTime": "2025-01-01T00:00:00Z"}
    conditions = [since | {"type": kind, "reason": kind} for kind in ("Initialized", "Consolidatable")]
    plane.api.call("PATCH", NODECLAIMS.path("web") + "/status", {"status": {"conditions": conditions}})

    def notes():
        return plane.api.get(NODECLAIMS, "web")["metadata"]["annotations"]

    wait_until(lambda: rig.events("NodeMoving"), "a move", 60)
    assert (notes()["veneer.io/true-hash"], rig.overlays) == ("1234", {})
    rig.reconciler.stop()
    assert veneer("pause", "--kubeconfig", plane.kubeconfig).returncode == 0
    assert (notes()["karpenter.sh/nodepool-hash"], "veneer.io/true-hash" in notes()) == ("1234", False)
    plane.api.call("DELETE", PODS.within("default").path(), {"gracePeriodSeconds": 0})
    plane.api.delete(NODES, "web")


@pytest.mark.parametrize("duration", ["soon", "0", "-1h", "9999h"])
def test_pause_refuses_a_bad_duration_before_it_connects(duration):
    result = veneer("pause", "--for", duration)
    assert (result.returncode, result.stderr.count("\n"), "--for" in result.stderr) == (2, 1, True)
