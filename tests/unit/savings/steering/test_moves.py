"""Which NodeClaim is marked as drifted, when, and when the mark is taken back."""

from unittest import mock

import pytest

from tests.world import COMPUTE, HASHED, M5, World, dollars, parent
from veneer.savings.steering.moves.ranking import Purpose
from veneer.times import HOUR, MINUTE

COVER = "web--2-m5"
DO_NOT_DISRUPT = {"karpenter.sh/do-not-disrupt": "true"}


def cluster(cpu=64, pool=None, **cover):
    """An m5 plan for `cpu` vCPUs, and a cover pool that is old enough to launch."""
    world = World([pool or parent()], [(M5, dollars(M5, cpu))], cover={"enabled": True, "move": True} | cover)
    world.step()
    world.now += 30
    return world


def spot(world, size="16xlarge", pods=15, cpu="4"):
    [node] = world.launch("web", f"m5.{size}", capacity="spot", pods=pods, cpu=cpu)
    return node


def marked_next(world, after=10):
    world.step(after)
    return world.marked()


def replace(world, node, pool=COVER, size="4xlarge", count=1, **options):
    """As Karpenter does with a drifted node."""
    world.condition(node, "Drifted", "NodePoolDrifted")
    world.condition(node, "DisruptionReason", "Drifted")
    new = world.launch(pool, f"m5.{size}", count, **options)
    world.step()
    world.remove(node)
    world.report_status()
    return new


def notes(world, node):
    return world.api.objects["nodeclaims"][node]["metadata"]["annotations"]


def block_with_a_pdb(world):
    metadata = {"name": "all", "namespace": "shop"}
    pdb = {"metadata": metadata, "spec": {"selector": {}, "maxUnavailable": 0}}
    world.api.put("poddisruptionbudgets", pdb | {"status": {"disruptionsAllowed": 0}})


def disruption(**given):
    return lambda world, _: world.edit("web", spec={"disruption": given})


OBJECTIONS = {
    "WhenEmpty": disruption(consolidationPolicy="WhenEmpty"),
    "Never": disruption(consolidateAfter="Never"),
    "a closed budget": disruption(budgets=[{"nodes": "0"}]),
    "a budget against consolidation": disruption(budgets=[{"nodes": "0", "reasons": ["Underutilized"]}]),
    "a budget against drift": disruption(budgets=[{"nodes": "0", "reasons": ["Drifted"]}]),
    "consolidateAfter": lambda world, node: world.condition(node, "Consolidatable", holds=False),
    "do-not-disrupt on a pod": lambda world, node: world.run_pod(node, annotations=DO_NOT_DISRUPT),
    "do-not-disrupt on the node": lambda world, node: world.api.edit(
        "nodes", node, {"metadata": {"annotations": DO_NOT_DISRUPT}}
    ),
    "a PDB": lambda world, _: block_with_a_pdb(world),
    "pods that can't be listed": lambda world, _: world.api.forbidden.add("pods"),
    "a pause": lambda world, _: world.pause(),
    "no room": lambda world, _: world.launch(COVER, "m5.4xlarge", 4),
    "the plan's end": lambda world, _: world.purchases.clear(),
    "cover.move is switched off": lambda world, _: world.restart(cover={"enabled": True}),
}


def test_a_large_node_is_marked_with_its_true_hash_kept_and_no_overlay():
    world = cluster()
    node = spot(world)
    assert marked_next(world) == [node]
    assert (
        notes(world, node)["veneer.io/true-hash"]
        == "1234"
        != notes(world, node)["karpenter.sh/nodepool-hash"]
    )
    assert (world.limits(), world.overlays) == ({COVER: 64}, {})
    assert world.metric("veneer_moves_total", nodepool="web", purpose="fill") == 1


def test_it_needs_no_overlay_crd():
    world = World([parent()], [(M5, dollars(M5, 64))], cover={"enabled": True, "move": True})
    world.api.missing.add("nodeoverlays")
    node = spot(world)
    world.step()
    assert (marked_next(world, 30), world.reconciler.errors) == ([node], [])


@pytest.mark.parametrize("objection", OBJECTIONS.values(), ids=OBJECTIONS)
def test_a_node_that_may_not_move_is_not_marked(objection):
    world = cluster()
    objection(world, spot(world))
    assert marked_next(world) == []


@pytest.mark.parametrize("objection", OBJECTIONS.values(), ids=OBJECTIONS)
def test_a_mark_is_taken_back_once_the_node_may_not_move(objection):
    world = cluster()
    node = spot(world)
    assert marked_next(world) == [node]
    objection(world, node)
    assert (marked_next(world), notes(world, node)) == ([], HASHED)


