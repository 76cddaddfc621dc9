"""Clusters that draw on one commitment, each with a planner of its own."""

import pytest

from dev.bench.sharing import FORTY, TEN_RIS
from dev.bench.sharing.world import Setup, World
from veneer.savings.commitments.usage import COMPUTE, Scope

THREE = Setup(3, Scope(COMPUTE), nodes=65, source="aws")


def after(minutes, setup):
    world = World(setup)
    world.run(minutes)
    return world


@pytest.mark.parametrize("share", [100, 33])
def test_three_clusters_fill_a_plan_and_hand_half_of_it_back(share):
    world = after(12, THREE._replace(headroom_share=share))
    assert 0.98 <= world.demand[-1] <= max(world.demand) < 1.04
    world.outside = THREE.nodes // 2
    world.run(10)
    assert world.minutes_until(0, 1.02, since=12) <= 5
    assert min(world.since(12)) > 0.9, "each cluster gave up the whole overdraft"
    assert world.demand[-1] >= 0.98


def test_forty_clusters_fill_a_plan_without_overshooting():
    world = after(20, FORTY)
    assert 0.97 <= world.demand[-1] <= max(world.demand) < 1.03


def test_clusters_that_cannot_see_each_other_overshoot():
    """This is what the tags are for, and why users of Lumina need headroomShare."""
    assert max(after(6, THREE._replace(tags=False, seed=2)).demand) > 1.05
    assert max(after(6, THREE._replace(seed=2)).demand) <= 1


@pytest.mark.parametrize(("share", "tags"), [(100, True), (8, True), (8, False)])
def test_ten_small_ris_all_get_used(share, tags):
    assert after(20, TEN_RIS._replace(headroom_share=share, tags=tags)).demand[-1] == 1


def test_a_cluster_on_its_own_is_offered_all_the_room_at_once():
    (cluster,) = after(1, THREE._replace(clusters=1)).clusters
    assert cluster.limit >= 4 * (THREE.nodes - 4)
