"""Programs of a user's own, written against the first release. They build the planner's inputs by hand.

The recorder runs them on that release, and the tests on the checkout, both from within its examples. So they
import and call everything as that release had it, and must never be brought up to date.
"""

import copy
import pickle
from pathlib import Path

import yaml
from veneer.savings.damping import Loop
from veneer.savings.decisions import Decision, Shape
from veneer.savings.ledger import LAUNCH, TERMINATION, Activity, Change, Ledger
from veneer.savings.usage import COMPUTE, REGIONAL, Balance, Group, Usage, family_plan

from veneer.files.catalog import load_catalog
from veneer.files.scrape import read_scrape, usage_in
from veneer.files.settings import load_config
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.savings.commitments import Memory
from veneer.savings.planner import Observed, plan

NOW = 1_800_000_000
A, B = "us-west-2a", "us-west-2b"
FRESH = dict.fromkeys(("savings_plans", "reserved_instances", "ec2_instances"), NOW - 60)
RUNNING = {Group("c5.large", A, "spot"): 1}
M5 = family_plan("m5")


def planned(usage, activity=None, memory=None):
    pools = [parse_nodepool(yaml.safe_load(Path("on-demand.yaml").read_text()))]
    observed = Observed(NOW, pools, {}, usage, activity or Activity())
    return plan(load_config("config.yaml"), load_catalog(), observed, memory or Memory())


def verdicts(*inputs):
    return {str(each.target): [each.exists, *each.shape.zones] for each in planned(*inputs).decisions}


def reservations(remaining, zones, **more):
    reserved = {"m5": Balance(4, remaining)}
    return Usage(refreshed=FRESH, reserved=reserved, reserved_zones=zones, instances=RUNNING, **more)


def launches(count, direction=LAUNCH, age=10):
    return Activity(changes=(Change(NOW - age, direction, "m5.xlarge", A),) * count, nodes={(A, "m5"): count})


def reserved_instances_by_keyword():
    regional, zonal = {"m5.xlarge": frozenset([REGIONAL])}, {"m5.xlarge": frozenset([A, B])}
    return {
        "spare": verdicts(reservations(2, regional)),
        "all in use": verdicts(reservations(0, regional)),
        "in two zones": verdicts(reservations(2, zonal)),
        "full in one zone": verdicts(reservations(2, zonal, unreserved={"m5.xlarge": {A: 1}})),
        "of two sizes": verdicts(reservations(2, regional | {"m5.large": frozenset([B])})),
        "uncounted": verdicts(Usage(FRESH, reserved={"m5": None}, reserved_zones=regional)),
    }


def usage_by_position():
    zones = {"r5.large": frozenset([A])}
    fields = FRESH, {M5: Balance(10, 5)}, {"r5": Balance(2, 1)}, zones, RUNNING, {}, {}, {}, frozenset()
    return [verdicts(Usage(*fields)), verdicts(Usage(*fields, "Prometheus is down"))]


def launches_use_a_plan_up_and_terminations_free_it():
    def remaining(before, activity):
        usage = Usage(FRESH, {M5: Balance(10, before)}, instances=RUNNING, plan_rates={"m5.xlarge": 0.125})
        result = planned(usage, activity)
        return [float(result.adjusted.balance(M5).remaining), result.decisions[0].exists]

    return {
        "a few": remaining(5, launches(4)),
        "enough": remaining(5, launches(40)),
        "already counted": remaining(5, launches(40, age=600)),
        "terminated": remaining(0, launches(32, TERMINATION)),
    }


def launches_take_reserved_instances():
    usage = reservations(2, {"m5.xlarge": frozenset([REGIONAL])})
    results = [planned(usage, launches(count)) for count in (1, 2)]
    return [[float(each.adjusted.reserved["m5"].remaining), each.decisions[0].exists] for each in results]


def what_was_put_in_can_be_read_replaced_and_copied():
    usage = reservations(2, {"m5.xlarge": frozenset([A, B])}, unreserved={"m5.xlarge": {A: 1}})
    copies = usage, copy.deepcopy(usage), pickle.loads(pickle.dumps(usage)), usage._replace(plan_rates={})
    activity = launches(1)
    return {
        "read": [[each == usage, each.reserved["m5"].remaining, each.unreserved] for each in copies],
        "alone": Usage(reserved={"m5": Balance(4, 1)}).reserved["m5"].utilization,
        "replaced": verdicts(usage._replace(reserved={"m5": Balance(4, 0)})),
        "freed": verdicts(usage._replace(unreserved={})),
        "changes": [list(change) for change in activity.changes],
        "nodes": activity.nodes[A, "m5"],
        "since": [len(each.since(NOW - 60)) for each in (activity, activity._replace(changes=()))],
    }


def a_scrape_is_read_and_amended():
    usage = usage_in(read_scrape("explain/lumina.prom"), load_config("config.yaml"), NOW)
    amended = usage._replace(
        plans={}, reserved={"m5": Balance(1, 1)}, reserved_zones={"m5.large": frozenset([A])}
    )
    return [isinstance(usage, Usage), usage.unreserved, usage.owns(COMPUTE), verdicts(amended)]


def a_ledger_is_told_of_each_claim():
    ledger = Ledger()
    for uid, capacity_type in (("a", "on-demand"), ("b", "on-demand"), ("c", "spot")):
        ledger.record(NodeClaim(uid, "m5.xlarge", capacity_type, A, launched=NOW - 100))
    ledger.remove("b", NOW - 5)
    activity = ledger.activity(NOW)
    return {
        "changes": sorted(list(change) for change in activity.changes),
        "nodes": sorted([*place, count] for place, count in activity.nodes.items()),
        "since": [list(change) for change in activity.since(NOW - 60)],
    }


def a_memory_and_a_decision_are_built():
    memory = Memory(frozenset([M5]), None, {"m5": Loop(NOW - 100, rounds=2, left_out=A)})
    result = planned(Usage(FRESH, {M5: Balance(10, 5)}, instances=RUNNING), None, memory)
    [decision], own = result.decisions, Decision(M5, True, "mine", "mine", Shape((), False, None, B))
    return {
        "planned": [decision.exists, decision.shape.left_out, isinstance(decision.shape, Shape)],
        "own": [own.shape.left_out, own.shape._replace(left_out=A).left_out],
    }


PROGRAMS = (
    reserved_instances_by_keyword,
    usage_by_position,
    launches_use_a_plan_up_and_terminations_free_it,
    launches_take_reserved_instances,
    what_was_put_in_can_be_read_replaced_and_copied,
    a_scrape_is_read_and_amended,
    a_ledger_is_told_of_each_claim,
    a_memory_and_a_decision_are_built,
)