def test_a_node_that_is_leaving_uses_up_the_budget():
    world = cluster(pool=parent(disruption={"budgets": [{"nodes": "1"}]}))
    node, leaving = spot(world), spot(world, "large", 1, "1")
    world.condition(leaving, "DisruptionReason", "Underutilized")
    assert marked_next(world) == []
    assert "budget of web for Underutilized" in world.grant(M5).reason
    world.remove(leaving)
    assert marked_next(world) == [node]


@pytest.mark.parametrize("changed", ["karpenter.sh/nodepool-hash", "karpenter.sh/nodepool-hash-version"])
def test_a_node_whose_hash_is_not_its_pools_is_left_to_karpenter(changed):
    world = cluster()
    world.api.edit("nodeclaims", spot(world), {"metadata": {"annotations": {changed: "other"}}})
    assert marked_next(world) == []


@pytest.mark.parametrize(
    "selector",
    [
        {"karpenter.sh/capacity-type": "spot"},
        {"karpenter.sh/nodepool": "web"},
        {"kubernetes.io/arch": "arm64"},
    ],
)
def test_a_pod_that_cannot_run_in_the_cover_pool_keeps_its_node(selector):
    world = cluster()
    world.run_pod(spot(world), nodeSelector=selector)
    assert marked_next(world) == []


@pytest.mark.parametrize(
    ("room", "policy", "moves"),
    [
        (14, "WhenEmptyOrUnderutilized", 0),
        (16, "WhenEmptyOrUnderutilized", 1),
        (28, "Balanced", 0),
        (30, "Balanced", 1),
    ],
)
def test_enough_of_a_nodes_load_must_fit(room, policy, moves):
    world = cluster(room, parent(disruption={"consolidationPolicy": policy}))
    spot(world)
    assert len(marked_next(world)) == moves


@pytest.mark.parametrize(("room", "moves"), [(6, 0), (8, 1)])
def test_less_will_do_once_its_pods_have_been_still_for_two_minutes(room, moves):
    world = cluster(room)
    spot(world)
    assert (marked_next(world, 119), len(marked_next(world, 1))) == ([], moves)


@pytest.mark.parametrize(("largest", "moves"), [("7", 1), ("9", 0)])
def test_a_node_stays_if_its_largest_pod_would_lead_the_others_back_to_the_parent(largest, moves):
    world = cluster(8)
    world.run_pod(spot(world, "4xlarge", pods=6, cpu="1"), cpu=largest)
    assert len(marked_next(world)) == moves


def test_a_saving_too_small_for_its_evictions_is_passed_up():
    world = cluster()
    spot(world, "large", pods=60, cpu="10m")
    assert marked_next(world) == []


def test_a_node_that_a_commitment_pays_for_stays():
    world = cluster(128)
    world.launch("web", "m5.16xlarge", pods=15, cpu="4")
    assert marked_next(world) == []


def test_the_fullest_node_that_fits_goes_first_and_one_at_a_time():
    world = cluster()
    small, large, _ = spot(world, "4xlarge", 3), spot(world, "12xlarge", 11), spot(world, "24xlarge", 23)
    assert marked_next(world) == marked_next(world) == [large]
    replace(world, large, count=3)
    assert marked_next(world) == [small]


def test_a_large_node_is_split_first_when_the_small_ones_would_leave_a_sliver():
    world = cluster(46)
    _, _, large = spot(world, "4xlarge", 4), spot(world, "4xlarge", 4), spot(world)
    assert marked_next(world) == [large]


def test_a_moves_room_stays_its_own_until_karpenter_has_launched():
    world = cluster()
    world.api.put("nodepools", parent("api"))
    world.launch("api", "m5.16xlarge", capacity="spot")
    node = spot(world)
    assert (marked_next(world), world.limits()[COVER]) == ([node], 64)
    world.condition(node, "DisruptionReason", "Drifted")
    world.step()
    assert world.limits() == {COVER: 64, "api--2-m5": 0}


def test_an_on_demand_node_goes_before_a_spot_one():
    world = cluster(pool=parent("web", "capacity In spot on-demand", "family In m5 m6a"))
    spot(world)
    assert world.launch("web", "m6a.4xlarge", pods=3, cpu="4") == marked_next(world)


