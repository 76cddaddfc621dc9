"""Every pair of commitment and pool has one grant: an amount and a means, or the reason for none."""

import pytest

from tests.world import COMPUTE, M5, MIXED, World, dollars, parent, ris
from veneer.savings.steering.grants import Means


def planned(pools, *purchases, **settings):
    world = World(pools, purchases, **settings)
    world.step()
    return world


def test_they_come_in_the_order_of_cover_and_then_by_name():
    world = planned([parent("web"), parent("api")], (COMPUTE, 5), (ris("m5.large"), 2), (M5, 5))
    pairs = [(scope, name) for scope in (ris("m5.large"), M5, COMPUTE) for name in ("api", "web")]
    assert [(each.scope, each.pool) for each in world.plan.grants] == pairs


def test_an_overlay_has_what_the_cover_pools_leave():
    world = planned([parent(cpu="64"), parent("plain", cpu=None)], (M5, dollars(M5, 640)))
    cover, overlay = world.grant(M5), world.grant(M5, "plain")
    assert (cover.means, cover.vcpus, cover.amount) == (Means.COVER, 64, pytest.approx(dollars(M5, 64)))
    assert (overlay.means, overlay.amount) == (Means.OVERLAY, pytest.approx(dollars(M5, 576)))


@pytest.mark.parametrize(
    ("pool", "overlays", "reason"),
    [
        (parent("api", cpu=None), {}, "which is left to cover pools"),
        (parent("api", "capacity In spot"), {}, "can't launch on-demand"),
        (parent("api", MIXED[0], "family In c5"), {}, "allow no type that the commitment covers"),
        (parent("api"), {"excludeNodePools": ["api"]}, "overlays.excludeNodePools"),
        (parent("api", cpu=None), {"disabled": True}, "overlays.disabled"),
        (parent("api"), {"ec2InstanceSavingsPlan": {"enabled": False}}, "switched off"),
    ],
)
def test_a_pool_that_gets_nothing_is_told_why(pool, overlays, reason):
    grant = planned([parent(), pool], (M5, dollars(M5, 64)), overlays=overlays).grant(M5, "api")
    assert (grant.means, grant.amount) == (None, 0)
    assert reason in grant.reason


def test_a_room_for_one_node_goes_to_one_pool_and_the_other_is_told():
    world = planned([parent(), parent("api")], (ris("m5.2xlarge"), 1))
    assert sorted(each.reason for each in world.plan.grants) == [
        "holds 0 vCPUs, and may launch 8 more",
        "the commitment's room has gone to other pools",
    ]


@pytest.mark.parametrize(("vcpus", "means"), [(6, None), (8, Means.OVERLAY)])
def test_a_share_that_buys_no_node_brings_no_overlay(vcpus, means):
    world = planned([parent(cpu=None)], (M5, dollars(M5, vcpus)), overlays={"headroomShare": 25})
    assert world.grant(M5).means is means
