"""What a cover pool looks like, how large it is, and its life."""

import pytest

from tests.builders import pool
from tests.fleet import Fleet, dollars_for
from tests.planning import COMPUTE, M5, requirements
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.steering import records
from veneer.scheduling.workload import parse_daemon

MIXED = ("capacity In spot on-demand", "family In m5 m6a")
FAMILY, EVERYTHING, RESERVED = "web--2-m5", "web--1-compute", "web--3-m5-2xlarge"
DISCOUNT = "cover-discount"
ENABLED = {"cover": {"enabled": True}}


def parent(name="web", *requirements, cpu="400", **spec):
    manifest = pool(name, *(requirements or MIXED), **spec)
    manifest["metadata"].setdefault("annotations", {})["veneer.io/cover-cpu"] = cpu
    return manifest


def covered(nodes=4, cpu=64, pools=None, **settings):
    """An m5 plan for `cpu` vCPUs, and a cover pool that holds some nodes of 8."""
    fleet = Fleet(pools or [parent()], {"m5": dollars_for(cpu)}, **(ENABLED | settings))
    fleet.step()
    fleet.launch(FAMILY, count=nodes)
    fleet.step()
    return fleet


def disruption(fleet, name=FAMILY):
    return fleet.pool(name)["spec"]["disruption"]


def is_shedding(fleet, name=FAMILY):
    discounted = DISCOUNT in fleet.overlays and name in fleet.overlays[DISCOUNT].pool_names
    policy = disruption(fleet, name)["consolidationPolicy"]
    assert (policy == "WhenEmptyOrUnderutilized") == (fleet.limit(name) == 0 and not discounted)
    return policy == "WhenEmptyOrUnderutilized"


def test_it_is_its_parent_narrowed_to_the_commitment():
    budgets = [{"nodes": "20%"}]
    manifest = parent(
        "web",
        MIXED[0],
        {"key": "karpenter.k8s.aws/instance-family", "operator": "Exists", "minValues": 3},
        labels={"team": "shop"},
        weight=7,
        limits={"cpu": "1000"},
        disruption={"consolidateAfter": "2m", "budgets": budgets},
    )
    manifest["metadata"]["labels"] = {"argocd.argoproj.io/instance": "pools"}
    cover = covered(pools=[manifest]).pool(FAMILY)
    assert cover["metadata"]["labels"] == {
        "app.kubernetes.io/managed-by": "veneer",
        "veneer.io/source-nodepool": "web",
    }
    assert "ownerReferences" not in cover["metadata"]
    spec = cover["spec"]
    assert (spec["weight"], list(spec["limits"])) == (7, ["cpu"])
    assert spec["disruption"] == {
        "consolidationPolicy": "WhenEmpty",
        "consolidateAfter": "2m",
        "budgets": budgets,
    }
    assert spec["template"]["metadata"] == {"labels": {"team": "shop"}}
    assert [list(each.values())[1:] for each in spec["template"]["spec"]["requirements"]] == [
        ["In", ["spot", "on-demand"]],
        ["Exists"],
        ["In", ["on-demand"]],
        ["Lt", ["17"]],
        ["In", ["m5"]],
    ]


def test_names_sort_just_ahead_of_the_parent_in_the_order_of_cover():
    fleet = Fleet([parent(), pool("web-2")], {"m5": 2, "all": 2}, {"m5.2xlarge": 3}, **ENABLED)
    fleet.step()
    tried = sorted((each["metadata"]["name"] for each in fleet.pools), reverse=True)
    assert tried == ["web-2", RESERVED, FAMILY, EVERYTHING, "web"]
    assert fleet.limit(RESERVED) == 24
    assert fleet.overlays[DISCOUNT].pool_names == (EVERYTHING, FAMILY, RESERVED)


def test_zonal_ris_keep_it_to_their_zone():
    fleet = Fleet([parent()], ris={("m5.2xlarge", "us-west-2b"): 2}, **ENABLED)
    fleet.step()
    assert fleet.limit(RESERVED) == 16
    assert fleet.pool(RESERVED)["spec"]["template"]["spec"]["requirements"][-1]["values"] == ["us-west-2b"]


