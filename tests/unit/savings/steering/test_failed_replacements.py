"""While a replacement is sold out, Karpenter begins to disrupt a node and gives up, again and again."""

import pytest

from tests.world import M5, World, dollars, parent
from veneer.times import format_timestamp

COVER = "web--2-m5"


def after_a_failure(**cover):
    """The parent's on-demand node uses all of the plan. Karpenter has just begun its second attempt."""
    world = World([parent()], [(M5, dollars(M5, 32))], cover={"enabled": True} | cover)
    world.step()
    [node] = world.launch("web", "m5.8xlarge", pods=4)
    limits = []
    for doomed in (False, True, False, True):
        world.now += 30
        world.condition(node, "DisruptionReason", "Underutilized", holds=doomed)
        world.step(sample=not doomed)  # AWS goes on listing it
        limits.append(world.limits()[COVER])
    return world, node, limits


def test_its_room_is_handed_out_on_the_first_attempt_only():
    _, _, limits = after_a_failure()
    assert limits == [0, 32, 0, 0]


@pytest.mark.parametrize(
    "success",
    [
        lambda world, _: world.launch("web", "m5.2xlarge", capacity="spot"),
        lambda world, node: world.api.edit(
            "nodeclaims", node, {"metadata": {"deletionTimestamp": format_timestamp(world.now)}}
        ),
    ],
    ids=["a replacement is launched", "the node is deleted"],
)
def test_its_room_is_free_once_an_attempt_succeeds(success):
    world, node, _ = after_a_failure()
    success(world, node)
    world.step()
    assert world.limits() == {COVER: 32}


def test_each_attempt_still_uses_up_the_budget():
    world, node, _ = after_a_failure(move=True)
    world.edit("web", spec={"disruption": {"budgets": [{"nodes": "1"}]}})
    world.purchases.append(world.purchases[0])
    world.step()
    assert "budget of web for Underutilized" in world.grant(M5).reason
    world.condition(node, "DisruptionReason", holds=False)
    world.step()
    assert "budget" not in world.grant(M5).reason
