"""The loop between a discount and consolidation, and how it ends."""

import pytest

from tests.builders import pool
from tests.fleet import Fleet, dollars_for
from tests.planning import M5, requirements
from veneer.savings.steering.records import SETTLED

RECORD = f"settled-{M5}"
ON_DEMAND = ("capacity In on-demand", "family In m5 m6a")


def move_to_m6a(fleet, name="main", reason="Underutilized"):
    """What Karpenter does once the discount has gone."""
    fleet.doom(next(node for node in fleet.nodes(name) if node.instance_type.startswith("m5.")), reason)
    fleet.now += 2
    fleet.launch(name, "m6a.2xlarge")


def full(covered=48, pools=(), **more):
    """96 vCPUs of m5, launched under the discount, which has then gone."""
    main = more.pop("main", pool("main", *ON_DEMAND))
    fleet = Fleet(
        [main, *pools], **({"plans": {"m5": dollars_for(covered)}} if "ris" not in more else {}), **more
    )
    assert fleet.step()
    fleet.launch("main", count=12)
    assert not fleet.step(), "the first withdrawal is as it was released"
    fleet.now += 60
    return fleet


@pytest.mark.parametrize("preset", ["cautious", "fill"])
def test_a_plan_for_half_the_pool_settles_on_at_the_first_move(preset):
    fleet = full(overlays={"preset": preset})
    move_to_m6a(fleet)
    assert set(fleet.step()) == {M5}
    assert "settled on, to end a consolidation loop: it covers 48 of 96 vCPUs" in fleet.reason


def test_ris_settle_too():
    fleet = full(ris={"m5.2xlarge": 6})
    move_to_m6a(fleet)
    assert set(fleet.step()) == {"cost-aware-ri-m5.2xlarge-us-west-2"}
    assert fleet.plan.decisions[0].code == "settled_on"


def test_a_plan_for_a_twelfth_settles_off_and_stays_off_when_it_has_room():
    fleet = full(covered=8)
    for _ in range(12):
        move_to_m6a(fleet)
        assert set(fleet.step()) == {RECORD}
    assert fleet.plan.adjusted.balance(fleet.plan.decisions[0].target).utilization == 0
    assert "settled off" in fleet.reason
    assert requirements(fleet.overlays[RECORD]) == ["veneer.io/record In [true]"]


@pytest.mark.parametrize(("covered", "kept"), [(48, M5), (8, RECORD)])
def test_the_choice_survives_a_restart_and_small_changes_without_a_write(covered, kept):
    fleet = full(covered)
    move_to_m6a(fleet)
    fleet.step()
    fleet.step()
    fleet.writes.clear()
    fleet.restart()
    fleet.launch("main")
    assert set(fleet.step(after=86400)) == {kept}
    assert fleet.writes == []


def test_a_load_that_really_grows_is_weighed_again():
    fleet = full()
    move_to_m6a(fleet)
    fleet.step()
    fleet.launch("main", count=100)
    assert set(fleet.step()) == {RECORD}


def test_a_larger_commitment_is_weighed_again():
    fleet = full(covered=8)
    move_to_m6a(fleet)
    fleet.step()
    fleet.plans["m5"] = dollars_for(60)
    assert set(fleet.step()) == {M5}


@pytest.mark.parametrize("covered", [48, 8])
def test_a_commitment_that_ends_takes_its_state_with_it(covered):
    fleet = full(covered)
    move_to_m6a(fleet)
    assert fleet.step()
    fleet.plans.clear()
    assert not fleet.step()


def test_a_settled_discount_still_runs_out_in_doubt():
    fleet = full(overlays={"staleGrace": "5m"})
    move_to_m6a(fleet)
    fleet.step()
    fleet.stale = True
    assert M5 in fleet.step()
    assert not fleet.step(after=301)


@pytest.mark.parametrize("reason", ["Drifted", "Empty"])
def test_other_disruptions_are_no_loop(reason):
    fleet = full()
    move_to_m6a(fleet, reason=reason)
    assert not fleet.step()


@pytest.mark.parametrize(
    "spec",
    [
        {"disruption": {"consolidationPolicy": "WhenEmpty"}},
        {"disruption": {"consolidateAfter": "Never"}},
        {"replicas": 12},
    ],
    ids=["WhenEmpty", "Never", "static"],
)
def test_a_pool_that_cannot_consolidate_never_loops(spec):
    fleet = full(main=pool("main", *ON_DEMAND, **spec))
    move_to_m6a(fleet)
    assert not fleet.step()


def test_a_pool_with_spot_gets_no_discount_from_anothers_loop():
    fleet = full(pools=[pool("mixed", "capacity In spot on-demand"), pool("twin", *ON_DEMAND)])
    move_to_m6a(fleet)
    assert "karpenter.sh/nodepool In [main, twin]" in requirements(fleet.step()[M5])


def test_a_launch_in_another_pool_is_no_replacement():
    fleet = full(pools=[pool("other", *ON_DEMAND)])
    fleet.doom(fleet.nodes("main")[0])
    fleet.now += 2
    fleet.launch("other", "m6a.2xlarge")
    fleet.step()
    assert [decision.settled for decision in fleet.plan.decisions] == [None]


def test_a_damaged_state_counts_as_none():
    fleet = full()
    move_to_m6a(fleet)
    stored = fleet.step()[M5]
    fleet.overlays[M5] = stored._replace(annotations={**stored.annotations, SETTLED: "{oops"})
    fleet.restart()
    assert not fleet.step()
