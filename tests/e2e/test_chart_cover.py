"""Cover pools under the chart: the rights that come with them, switching them off, and uninstalling."""

import json
import re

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
OURS = {"app.kubernetes.io/managed-by": "veneer", "veneer.io/source-nodepool": "bare"}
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


def refused(cluster, method, name="", body=None, among=NODEPOOLS, **query):
    try:
        cluster.call(method, f"{among}/{name}".rstrip("/"), body, query=query)
    except ApiError as error:
        assert re.search("Veneer may (write|change) only", str(error))  # noqa: PT017
        return True
    return False


def test_the_accounts_can_write_cover_pools_and_no_others(plane):
    create(plane, pool("bare"))
    create(plane, labelled("copied", OURS))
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
            ours = "bare--1-compute"
            assert not refused(reconciler, "POST", body=labelled(ours, OURS))
            assert not refused(account, "PATCH", ours, {"spec": {"weight": 5}})
            assert refused(account, "PATCH", ours, {"metadata": {"labels": None}})
            assert not refused(account, "DELETE", ours)
        assert pools(plane) == before
        assert plane.request("DELETE", f"{NODEPOOLS}/bare").ok
        granted = rights(plane, "chosen", "kube-system")
        assert granted["nodepools"] == {"list", "watch", "create", "patch", "delete"}
        assert (granted["daemonsets"], granted["pods"]) == ({"list", "watch"}, {"list"})
        assert "patch" not in granted["nodeclaims"]
        plane.kubectl("delete", "-f", "-", input="\n".join(map(json.dumps, hook)))


def test_the_right_to_move_reaches_two_annotations_and_nothing_else(plane):
    create(plane, pool("web"))
    cover_node(plane, "web")
    [claim] = (each["metadata"]["name"] for each in plane.items(NODECLAIMS))
    plane.request("PATCH", f"{NODECLAIMS}/{claim}", {"metadata": {"annotations": {"theirs": "1"}}})
    moving = {"config": {"cover": {"enabled": True, "move": True}}}
    with Release(plane, moving | {"webhook": {"enabled": False}, "reconciler": {"replicas": 0}}):
        reconciler = Cluster(plane.kubeconfig_for(NAMESPACE, "veneer-reconciler"))

        def refuses(**metadata):
            return refused(reconciler, "PATCH", claim, {"metadata": metadata}, NODECLAIMS, dryRun="All")

        wait_until(lambda: refuses(labels={"team": "mine"}), "the policy to load")
        assert refuses(annotations={"karpenter.sh/do-not-disrupt": "true"})
        assert refuses(annotations={"theirs": "2"})
        assert refuses(annotations={"theirs": None})
        assert refuses(finalizers=["veneer.io/stay"])
        assert not refuses(annotations={"karpenter.sh/nodepool-hash": "x", "veneer.io/true-hash": "1"})
        assert rights(plane, "veneer-reconciler", "kube-system")["nodeclaims"] == {"list", "watch", "patch"}


def test_with_the_webhook_down_a_pause_and_the_plans_end_still_close_the_pools(plane, release, lumina):
    def limits():
        return {
            int(pools(plane)[name]["spec"]["limits"]["cpu"]) for name in (BUSY, EMPTY) if name in pools(plane)
        }

    release.upgrade({"webhook": {"replicas": 0}})
    wait_until(
        lambda: not plane.request("POST", f"{NODEPOOLS}?dryRun=All", pool("new")).ok, "the webhook to go"
    )
    assert veneer(plane, "pause").returncode == 0
    assert max(limits()) <= 4
    assert veneer(plane, "resume").returncode == 0
    wait_until(lambda: max(limits()) > 4, "the pools to open")
    lumina.show(Scrape())
    wait_until(lambda: limits() == {0}, "the pools to close", 60)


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
