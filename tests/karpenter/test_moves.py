"""Each safety rule of `cover.move`, beside the real Karpenter with no NodeOverlay CRD.

Drift is bolder than consolidation, so every pool here but `free` would lose its node if Veneer marked it.
"""

import signal
import time

from dev.cluster.control_plane import NODECLAIMS
from dev.cluster.processes import wait_until
from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.manifests import CAPACITY_TYPE, FAMILY, App, node_pool, one_of
from dev.karpenter_bench.market import ON_DEMAND, SPOT
from dev.karpenter_bench.script import STEERING

TRUE_HASH = "veneer.io/true-hash"
SOON = {"consolidateAfter": "5s"}
MOVE = STEERING["move"] | {"reconcileInterval": "5s"}
# A pool's name, what it differs in, and what its pods differ in.
GUARDED = {
    "closed-budget": ({"disruption": SOON | {"budgets": [{"nodes": "0", "reasons": ["Underutilized"]}]}}, {}),
    "when-empty": ({"disruption": SOON | {"consolidationPolicy": "WhenEmpty"}}, {}),
    "pdb": ({"grace": "10s"}, {"pdb": 0}),
    "do-not-disrupt": ({"grace": "10s"}, {"do_not_disrupt": True}),
}


def add_team(cluster, name, pool=None, app=None, pods=8):
    """A pool that asks for cover, and pods of 3 CPUs that only it and its cover pool can run."""
    options = {"vcpus": (2, 32), "disruption": SOON} | (pool or {})
    cluster.add_pool(
        node_pool(name, [one_of(CAPACITY_TYPE, SPOT, ON_DEMAND)], {"veneer.io/cover-cpu": "64"}, **options)
    )
    cluster.deploy(App(name, pods, 3, 6, team=name, **app or {}))


def pools_with(cluster, event):
    pool_of = {each["id"]: each["pool"] for each in cluster.record.events("launch")}
    return {pool_of[each["id"]] for each in cluster.record.events(event)}


def marked(cluster):
    claims = cluster.plane.items(NODECLAIMS)
    return [each["metadata"] for each in claims if TRUE_HASH in each["metadata"]["annotations"]]


def moved_into(cluster, cover):
    return cover in pools_with(cluster, "placed") and not marked(cluster)


def test_only_a_node_that_its_pool_would_consolidate_is_moved(new_cluster):
    cluster = new_cluster(Commitment(20), overlay_crd=False)
    for name, (pool, app) in GUARDED.items():
        add_team(cluster, name, pool, app)
    add_team(cluster, "free", {"grace": "10s"})
    cluster.wait_for_pods()
    cluster.start_veneer(MOVE)

    wait_until(lambda: moved_into(cluster, "free--1-compute"), "the one move", 300, every=1)
    time.sleep(60)  # several times what Veneer takes to choose the next node
    assert pools_with(cluster, "marked") == pools_with(cluster, "evicted") == {"free"}
    report = cluster.veneer(MOVE, "status").stdout
    assert "budget of closed-budget for Underutilized" in report
    assert "when-empty lets no node with pods be consolidated" in report


def test_a_pause_takes_a_mark_back_and_a_killed_reconciler_leaves_none_behind(new_cluster):
    cluster = new_cluster(Commitment(20), overlay_crd=False)
    add_team(cluster, "web")
    cluster.wait_for_pods()
    wait_until(
        lambda: "Consolidatable" in str(cluster.plane.items(NODECLAIMS)), "the node to settle", 120, every=1
    )
    before = {
        each["metadata"]["name"]: each["metadata"]["annotations"] for each in cluster.plane.items(NODECLAIMS)
    }

    def kill_the_reconciler_at_its_mark():
        reconciler = cluster.start_veneer(MOVE)
        [claim] = wait_until(lambda: marked(cluster), "a mark", 180, every=0.2)
        reconciler.signal(signal.SIGKILL)
        return claim["name"]

    def command(name):
        result = cluster.command(name)
        assert result.returncode == 0, result.stderr

    cluster.karpenter.signal(signal.SIGSTOP)  # so that it can't act on the mark before the pause does
    name = kill_the_reconciler_at_its_mark()
    command("pause")
    assert (
        cluster.plane.request("GET", f"{NODECLAIMS}/{name}").json()["metadata"]["annotations"] == before[name]
    )
    cluster.karpenter.signal(signal.SIGCONT)
    successor = cluster.start_veneer(MOVE)
    time.sleep(45)
    assert (marked(cluster), cluster.record.events("evicted")) == ([], [])

    successor.stop()
    command("resume")
    kill_the_reconciler_at_its_mark()
    assert not cluster.record.events("evicted")
    wait_until(
        lambda: moved_into(cluster, "web--1-compute"), "Karpenter to finish the move alone", 300, every=1
    )
    cluster.wait_for_pods()
    assert len(cluster.record.events("evicted")) <= 8


def test_without_move_open_room_lets_a_large_node_shrink_within_ten_minutes(new_cluster):
    cluster = new_cluster(Commitment(0.14, "m5"))  # four vCPUs, which one of the pods would fit in
    requirements = [one_of(CAPACITY_TYPE, ON_DEMAND), one_of(FAMILY, "c6a", "m5")]
    cluster.add_pool(node_pool("web", requirements, {"veneer.io/cover-cpu": "64"}, (2, 32), SOON))
    app = App("web", 9, 3, 6)
    cluster.deploy(app)
    cluster.wait_for_pods()
    cluster.start_veneer(STEERING["cover"])
    wait_until(
        lambda: any(each["limit"] for each in cluster.record.events("pool")), "open room", 120, every=1
    )
    cluster.deploy(app, load=4 / 9)
    wait_until(lambda: "web" in pools_with(cluster, "evicted"), "the node to shrink", 600, every=1)