@pytest.mark.parametrize("behind", [{"status": "Unknown"}, {"observedGeneration": 1}])
def test_the_mark_waits_until_karpenter_has_taken_up_the_cover_pools_last_change(behind):
    world = cluster()
    node, ready = spot(world), {"type": "Ready", "status": "True", "observedGeneration": 2}
    world.edit(COVER, metadata={"generation": 2}, status={"conditions": [ready | behind]})
    assert marked_next(world) == []
    world.edit(COVER, status={"conditions": [ready]})
    assert marked_next(world) == [node]


def test_moves_stop_at_the_hourly_number():
    world = cluster(movesPerHour=1)
    first, second = spot(world, "8xlarge", 7), spot(world, "4xlarge", 3)
    world.step()
    replace(world, first, count=2)
    assert marked_next(world) == []
    assert "cover.movesPerHour" in world.grant(M5).reason
    assert marked_next(world, HOUR) == [second]


def test_a_mark_that_karpenter_ignores_goes_after_ten_minutes_even_across_a_restart():
    world = cluster()
    node, _ = spot(world), spot(world, "4xlarge", 3)
    world.step()
    world.restart()
    assert marked_next(world, 10 * MINUTE - 1) == [node]
    assert (marked_next(world, 1), notes(world, node)) == ([], HASHED)
    assert marked_next(world) == []
    assert "ignored the last mark" in world.problems()["MarkIgnored"]


def test_pods_that_went_back_to_the_parent_are_not_moved_again():
    world = cluster()
    node = spot(world)
    world.step()
    [again] = replace(world, node, "web", "16xlarge", capacity="spot", pods=15, cpu="4")
    assert marked_next(world) == marked_next(world, HOUR - MINUTE) == []
    assert marked_next(world, 2 * MINUTE) == [again]


def test_only_the_excess_is_shed_and_its_pods_do_not_come_straight_back():
    world = World([parent()], [(COMPUTE, dollars(COMPUTE, 40))], cover={"enabled": True, "move": True})
    world.step()
    name = "web--1-compute"
    world.launch(name, "m5.4xlarge", 2, pods=3, cpu="4")
    [small] = world.launch(name, "m5.2xlarge", pods=1, cpu="4")
    world.elsewhere = dollars(COMPUTE, 8)
    assert marked_next(world, MINUTE) == [small]
    assert (world.limits(), world.policy(name)) == ({name: 0}, "WhenEmpty")
    replace(world, small, "web", "2xlarge", capacity="spot", pods=1, cpu="4")
    assert (marked_next(world), world.limits()) == ([], {name: 32})
    world.elsewhere = 0
    assert (marked_next(world), world.limits()) == ([], {name: 40})


def test_a_mostly_empty_cover_node_is_repacked_only_when_its_room_is_wanted():
    world = cluster(16)
    [wasteful] = world.launch(COVER, "m5.4xlarge", pods=1, cpu="2")
    assert marked_next(world, 6 * MINUTE) == []
    spot(world, "2xlarge", 1, "7")
    assert marked_next(world) == [wasteful]
    assert world.metric("veneer_moves_total", nodepool=COVER, purpose=Purpose.REPACK) == 1


def test_a_move_and_its_cancelling_are_events_that_say_why():
    world = cluster(30)
    world.reconciler.events.change = change = mock.Mock()
    node = spot(world)
    world.step()
    world.pause()
    world.step()
    told = {
        reason: text for subject, reason, text in (c.args for c in change.mock_calls) if subject.name == node
    }
    assert told.keys() == {"NodeMoving", "MoveCancelled"}
    assert f"50% of its load fits in {COVER}" in told["NodeMoving"]
    assert "paused" in told["MoveCancelled"]


@pytest.mark.parametrize("already_marked", [False, True])
def test_no_write_reaches_another_nodeclaim_of_the_same_name(already_marked):
    world = cluster()
    node = spot(world)
    if already_marked:
        world.step()
        world.pause()
    before, call = dict(notes(world, node)), world.api.call

    def replaced_meanwhile(*arguments, **options):
        world.api.edit("nodeclaims", node, {"metadata": {"uid": "another"}})
        return call(*arguments, **options)

    world.api.call = replaced_meanwhile
    world.step()
    assert notes(world, node) == before


def test_a_move_into_free_space_on_running_nodes_does_not_hold_up_the_next():
    world = cluster()
    first, second = spot(world, "8xlarge", 7), spot(world, "4xlarge", 3)
    world.step()
    replace(world, first, count=0)
    assert marked_next(world) == [second]


def test_a_standby_marks_nothing():
    world = cluster()
    spot(world)
    world.leading = False
    assert marked_next(world) == []
