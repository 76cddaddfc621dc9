"""Room that nothing uses is closed now and then, as it keeps the parent's nodes from shrinking."""

from tests.world import M5, World, dollars, parent

COVER = "web--2-m5"


def beside_a_large_node(**spec):
    world = World([parent(**spec)], [(M5, dollars(M5, 16))])
    [world.node] = world.launch("web", "m5.16xlarge", capacity="spot")
    world.step()
    world.launch(COVER)
    world.report_status()
    return world


def limits(world, minutes):
    """The cover pool's limit at every quarter of a minute."""
    return [world.step(15) or world.limits()[COVER] for _ in range(4 * minutes)]


def test_it_closes_soon_after_the_pods_change_and_from_then_on_within_every_ten_minutes():
    closed = [number / 4 for number, limit in enumerate(limits(beside_a_large_node(), 14)) if limit == 8]
    assert closed == [2, 2.25, 2.5, 2.75, 3, 11.25, 11.5, 11.75, 12, 12.25]


def test_it_stays_closed_while_the_parent_shrinks_but_not_for_ever():
    world = beside_a_large_node()
    assert limits(world, 3)[-1] == 8
    world.condition(world.node, "DisruptionReason", "Underutilized")
    assert limits(world, 10) == [8] * 36 + [16] * 4


def test_a_restart_does_not_cut_a_rest_short():
    world = beside_a_large_node()
    limits(world, 2)
    world.step(15)
    world.restart()
    assert limits(world, 2) == [8] * 4 + [16] * 4


def test_a_launch_shows_that_the_room_is_in_use():
    world = beside_a_large_node()
    assert set(limits(world, 2)) == {16}
    world.launch(COVER, "m5.large")
    assert set(limits(world, 2)) == {16}


def test_a_parent_that_never_shrinks_needs_no_rest():
    world = beside_a_large_node(disruption={"consolidationPolicy": "WhenEmpty", "consolidateAfter": "0s"})
    assert set(limits(world, 11)) == {16}


def test_the_grant_names_the_setting_that_would_fill_the_room():
    world = beside_a_large_node()
    world.step()
    assert "nodes of web that have over 16 vCPUs. Set cover.move" in world.grant(M5).reason
