"""Clusters in which cover pools could do harm: many commitments, large nodes, GPUs, Windows, and outages."""

import pytest

from tests.builders import catalog
from tests.world import COMPUTE, M5, MIXED, OTHER_ZONE, START, Purchase, World, dollars, draw, parent, ris
from veneer.savings.commitments.flexibility import WINDOWS
from veneer.savings.commitments.usage import Sku
from veneer.savings.steering.cover.pools import State
from veneer.savings.steering.grants import Means
from veneer.times import DAY, MINUTE

FAMILY, EVERYTHING = "web--2-m5", "web--1-compute"
GPU, LOCAL_ZONE = "nvidia.com/gpu", "us-west-2-lax-1a"


def started(pools, *purchases, **settings):
    world = World(pools, purchases, **settings)
    world.step()
    return world


def half_full(pool=None, ends=2e9, **settings):
    """An m5 plan for 64 vCPUs, and 32 of them in the cover pool."""
    world = started([pool or parent()], (M5, dollars(M5, 64), ends), **settings)
    world.launch(FAMILY, count=4)
    world.report_status()
    world.step()
    assert world.limits() == {FAMILY: 64}
    return world


def fill(world, name, instance_type):
    """As Karpenter does with pods to spare: it launches until the limit stops rising."""
    size = catalog().by_name[instance_type].vcpus
    while count := (world.limits()[name] - world.holds(name)) // size:
        world.launch(name, instance_type, count)
        world.step()


def launchable(world, name):
    pool = world.parsed(name)
    return {each.name for each in catalog().members(catalog().select(pool.provider, pool.requirements))}


def state(world, name=FAMILY):
    return world.plan.covers[name].state


