"""Overlays for preferences, alone and under the Compute overlay."""

import pytest

from dev.cluster.lumina import Scrape
from tests.builders import pool
from tests.planning import COMPUTE, Simulated, requirements

ARM = {1: "arch=arm64 adjust=-30%"}
ROOM, FULL = Scrape().compute(400, 120), Scrape().compute(400, 0)


def cluster_of(*pools, compute=None, **overlays):
    return Simulated(
        pools,
        overlays={"computeSavingsPlan": {"minBelowThresholdDuration": "0", **(compute or {})}, **overlays},
    )


def test_a_preference_becomes_an_overlay_without_prometheus():
    made = cluster_of(pool("web", preferences=ARM)).reconcile(None)["pref-web-1"]
    assert (made.weight, made.price_adjustment, made.owner.name) == (1, "-30%", "web")
    assert requirements(made) == ["karpenter.sh/nodepool In [web]", "kubernetes.io/arch In [arm64]"]
    assert made.labels == {
        "app.kubernetes.io/managed-by": "veneer",
        "veneer.io/type": "preference",
        "veneer.io/source-nodepool": "web",
        "veneer.io/preference-number": "1",
    }


def test_a_bad_annotation_blocks_no_other():
    cluster = cluster_of(pool("web", preferences={**ARM, 2: "nonsense"}))
    assert list(cluster.reconcile(None)) == ["pref-web-1"]
    [problem] = cluster.plan.problems
    assert (problem.subject.name, problem.reason) == ("web", "InvalidPreference")


def test_overlays_go_with_the_switch_and_with_a_pool_that_is_being_deleted():
    cluster = cluster_of(pool("web", preferences=ARM))
    assert cluster.reconcile(None)
    cluster.restart(preferences={"enabled": False})
    assert not cluster.reconcile(None)
    cluster.restart()
    cluster.pools[0]["metadata"]["deletionTimestamp"] = "2027-01-01T00:00:00Z"
    assert not cluster.reconcile(None)


def test_composed_overlays_come_and_go_with_the_compute_overlay():
    cluster = cluster_of(pool("web", preferences=ARM))
    composed = cluster.reconcile(ROOM)["pref-web-1-compute-sp"]
    assert (composed.weight, composed.price_adjustment) == (11, "-65%")
    assert requirements(composed)[-1] == "karpenter.sh/capacity-type In [on-demand]"
    assert composed.labels == cluster.overlays["pref-web-1"].labels
    cluster.writes.clear()
    cluster.reconcile(FULL)
    assert cluster.writes == [("delete", COMPUTE), ("delete", "pref-web-1-compute-sp")]


def test_only_what_the_compute_overlay_hides_is_composed():
    cluster = cluster_of(
        pool("chosen", preferences={**ARM, 2: "capacity-type=spot adjust=-5%", 40: "arch=amd64 adjust=-5%"}),
        pool("spot", "capacity In spot", preferences=ARM),
        pool("excluded", preferences=ARM),
        pool("other", preferences=ARM),
        compute={"nodePoolSelector": {"names": ["chosen", "spot", "excluded"]}},
        excludeNodePools=["excluded"],
    )
    assert [name for name in cluster.reconcile(ROOM) if name.endswith("-sp")] == ["pref-chosen-1-compute-sp"]


@pytest.mark.parametrize(
    "weights", [{"ec2InstanceSavingsPlan": 15}, {"computeSavingsPlan": 5}, {"computeSavingsPlan": 9995}]
)
def test_weights_without_room_are_reported(weights):
    cluster = cluster_of(pool("web", preferences=ARM), weights=weights)
    assert set(cluster.reconcile(ROOM)) == {COMPUTE, "pref-web-1"}
    assert [problem.reason for problem in cluster.plan.problems] == ["NoRoomForPreferences"]


@pytest.mark.parametrize(("matcher", "reported"), [("arch=arm64", True), ("capacity-type=spot", False)])
def test_a_stored_reserved_number_keeps_its_overlay_and_is_reported_if_it_conflicts(matcher, reported):
    cluster = cluster_of(pool("web", preferences={10: f"{matcher} adjust=-5%"}))
    assert "pref-web-10" in cluster.reconcile(ROOM)
    assert [problem.reason for problem in cluster.plan.problems] == ["WeightConflict"] * reported
