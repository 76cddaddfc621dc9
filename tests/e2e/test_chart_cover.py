"""Cover pools under the chart: the rights that come with them, switching them off, and uninstalling."""

import json

import pytest

from dev.cluster.control_plane import NODECLAIMS, NODEPOOLS
from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from dev.cluster.release import NAMESPACE, Release
from tests.builders import GUARDRAILS, pool
from tests.releases import (
    cover_node,
    covered_pool,
    create,
    eager,
    leader,
    overlay_names,
    render,
    rights,
    veneer,
)
from veneer.clients.kubernetes import ApiError, Cluster

COVER = {"cover": {"enabled": True}}
OURS = {"app.kubernetes.io/managed-by": "veneer"}
BUSY, EMPTY = "busy--1-compute", "empty--1-compute"


def pools(plane):
    return {item["metadata"]["name"]: item for item in plane.items(NODEPOOLS)}


def labelled(name, labels):
    manifest = pool(name)
    manifest["metadata"]["labels"] = labels
    return manifest


@pytest.fixture
def release(plane, lumina, prometheus):
    """Running, with one cover pool that has a node and one that has none."""
    lumina.show(Scrape().compute(400, 120))
    values = {"config": eager(prometheus) | COVER, "webhook": {"replicas": 1}, "reconciler": {"replicas": 1}}
    with Release(plane, values) as release:
        for name in ("busy", "empty"):
            create(plane, covered_pool(name, *GUARDRAILS))
        wait_until(lambda: pools(plane).keys() >= {BUSY, EMPTY}, "the cover pools", 60)
        cover_node(plane, BUSY)
        yield release


def assert_only_the_busy_one_is_left_shedding(plane):
    left = pools(plane)
    assert left.keys() == {"busy", "empty", BUSY}
    assert left[BUSY]["spec"]["limits"] == {"cpu": "0"}
    assert left[BUSY]["spec"]["disruption"]["consolidationPolicy"] == "WhenEmptyOrUnderutilized"
    assert len(plane.items(NODECLAIMS)) == 1
    assert not overlay_names(plane)


def refused(cluster, method, name="", body=None, **query):
    try:
        cluster.call(method, f"{NODEPOOLS}/{name}".rstrip("/"), body, query=query)
    except ApiError as error:
        assert "Veneer may write only NodePools that are labelled" in str(error)  # noqa: PT017
        return True
    return False


def test_the_accounts_can_write_cover_pools_and_no_others(plane):
    create(plane, pool("bare"))
    create(plane, labelled("helms", {"app.kubernetes.io/managed-by": "Helm"}))
    before = pools(plane)
    values = {"serviceAccount": {"name": "chosen"}, "config": COVER}
    # Helm creates these only for the length of an uninstall.
    hook = [o for (kind, name), o in render(**values).items() if name == "veneer-cleanup" and kind != "Job"]
    with Release(plane, values | {"webhook": {"enabled": False}, "reconciler": {"replicas": 0}}):
        plane.apply(*hook)
        reconciler, cleanup = (
            Cluster(plane.kubeconfig_for(NAMESPACE, a)) for a in ("chosen", "veneer-cleanup")
        )
        wait_until(lambda: refused(reconciler, "POST", body=pool("new"), dryRun="All"), "the policy to load")
        for account in (reconciler, cleanup):
            for theirs in before:
                assert refused(account, "PATCH", theirs, {"spec": {"weight": 5}})
                assert refused(account, "PATCH", theirs, {"metadata": {"labels": OURS}})
                assert refused(account, "DELETE", theirs)
            assert not refused(reconciler, "POST", body=labelled("ours", OURS))
            assert not refused(account, "PATCH", "ours", {"spec": {"weight": 5}})
            assert refused(account, "PATCH", "ours", {"metadata": {"labels": None}})
            assert not refused(account, "DELETE", "ours")
        assert pools(plane) == before
        assert plane.request("DELETE", f"{NODEPOOLS}/bare").ok
        granted = rights(plane, "chosen", "kube-system")
        assert granted["nodepools"] == {"list", "watch", "create", "patch", "delete"}
        assert (granted["daemonsets"], granted["pods"]) == ({"list", "watch"}, {"list"})
        plane.kubectl("delete", "-f", "-", input="\n".join(map(json.dumps, hook)))


def test_uninstalling_deletes_an_empty_cover_pool_and_sheds_one_with_nodes(plane, release):
    assert release.test().returncode == 0, release.history("doctor")[-1].logs()
    assert f"{BUSY} is active" in release.history("doctor")[-1].logs()
    assert "forbidden" not in release.history("doctor")[-1].logs() + leader(release).logs()

    result = release.uninstall()
    assert result.returncode == 0, result.stderr + release.history("cleanup")[-1].logs()
    assert_only_the_busy_one_is_left_shedding(plane)
    assert f"Cover pool {BUSY} still has nodes" in release.history("cleanup")[-1].logs()
    assert not plane.kubectl("get", "validatingadmissionpolicies", "-oname").stdout


def test_switching_cover_off_takes_the_right_away_and_drains_nothing(plane, release):
    discounts = "get", "nodeoverlays", "--selector=veneer.io/type=cover", "-oname"
    wait_until(lambda: plane.kubectl(*discounts).stdout, "the cover pools' discount")
    release.upgrade({"config": {"cover": {"enabled": False}}})
    assert rights(plane, "veneer-reconciler", "kube-system")["nodepools"] == {"list", "watch"}
    wait_until(lambda: not plane.kubectl(*discounts).stdout, "the discount to go", 60)
    assert pools(plane).keys() == {"busy", "empty", BUSY, EMPTY}
    assert "WriteFailed" not in leader(release).logs()
    assert release.test().returncode != 0
    assert "Nothing keeps it" in release.history("doctor")[-1].logs()

    assert release.uninstall().returncode == 0
    result = veneer(plane, "cleanup", "--yes", f"--namespace={NAMESPACE}", "--stop=veneer-reconciler")
    assert result.returncode == 0, result.stderr
    assert_only_the_busy_one_is_left_shedding(plane)
