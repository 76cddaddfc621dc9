"""`veneer why` where Veneer steers, and Karpenter's spot-to-spot gate is on."""

import pytest

from dev.cluster.control_plane import NODECLAIMS, NODEPOOLS
from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.cluster import BenchCluster
from dev.karpenter_bench.manifests import App
from dev.karpenter_bench.script import STEERING
from tests.karpenter.stage import Stage

COVER = {"veneer.io/cover-cpu": "64"}
SETTINGS = STEERING["move"] | {
    "cover": {"enabled": True, "move": True, "movesPerHour": 1},  # the next node is left to consolidation
    "replacements": {"remember": True},
    "reconcileInterval": "5s",
}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with BenchCluster(folder, Commitment(20), gates="SpotToSpotConsolidation=true") as cluster:
        stage = Stage(cluster)
        stage.pool("few", "spot")
        stage.pool("preferring", families=["r5", "c5"])
        stage.pool("drawn", "spot", "on-demand", annotations=COVER)
        stage.pool("moved", "spot", "on-demand", annotations=COVER)
        cluster.karpenter.wait_for_prices()
        cluster.deploy(App("moved", 4, 3, 6, team="moved"))
        stage.pod("preferring")
        stage.oversize({"few": [{}], "drawn": [{}]})
        stage.first = {pool: stage.name(pool) for pool in ("moved", "drawn", "preferring")}
        stage.lighten("few")
        cluster.kubelets.absent.add("moved--1-compute")
        stage.reconciler = cluster.start_veneer(SETTINGS)
        yield stage
        cluster.check(stage.reconciler)


def gone(stage, pool):
    """The answer about the pool's first node, and Veneer's part as the metric has it."""
    stage.event("NodeReplaced", pool, stage.first[pool])
    parts = [
        part
        for part in ("none", "move", "cover", "price")
        if stage.reconciler.metric("veneer_node_replacements_total", nodepool=pool, veneer=part)
    ]
    return stage.why(stage.first[pool]), parts


def test_a_move_while_it_waits_and_afterwards(stage):
    successor = stage.name("moved--1-compute")
    found = stage.why(stage.first["moved"])
    assert (found["state"], found["cause"], found["waitsFor"]) == ("drifted", "veneer-move", "replacement")

    stage.cluster.kubelets.absent.clear()
    stage.send("PATCH", f"{NODECLAIMS}/{successor}", {"metadata": {"annotations": {"bench/boot": "now"}}})
    found, parts = gone(stage, "moved")
    assert (found["state"], found["cause"], parts) == ("replaced", "veneer-move", ["move"])
    assert successor in found["message"]
    assert stage.why(successor)["cause"] == "paid-for"


def test_too_few_cheaper_spot_types(stage):
    said = stage.event("Unconsolidatable", "few", "requires 15")["message"]
    found = stage.why(stage.name("few"))
    assert found["cause"] == "spot-to-spot-types"
    assert found["message"].endswith(f"it has {said.split()[-1]}.")


def test_a_node_that_a_preference_draws_to_another_type(stage):
    preference = {"veneer.io/preference.1": "karpenter.k8s.aws/instance-family=r5 adjust=-60%"}
    stage.send("PATCH", f"{NODEPOOLS}/preferring", {"metadata": {"annotations": preference}})
    found, parts = gone(stage, "preferring")
    assert (found["cause"], "price" in parts) == ("underutilized", True)
    assert "favoured r5.large" in found["veneer"]


def test_a_node_that_consolidation_takes_into_a_cover_pool(stage):
    stage.lighten("drawn")
    found, parts = gone(stage, "drawn")
    assert (found["cause"], parts) == ("underutilized", ["cover"])
    assert "cover pool drawn--1-compute" in found["veneer"]


def test_the_record_outlives_the_reconciler_and_the_events(stage):
    stage.event("NodeReplaced", "moved", stage.first["moved"])
    stage.reconciler.stop()
    stage.reconciler = stage.cluster.start_veneer(SETTINGS)
    stage.send("DELETE", "/api/v1/namespaces/default/events")
    assert stage.why(stage.first["moved"])["cause"] == "veneer-move"
