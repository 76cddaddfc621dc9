"""Why a node has drifted or gone, and whether Veneer had a part in it."""

import time

import pytest

from tests.builders import catalog, node_class, overlay
from tests.launches import tainted
from tests.troubles import ago, cover, event, finding, general, machine, pods, said
from veneer.karpenter.labels import MANAGED_BY
from veneer.karpenter.nodeclaim import MARKED_AT, parse_nodeclaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import parse_overlay
from veneer.karpenter.template_hash import HASH, TRUE_HASH
from veneer.why.departures import KEY, read_departures
from veneer.why.lookout import Lookout

HOLD = {"karpenter.sh/do-not-disrupt": "true"}
MARK = {TRUE_HASH: "1", HASH: f"{MARKED_AT}2026-01-02T03:04:05Z"}
POOLS = [parse_nodepool(general()), parse_nodepool(cover(8))]


def drifted(reason, **more):
    return machine(conditions=[said("Drifted", reason=reason)], **more)


def test_a_new_ami_and_the_budget_that_it_waits_for():
    claim, node = drifted("AMIDrift")
    claim["status"]["imageID"] = "ami-old"
    newer = node_class() | {"status": {"amis": [{"id": "ami-new", "name": "al2023-v2"}]}}
    found = finding(general(budgets=[{"nodes": "0", "reasons": ["Drifted"]}]), newer, claim, node)
    assert (found["state"], found["cause"], found["waitsFor"]) == ("drifted", "ami", "budget")
    assert "It runs ami-old, and EC2NodeClass default now resolves al2023-v2" in found["message"]


def test_the_field_of_the_pool_is_named():
    changed = tainted(general(), {"key": "a", "effect": "NoSchedule"})
    changed["spec"]["template"]["metadata"] = {"labels": {"team": "b"}}
    message = finding(changed, *drifted("NodePoolDrifted"))["message"]
    assert "differs in spec.template.metadata.labels[team], spec.template.spec.taints." in message
    assert (
        "and the node has m6i"
        in finding(general("family In c6i"), *drifted("RequirementsDrifted"))["message"]
    )


def test_the_last_edit_of_the_class_is_named():
    edited = node_class()
    edit = {"manager": "kubectl-edit", "time": ago(60), "fieldsV1": {"f:spec": {"f:userData": {}}}}
    edited["metadata"]["managedFields"] = [edit]
    assert (
        "kubectl-edit set spec.userData" in finding(general(), edited, *drifted("NodeClassDrift"))["message"]
    )


@pytest.mark.parametrize(
    ("grace", "wait"), [({}, "do-not-disrupt"), ({"terminationGracePeriod": "1h"}, "its-turn")]
)
def test_a_grace_period_lets_drift_pass_over_protected_pods(grace, wait):
    assert finding(general(), *drifted("AMIDrift", **grace), *pods(annotations=HOLD))["waitsFor"] == wait


def test_a_move_is_owned_up_to_unless_the_pool_has_changed_as_well():
    pool, (claim, node) = general(), drifted("NodePoolDrifted")
    claim["metadata"]["annotations"], pool["metadata"]["annotations"] = MARK, {HASH: "1"}
    found = finding(pool, claim, node)
    assert found["cause"] == "veneer-move"
    assert found["veneer"].startswith("Veneer marked it at 2026-01-02T03:04:05Z")
    pool["metadata"]["annotations"] = {HASH: "2"}
    assert finding(pool, claim, node)["cause"] == "pool-template"


def ours(name, *requirements, change="-50%"):
    return {
        name: parse_overlay(
            overlay(name, *requirements, labels={MANAGED_BY: "veneer"}, priceAdjustment=change)
        )
    }


def departure(reason, *, drift=None, successor=None, before=None, overlays=None, marked=False, **more):
    """What is recorded of a node that Karpenter chooses for `reason`, and that then goes."""
    conditions = [said("Drifted", reason=drift)] if drift else []
    staying, _ = machine(conditions=conditions, **more)
    chosen, _ = machine(conditions=[*conditions, said("DisruptionReason", reason=reason, age=60)], **more)
    chosen["metadata"]["annotations"] = MARK if marked else {}
    launched = {"true": (), "conditions": [said("Launched", age=57)]}
    others = [machine("new", **successor, **launched)[0]] if successor else []
    lookout, now, overlays = Lookout(catalog()), time.time(), overlays or {}
    assert not lookout.see(now - 90, [parse_nodeclaim(staying)], POOLS, before or overlays)
    assert not lookout.see(now - 60, [parse_nodeclaim(chosen)], POOLS, overlays)
    [gone] = lookout.see(now, map(parse_nodeclaim, others), POOLS, overlays)
    return gone