def test_the_limit_follows_what_the_pool_really_runs():
    fleet = Fleet([parent("web", MIXED[0])], {"all": dollars_for(96, "c5")}, **ENABLED)
    fleet.step()
    assert 0 < fleet.limit(EVERYTHING) < 96
    for _ in range(12):
        fleet.launch(EVERYTHING, "c5.2xlarge", fleet.limit(EVERYTHING) // 8 - len(fleet.nodes(EVERYTHING)))
        fleet.step()
    assert (fleet.limit(EVERYTHING), len(fleet.nodes(EVERYTHING))) == (96, 12)


def test_filling_up_corrects_an_estimated_limit_once_and_staying_full_writes_nothing():
    fleet = covered()
    fleet.writes.clear()
    for _ in range(4):
        fleet.launch(FAMILY)
        fleet.step()
    fleet.restart()
    fleet.step(after=3600)
    assert (fleet.limit(FAMILY), fleet.writes) == (64, [("update", FAMILY)])


def test_the_limit_stands_while_a_launch_has_no_size():
    fleet = covered(6)
    fleet.claims.append(NodeClaim("new", "", "", "", fleet.now, pool=FAMILY))
    fleet.plans["m5"] *= 2
    fleet.step()
    assert fleet.limit(FAMILY) == 64


def test_the_annotation_caps_a_parents_cover_pools_together():
    fleet = Fleet([parent(cpu="40")], {"m5": 50, "all": 50}, {"m5.2xlarge": 3}, **ENABLED)
    fleet.step()
    assert {name: cover.limit for name, cover in fleet.plan.covers.items()} == {RESERVED: 24, FAMILY: 16}


def test_parents_split_a_commitment_and_nothing_is_left_for_an_overlay():
    fleet = covered(2, pools=[parent(), parent("api"), pool("plain", *MIXED)])
    assert (
        64 - 16 < fleet.limit(FAMILY) + fleet.limit("api--2-m5") <= 64
    )  # one with slack rises by whole nodes
    assert min(fleet.limit(FAMILY), fleet.limit("api--2-m5")) >= 16
    assert M5 not in fleet.overlays


def test_room_that_cover_leaves_steers_the_other_pools_alone():
    fleet = covered(cpu=640, pools=[parent(cpu="64"), pool("plain", *MIXED)])
    assert f"karpenter.sh/nodepool NotIn [web, {FAMILY}]" in requirements(fleet.overlays[M5])


def test_parents_with_the_same_preference_share_its_copy():
    wishes = {1: "instance-cpu>=8 adjust=-50%"}
    fleet = covered(pools=[parent(preferences=wishes), parent("api", preferences=wishes)], cpu=128)
    [carried] = (overlay for name, overlay in fleet.overlays.items() if name.startswith("cover-pref-"))
    assert (carried.price_adjustment, carried.pool_names) == ("-95%", ("api--2-m5", FAMILY))
    assert carried.weight > fleet.overlays[DISCOUNT].weight


ENDINGS = {
    "the commitment ends": lambda fleet: fleet.plans.clear(),
    "it opts out": lambda fleet: fleet.pool("web")["metadata"].pop("annotations"),
    "the parent is deleted": lambda fleet: fleet.pools.remove(fleet.pool("web")),
    "the parent turns spot-only": lambda fleet: fleet.pool("web").update(parent("web", "capacity In spot")),
    "the parent drops the family": lambda fleet: fleet.pool("web").update(parent("web", "family In m6a")),
    "overlays.disabled": lambda fleet: fleet.restart(**ENABLED, overlays={"disabled": True}),
}


@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_it_sheds_one_node_at_a_time_and_goes_only_when_empty(ending):
    fleet = covered()
    template = fleet.pool(FAMILY)["spec"]["template"]
    ending(fleet)
    fleet.step()
    assert is_shedding(fleet)
    assert disruption(fleet)["budgets"] == [{"nodes": "10%"}, {"nodes": "1"}]
    assert fleet.pool(FAMILY)["spec"]["template"] == template
    fleet.remove(FAMILY, 3)
    fleet.doom(fleet.nodes(FAMILY)[0])
    fleet.step(after=86400)
    assert fleet.pool(FAMILY)
    fleet.claims.clear()
    fleet.step()
    assert not fleet.pool(FAMILY)


def test_a_shrunken_commitment_sheds_only_until_the_pool_fits():
    fleet = covered(8)
    fleet.plans["m5"] /= 2
    for held in (64, 56, 48, 40):
        fleet.step()
        assert is_shedding(fleet), held
        fleet.remove(FAMILY, 1)
    fleet.step()
    assert (is_shedding(fleet), fleet.limit(FAMILY)) == (False, 32)
    assert disruption(fleet)["budgets"] == [{"nodes": "10%"}]


def test_what_others_come_to_use_is_given_up():
    fleet = Fleet([parent()], {"all": dollars_for(64)}, **ENABLED)
    fleet.step()
    fleet.launch(EVERYTHING, count=4)
    fleet.elsewhere = dollars_for(16)
    fleet.step()
    assert fleet.limit(EVERYTHING) == 48
    fleet.elsewhere = dollars_for(48)
    fleet.step()
    assert is_shedding(fleet, EVERYTHING)


def test_doubt_holds_it_for_the_grace_even_across_a_failover():
    fleet = covered(6, overlays={"staleGrace": "10m"})
    fleet.stale = True
    fleet.step()
    fleet.restart()
    fleet.step(after=590)
    assert (is_shedding(fleet), fleet.limit(FAMILY)) == (False, 64)
    fleet.step(after=11)
    assert (is_shedding(fleet), fleet.limit(FAMILY), DISCOUNT in fleet.overlays) == (False, 48, False)
    fleet.stale = False
    fleet.step()
    assert (is_shedding(fleet), fleet.limit(FAMILY)) == (False, 64)


def test_a_pause_stops_growth_without_shedding_and_ends_by_itself():
    fleet = covered(
        cpu=640, pools=[parent(cpu="64"), pool("plain", preferences={1: "arch=arm64 adjust=-5%"})]
    )
    fleet.overlays[records.PAUSE] = records.pause(fleet.now + 600)
    assert set(fleet.step()) == {records.PAUSE, "pref-plain-1"}
    assert (fleet.limit(FAMILY), disruption(fleet)["consolidationPolicy"]) == (32, "WhenEmpty")
    assert fleet.plan.valid_until == fleet.now + 590
    assert set(fleet.step(after=590)) == {DISCOUNT, M5, "pref-plain-1"}
    assert fleet.limit(FAMILY) == 64


def test_a_change_to_the_parents_template_reaches_it():
    fleet = covered()
    fleet.pool("web").update(parent(labels={"tier": "gold"}))
    fleet.step()
    assert fleet.pool(FAMILY)["spec"]["template"]["metadata"]["labels"] == {"tier": "gold"}


def test_a_lower_size_cap_waits_for_the_larger_nodes_to_go():
    def cap():
        return fleet.pool(FAMILY)["spec"]["template"]["spec"]["requirements"][-2]["values"]

    fleet = covered()
    fleet.restart(cover={"enabled": True, "maxNodeCpu": 4})
    fleet.step()
    assert cap() == ["17"]
    fleet.remove(FAMILY)
    fleet.step()
    assert cap() == ["5"]


def test_with_cover_switched_off_the_pool_is_left_as_it_is_and_named():
    fleet = covered()
    stored = fleet.pool(FAMILY)
    fleet.restart(cover={"enabled": False})
    assert DISCOUNT not in fleet.step()
    assert fleet.pool(FAMILY) == stored
    assert {problem.reason for problem in fleet.plan.problems} == {"NoCover", "CoverAbandoned"}


@pytest.mark.parametrize(
    ("pools", "why"),
    [
        ([parent(replicas=3)], "it is static"),
        ([parent("web", "capacity In spot")], "can't launch on-demand"),
        ([parent("web", "capacity In reserved on-demand")], "capacity reservations"),
        ([parent(limits={"cpu": 0})], "a limit of 0"),
        ([parent("w" * 58)], "63 characters"),
        ([parent(cpu="lots")], "must be a whole number"),
        ([parent(), pool(FAMILY)], f"NodePool {FAMILY} is someone else's"),
    ],
)
def test_a_pool_that_cannot_have_cover_is_told_why(pools, why):
    fleet = Fleet(pools, {"m5": 5}, **ENABLED)
    fleet.step()
    assert fleet.pools == pools
    assert [why in problem.message for problem in fleet.plan.problems] == [True]


def test_a_daemonset_that_selects_the_parent_by_name_rules_cover_out():
    fleet = Fleet([parent()], {"m5": 5}, **ENABLED)
    template = {"spec": {"nodeSelector": {"karpenter.sh/nodepool": "web"}, "containers": [{"name": "a"}]}}
    raw = {
        "kind": "DaemonSet",
        "metadata": {"name": "logs", "namespace": "ops"},
        "spec": {"template": template},
    }
    fleet.daemons = [parse_daemon(raw)]
    fleet.step()
    assert not fleet.plan.covers
    assert "logs selects it by name" in fleet.plan.problems[0].message


def test_an_on_demand_pool_needs_none_for_a_compute_plan():
    fleet = Fleet([parent("web", "capacity In on-demand")], {"all": 500}, **ENABLED)
    assert COMPUTE not in fleet.step()
    assert (fleet.plan.covers, fleet.plan.problems) == ({}, [])


def test_a_cold_pool_of_any_type_starts_near_its_plan_and_within_it_for_the_hungriest_pods():
    manifest = pool("web", "capacity In spot on-demand")
    manifest["metadata"]["annotations"] = {"veneer.io/cover-cpu": "400"}
    fleet = Fleet([manifest], {"all": dollars_for(100, "r5")}, **ENABLED)
    fleet.step()
    assert 90 <= fleet.limit(EVERYTHING) <= 111  # r6a costs nine tenths of r5