def daemon(operator):
    term = {"matchExpressions": [{"key": "karpenter.sh/nodepool", "operator": operator, "values": ["web"]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    pod = {"containers": [{"name": "agent"}], "affinity": {"nodeAffinity": required}}
    metadata = {"name": "logs", "namespace": "ops"}
    return {"kind": "DaemonSet", "metadata": metadata, "spec": {"template": {"spec": pod}}}


class TestAskingTakesNothingAway:
    def test_ris_larger_than_the_size_cap_are_filled_by_their_own_size(self):
        world = started([parent()], (ris("m5.8xlarge"), 10))
        assert world.limits() == {"web--3-m5-8xlarge": 320}
        assert launchable(world, "web--3-m5-8xlarge") == {"m5.8xlarge"}

    def test_flexible_ris_are_filled_by_a_size_that_the_pool_allows(self):
        world = started([parent("web", *MIXED, "cpu Gt 4")], (ris("m5.large"), 16))
        assert world.limits() == {"web--3-m5-large": 32}
        assert launchable(world, "web--3-m5-large") == {"m5.2xlarge", "m5.4xlarge"}

    def test_a_pool_whose_nodes_are_all_too_large_for_cover_keeps_the_overlay(self):
        world = started([parent("web", *MIXED, "cpu Gt 16")], (M5, dollars(M5, 640)))
        grant = world.grant(M5)
        assert (world.limits(), grant.means) == ({}, Means.OVERLAY)
        assert "larger than cover.maxNodeCpu (16)" in grant.reason

    def test_a_plan_that_cover_handles_brings_no_advice(self):
        world = started([parent()], (COMPUTE, dollars(COMPUTE, 64)))
        assert [each.code for each in world.plan.decisions if each.target == COMPUTE.target] == ["promised"]
        assert world.problems() == {}


class TestLimitsArePricedAsBilled:
    def test_each_plan_goes_by_its_own_rate(self):
        world = started([parent()], (M5, dollars(M5, 64)), (COMPUTE, dollars(COMPUTE, 320)))
        fill(world, FAMILY, "m5.2xlarge")
        fill(world, EVERYTHING, "m5.2xlarge")
        assert world.limits() == {FAMILY: 64, EVERYTHING: 320}

    def test_windows_nodes_draw_the_windows_rate(self):
        windows = parent("web", *MIXED, "kubernetes.io/os In windows")
        assert started([windows], (M5, dollars(M5, 32, platform=WINDOWS))).limits() == {FAMILY: 32}

    @pytest.mark.parametrize(
        ("requirement", "reason"),
        [
            ("karpenter.k8s.aws/instance-tenancy In dedicated", "dedicated tenancy"),
            ("kubernetes.io/os In windows", "run Windows"),
            (f"topology.kubernetes.io/zone In {LOCAL_ZONE}", "only in Local Zones"),
        ],
    )
    def test_ris_that_would_not_pay_for_its_nodes_steer_nothing(self, requirement, reason):
        world = started([parent("web", *MIXED, requirement)], (ris("m5.2xlarge"), 4))
        grant = world.grant(ris("m5.2xlarge"))
        assert (world.limits(), grant.means) == ({}, None)
        assert reason in grant.reason

    def test_a_launch_in_a_local_zone_closes_the_ris_pool_until_it_can_leave_that_zone_out(self):
        name = "web--3-m5-2xlarge"
        world = started([parent()], (ris("m5.2xlarge"), 4))
        nodes = world.launch(name, zone=LOCAL_ZONE)
        world.step()
        assert (world.limits(), state(world, name)) == ({name: 0}, State.SHEDDING)
        world.remove(*nodes)
        nodes = world.launch("web", capacity="spot", zone=LOCAL_ZONE)
        world.step()
        world.remove(*nodes)
        world.step()
        assert world.limits() == {name: 32}
        assert world.pools[name]["spec"]["template"]["spec"]["requirements"][-1]["values"] == [LOCAL_ZONE]

    def test_a_cheap_node_in_the_parent_does_not_open_the_limit_for_dear_ones(self):
        world = World([parent("web", MIXED[0], "family In c5 m5 r5")], [(COMPUTE, 6)])
        world.launch("web", "c5.2xlarge", capacity="spot")
        world.step()
        node = draw(COMPUTE, Sku("r5.4xlarge"))
        assert 6 - node < world.limits()[EVERYTHING] / 16 * node <= 6 + node

    def test_a_dear_family_joins_once_the_parent_runs_it_and_never_leaves(self):
        def families():
            return {name.partition(".")[0] for name in launchable(world, EVERYTHING)}

        world = started([parent("web", MIXED[0], "family In m5 g5")], (COMPUTE, dollars(COMPUTE, 320)))
        assert (families(), world.limits()) == ({"m5"}, {EVERYTHING: 320})
        nodes = world.launch("web", "g5.xlarge", capacity="spot")
        world.step()
        assert (families(), world.limits()) == ({"m5", "g5"}, {EVERYTHING: 64})
        world.remove(*nodes)
        world.step()
        assert families() == {"m5", "g5"}

    def test_a_pool_that_has_nodes_keeps_its_dear_families(self):
        world = World([parent("web", MIXED[0], "family In m5 g5")], [(COMPUTE, 100)])
        nodes = world.launch("web", "g5.xlarge", capacity="spot")
        world.step()
        world.launch(EVERYTHING, "g5.xlarge")
        world.remove(*nodes)
        world.step()
        assert "g5.xlarge" in launchable(world, EVERYTHING)

    def test_a_share_of_the_room_holds_for_cover_too(self):
        world = started([parent()], (M5, dollars(M5, 128)), overlays={"headroomShare": 25})
        assert world.limits() == {FAMILY: 32}

    def test_room_that_a_launch_is_spending_goes_to_no_other_pool(self):
        world = started([parent()], (M5, dollars(M5, 64)))
        world.launch(FAMILY, "")
        world.api.put("nodepools", parent("api"))
        world.launch("api", "m5.4xlarge", 4, "spot")
        world.step()
        assert world.limits() == {FAMILY: 64}

    def test_a_limit_is_never_between_nothing_and_what_karpenter_counts(self):
        world = half_full()
        world.remove(*(claim.name for claim in world.claims(FAMILY)[:2]))  # the status still says 32
        world.ask_for("24")
        world.step()
        assert world.limits() == {FAMILY: 32}
        world.report_status()
        world.step()
        assert world.limits() == {FAMILY: 24}


class TestTheParentsRulesHold:
    def test_a_limit_on_gpus_leaves_them_all_to_the_parent(self):
        limited = parent("web", MIXED[0], "family In m5 g5", limits={GPU: "4", "memory": "100Gi"})
        world = started([limited], (COMPUTE, 100))
        assert world.pools[EVERYTHING]["spec"]["limits"] == {"cpu": "400", GPU: "0"}

    def test_a_pool_of_nothing_but_limited_gpus_gets_no_cover(self):
        world = started([parent("web", MIXED[0], "family In g5", limits={GPU: "4"})], (COMPUTE, 100))
        assert world.limits() == {}
        assert f"would escape its limit on {GPU}" in world.grant(COMPUTE).reason

    @pytest.mark.parametrize("policy", ["WhenEmpty", "Balanced", "WhenEmptyOrUnderutilized"])
    def test_it_sheds_by_its_parents_policy(self, policy):
        world = half_full(parent(disruption={"consolidationPolicy": policy, "consolidateAfter": "1m"}))
        world.purchases = []
        world.step()
        assert (state(world), world.policy(FAMILY)) == (State.SHEDDING, policy)

    def test_nodes_that_may_never_go_have_their_cost_reported(self):
        world = half_full(parent(disruption={"consolidateAfter": "Never"}), ends=START + 100)
        world.step(100)
        assert "$1.60/h at list price" in world.problems()["CoverStranded"]
        assert (
            world.metric("veneer_cover_pool_uncovered_dollars_per_hour", nodepool=FAMILY, parent="web") == 1.6
        )

    @pytest.mark.parametrize(("operator", "reason"), [("In", "selects it"), ("NotIn", "avoids it")])
    def test_a_daemonset_that_names_the_parent_rules_cover_out(self, operator, reason):
        world = World([parent()], [(M5, dollars(M5, 64))])
        world.api.put("daemonsets", daemon(operator))
        world.step()
        assert (world.limits(), world.grant(M5).means) == ({}, Means.OVERLAY)
        assert f"{reason} by name" in world.problems()["NoCover"]


class TestClosing:
    def test_a_refused_template_does_not_keep_the_limit_open(self):
        world = half_full()
        world.api.refuse = lambda plural, old, new: (
            403 * (plural == "nodepools" and new["spec"]["template"] != old["spec"]["template"])
        )
        world.api.put("nodepools", parent(labels={"tier": "gold"}))
        world.step()
        assert world.limits() == {FAMILY: 0}
        world.api.refuse = lambda *_: 0
        world.step(31)
        assert world.limits() == {FAMILY: 64}
        assert world.pools[FAMILY]["spec"]["template"]["metadata"]["labels"] == {"tier": "gold"}

    def test_a_write_that_keeps_failing_backs_off(self):
        world = World([parent()], [(M5, dollars(M5, 64))])
        world.api.refuse = lambda plural, *_: 500 * (plural == "nodepools")
        for _ in range(60):
            world.step(1, sample=not world.api.attempts)
        assert 3 <= world.api.attempts.count(("POST", FAMILY)) <= 9

    @pytest.mark.parametrize("trouble", ["doubt", "a launch"])
    @pytest.mark.parametrize(("cure", "limit"), [(lambda w: w.ask_for("40"), 40), (World.pause, 32)])
    def test_a_cap_or_a_pause_always_lowers_it(self, trouble, cure, limit):
        world = half_full()
        if trouble == "doubt":
            world.outage = True
        else:
            world.launch(FAMILY, "")
        world.step()
        cure(world)
        world.step()
        assert world.limits() == {FAMILY: limit}

    def test_a_renewal_that_starts_a_second_later_moves_nothing(self):
        world = half_full(ends=START + 100)
        renewal = Purchase(M5, dollars(M5, 64), starts=START + 101)
        world.purchases.append(renewal)
        for _ in range(12):
            world.step()
            assert (world.limits(), world.policy(FAMILY)) == ({FAMILY: 64}, "WhenEmpty")
        world.purchases = [renewal._replace(starts=None)]
        world.step()
        assert state(world) is State.ACTIVE

    def test_zonal_ris_that_become_regional_move_nothing(self):
        name = "web--3-m5-2xlarge"
        world = started([parent()], (ris("m5.2xlarge", OTHER_ZONE), 4))
        world.launch(name, count=4, zone=OTHER_ZONE)
        world.step()
        world.purchases = [Purchase(ris("m5.2xlarge"), 4)]
        world.step()
        assert (world.limits(), world.policy(name)) == ({name: 0}, "WhenEmpty")

    def test_without_data_it_stops_growing_and_sheds_only_after_a_day(self):
        world = half_full()
        world.outage = True
        world.step()
        world.step(30 * MINUTE)
        assert (state(world), world.limits(), world.policy(FAMILY)) == (
            State.FROZEN,
            {FAMILY: 32},
            "WhenEmpty",
        )
        assert not world.overlays
        world.restart()
        world.step(DAY - 31 * MINUTE)
        assert state(world) is State.FROZEN
        world.step(MINUTE)
        assert state(world) is State.SHEDDING

    def test_without_data_it_sheds_at_the_end_that_it_knew_of(self):
        world = half_full(ends=START + 7200)
        world.outage = True
        world.restart()
        world.step()
        world.step(7100)
        assert state(world) is State.FROZEN
        world.step(100)
        assert state(world) is State.SHEDDING


class TestWrites:
    def test_a_cover_pool_waits_until_the_overlay_leaves_it_alone(self):
        pools = [parent(cpu=None), parent("plain", cpu=None)]
        world = started(pools, (COMPUTE, 100), overlays={"preset": "fill"})
        [before] = world.overlays
        world.api.refuse = lambda plural, old, new: 409 * (new["metadata"]["name"] == before)
        world.ask_for("64")
        world.step()
        assert (world.limits(), list(world.overlays)) == ({}, [before])
        world.api.refuse = lambda *_: 0
        world.step(31)
        assert (world.limits(), set(world.overlays)) == ({EVERYTHING: 64}, {before, "cover-discount"})

    def test_room_that_changes_hands_is_given_up_first(self):
        world = started([parent()], (M5, dollars(M5, 64)))
        world.api.refuse = lambda plural, old, new: 500 * (new["metadata"]["name"] == FAMILY)
        world.api.put("nodepools", parent("api"))
        world.step()
        assert world.limits() == {FAMILY: 64}
        world.api.refuse = lambda *_: 0
        world.api.attempts.clear()
        world.step(31)
        assert [name for _, name in world.api.attempts if "--" in name] == [FAMILY, "api--2-m5"]
        assert world.limits() == {FAMILY: 32, "api--2-m5": 32}

    def test_an_overlay_that_has_changed_since_it_was_seen_is_not_deleted(self):
        world = half_full()
        world.purchases, call = [], world.api.call

        def adopted_meanwhile(*arguments, **options):
            world.api.edit("nodeoverlays", "cover-discount", {"metadata": {"labels": None}})
            return call(*arguments, **options)

        world.api.call = adopted_meanwhile
        world.step()
        assert ("DELETE", "cover-discount") in world.api.attempts
        assert list(world.overlays) == ["cover-discount"]

    def test_nodeclaims_that_cannot_be_listed_hold_the_limit(self):
        world = half_full()
        world.api.forbidden.add("nodeclaims")
        world.restart()
        world.step()
        assert (state(world), world.limits()) == (State.HELD, {FAMILY: 64})

    def test_an_end_that_the_source_reports_reaches_the_planner(self):
        world = half_full()
        read = world.usage()
        stale = dict.fromkeys(read.refreshed, START - DAY)
        world.read = lambda _: read._replace(
            plans={}, holdings=(), refreshed=stale, ended=frozenset([M5.target])
        )
        world.step()
        assert state(world) is State.SHEDDING

    def test_a_users_pool_with_copied_labels_is_left_alone_and_reported(self):
        copy = parent("mine", cpu=None)
        copy["metadata"]["labels"] = {
            "app.kubernetes.io/managed-by": "veneer",
            "veneer.io/source-nodepool": "web",
        }
        world = started([parent(), copy], (M5, dollars(M5, 64)))
        world.step(DAY)
        assert "mine" not in {name for _, name in world.api.attempts}
        assert "Veneer didn't make it" in world.problems()["BorrowedLabels"]

    def test_a_parent_that_moves_to_another_cloud_sheds_and_stops_nothing_else(self):
        world = half_full()
        reference = {"group": "karpenter.azure.com", "kind": "AKSNodeClass", "name": "default"}
        world.edit("web", spec={"template": {"spec": {"nodeClassRef": reference}}})
        world.api.put("nodepools", parent("api"))
        world.step()
        assert (state(world), world.limits()) == (State.SHEDDING, {FAMILY: 0, "api--2-m5": 32})

    def test_a_deposed_leader_leaves_its_failed_writes_to_the_next(self):
        world = World([parent()], [(M5, dollars(M5, 64))])
        world.api.refuse = lambda *_: 500
        world.step()
        assert world.reconciler.errors
        world.leading = False
        world.step()
        assert not world.reconciler.errors