SMALLER = {"kind": "c6i.large"}


@pytest.mark.parametrize(
    ("given", "cause", "part", "words"),
    [
        ({"reason": "Empty"}, "empty", "none", "No write of Veneer's"),
        ({"reason": "Drifted", "drift": "AMIDrift", "marked": True}, "ami", "none", "another AMI"),
        (
            {"reason": "Drifted", "drift": "NodePoolDrifted", "marked": True},
            "veneer-move",
            "move",
            "Veneer marked",
        ),
        (
            {"reason": "Drifted", "drift": "RequirementsDrifted", "of": "general--2-m5"},
            "requirements",
            "cover",
            "rewrote",
        ),
        ({"of": "general--2-m5"}, "underutilized", "cover", "shed"),
        ({"successor": SMALLER}, "underutilized", "none", "launched new (c6i.large)"),
        ({"successor": {"kind": "m5.large", "of": "general--2-m5"}}, "underutilized", "cover", "opened room"),
        (
            {"successor": SMALLER, "overlays": ours("sp", "family In c6i")},
            "underutilized",
            "price",
            "sp (-50%)",
        ),
        (
            {"successor": SMALLER, "overlays": ours("sp", "family In m6i", change="+50%")},
            "underutilized",
            "price",
            "sp (+50%)",
        ),
        ({"successor": SMALLER, "before": ours("sp", "family In m6i")}, "underutilized", "price", "withdrew"),
        # A discount on both changes no comparison, and a node that isn't replaced is compared with none.
        ({"successor": SMALLER, "overlays": ours("all")}, "underutilized", "none", "No write"),
        ({"before": ours("sp", "family In m6i")}, "underutilized", "none", "No write"),
    ],
)
def test_a_record_outlives_the_node(given, cause, part, words):
    gone = departure(**{"reason": "Underutilized", **given})
    logbook = {
        "kind": "ConfigMap",
        "metadata": {"name": "log", "namespace": "veneer"},
        "data": {KEY: gone.line()},
    }
    found = finding(logbook, name="ip-n0")
    assert (found["about"], found["state"], found["cause"], gone.part) == (
        "NodeClaim/n0",
        "replaced",
        cause,
        part,
    )
    assert words in found["message"]
    assert bool(found["veneer"]) == (part != "none")


def test_a_choice_that_karpenter_took_back_is_forgotten():
    chosen, _ = machine(conditions=[said("DisruptionReason", reason="Underutilized")])
    expired, _ = machine(expireAfter="1h")
    expired["metadata"]["creationTimestamp"] = ago(3700)
    lookout = Lookout(catalog())
    for claim in (chosen, expired):
        lookout.see(time.time(), [parse_nodeclaim(claim)], POOLS, {})
    assert [each.reason for each in lookout.see(time.time(), [], POOLS, {})] == ["Expired"]


@pytest.mark.parametrize(
    ("node", "pools", "cause"),
    [("", POOLS, "not-registered"), ("n", [], "pool-deleted"), ("n", POOLS, "unknown")],
)
def test_a_deletion_that_karpenter_gives_no_reason_for(node, pools, cause):
    lookout = Lookout(catalog())
    lookout.see(time.time(), [parse_nodeclaim(machine()[0])._replace(node=node)], POOLS, {})
    assert [each.cause().id for each in lookout.see(time.time(), [], pools, {})] == [cause]


def test_without_a_record_events_tell_what_they_can():
    disrupted = event("NodeClaim/n0", "DisruptionTerminating", "Disrupting NodeClaim: Underutilized")
    found = finding(disrupted)
    assert (found["cause"], "Veneer" in found["message"]) == ("underutilized", False)
    taken = [event("Node/ip-n0", "SpotInterrupted", "", 200), event("Node/ip-n0", "InstanceTerminating", "")]
    assert "took the spot instance back" in finding(*taken, name="ip-n0")["message"]


def test_damaged_and_later_records_stop_nothing():
    lines = ["{", "[]", '{"claim":"a"}', '{"claim":"b","time":"t","reason":"Empty","later":1}']
    assert [each.claim for each in read_departures(lines)] == ["b"]
