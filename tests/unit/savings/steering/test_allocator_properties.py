"""What must hold in any cluster, after any prefix of a pass's writes. The real reconciler makes them."""

import random
from collections import defaultdict

import pytest

from tests.builders import catalog
from tests.world import (
    COMPUTE,
    M5,
    OTHER_ZONE,
    START,
    ZONE,
    Purchase,
    World,
    dollars,
    draw,
    parent,
    ris,
    vcpus,
)
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import parse_overlay
from veneer.karpenter.requirements import allowed, capacity_types
from veneer.savings.commitments.flexibility import LINUX, SHARED, WINDOWS
from veneer.savings.commitments.usage import Scope, Sku, family_plan
from veneer.savings.planner import plan
from veneer.savings.steering.cover.pools import State, read_cover
from veneer.savings.steering.discount.commitment_overlays import target_of
from veneer.savings.steering.memory import ALREADY_WAITED
from veneer.savings.steering.records import paused_until
from veneer.scheduling.repricing import conflicts

GPU, TENANCY = "nvidia.com/gpu", "karpenter.k8s.aws/instance-tenancy"
SCOPES = [
    COMPUTE,
    M5,
    Scope(family_plan("c5")),
    ris("m5.large"),
    ris("r5.8xlarge"),
    ris("c5.xlarge", OTHER_ZONE),
]
PARENTS = ("web", "api", "batch")
IMPOSTOR = "copied"
EVERY_POLICY = ("WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized", "WhenEmpty", "Balanced")


def types_of(pool):
    """What Karpenter could launch in it, if it had room."""
    members = catalog().members(catalog().select(pool.provider, pool.requirements))
    no_gpus = pool.spec.get("limits", {}).get(GPU) == "0"
    return [each for each in members if not (no_gpus and each.accelerators)]


def sku(pool, name):
    linux, shared = (
        allowed(pool.requirements, "kubernetes.io/os", ["linux"]),
        allowed(pool.requirements, TENANCY, [SHARED]),
    )
    return Sku(name, LINUX if linux else WINDOWS, SHARED if shared else "dedicated")


def hashed(pool):
    template = pool.spec["template"]
    return {**template, "spec": {**template["spec"], "requirements": None}}


def pays_for(scope, pool, instance):
    target = scope.target
    if not target.instance_type:
        return target.family in ("", instance.family)
    fits = instance.name == target.instance_type if scope.zone else instance.family == target.family
    in_zone = allowed(pool.requirements, "topology.kubernetes.io/zone", [scope.zone or ZONE])
    return fits and in_zone and sku(pool, instance.name) == Sku(instance.name)


class Story:
    """Random events in a random cluster. Each write is checked as it lands, and each whole pass too."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        impostor = parent(IMPOSTOR, cpu=None)
        impostor["metadata"]["labels"] = {
            "app.kubernetes.io/managed-by": "veneer",
            "veneer.io/source-nodepool": "web",
        }
        pools = [*map(self.any_pool, PARENTS), impostor]
        self.world = World(pools, map(self.any_purchase, pick.sample(SCOPES, 4)), **self.any_settings())
        self.world.api.written, self.world.api.refuse = self.check_write, self.refuse
        self.failing, self.webhook_down, self.cap_lowered = 0, False, None

    def any_settings(self):
        pick = self.random.choice
        cover = {"enabled": True, "maxNodeCpu": pick([4, 16, 16]), "move": pick([False, False, True])}
        return {"cover": cover, "overlays": {"preset": "fill"}}

    def any_pool(self, name):
        pick = self.random.choice
        requirements = [
            pick(["capacity In spot on-demand"] * 4 + ["capacity In on-demand", "capacity In spot"]),
            "family In " + pick(["m5", "c5 m5 r5", "c5 m5 r5", "m5 g5", "c5 r5"]),
            *pick([[]] * 5 + [["kubernetes.io/os In windows"], [f"{TENANCY} In dedicated"], ["cpu Gt 4"]]),
        ]
        return parent(
            name,
            *requirements,
            cpu=pick(["400", "400", "400", "24", None]),
            labels={"tier": pick("ab")},
            limits=pick([{}, {"cpu": "1000"}, {GPU: "4"}]),
            disruption={
                "consolidationPolicy": pick(EVERY_POLICY),
                "consolidateAfter": pick(["0s", "5m", "Never"]),
            },
        )

    def any_purchase(self, scope):
        size = self.random.choice([1, 3, 10])
        amount = (
            size if scope.target.instance_type else dollars(scope, 16 * size, scope.target.family or "m5")
        )
        return Purchase(scope, amount, START + 5000 if size == 3 else 2e9)

    def refuse(self, plural, old, new):
        changes_template = (
            plural == "nodepools" and new and (not old or old["spec"]["template"] != new["spec"]["template"])
        )
        if self.webhook_down and changes_template:
            return 500
        return self.random.choice([409, 403, 500]) if self.random.random() < self.failing else 0

    # Events

    def play(self, events):
        happenings = [self.launch] * 5 + [self.lose_nodes, self.edit_pool, self.change_commitment] * 2
        happenings += [
            self.begin_a_launch,
            self.lower_a_cap,
            self.doubt,
            self.pause,
            self.restart,
            self.delete_pool,
        ]
        self.world.step()
        for _ in range(events):
            pick, self.cap_lowered = self.random, None
            sample = pick.choice(happenings)() or pick.random() < 0.5
            self.failing, self.webhook_down = pick.choice([0, 0, 0.4]), pick.random() < 0.2
            if pick.random() < 0.5:
                self.world.report_status()
            self.world.step(pick.choice([31, 31, 31, 600, 2000]) if sample else 1, sample)
            if sample and not self.failing:
                self.check_pass()

    def launch(self):
        """As Karpenter does: anything that a pool allows, up to its limit."""
        world = self.world
        world.remove(*(claim.name for claim in world.claims() if not claim.instance_type))
        for name in list(world.pools):
            pool = world.parsed(name)
            left = (
                read_cover(pool).limit - world.holds(name) if pool.managed else self.random.choice([0, 0, 16])
            )
            [zone, *_] = allowed(pool.requirements, "topology.kubernetes.io/zone", [ZONE, OTHER_ZONE])
            for _ in range(self.random.randint(0, 3)):
                if fitting := [each for each in types_of(pool) if each.vcpus <= left]:
                    chosen = self.random.choice(fitting)
                    capacity = "spot" if "spot" in capacity_types(pool.requirements) else "on-demand"
                    world.launch(name, chosen.name, capacity=capacity, zone=zone)
                    left -= chosen.vcpus

    def begin_a_launch(self):
        if roomy := [name for name, limit in self.world.limits().items() if limit > self.world.holds(name)]:
            self.world.launch(self.random.choice(roomy), "")

    def lose_nodes(self):
        self.world.remove(*(claim.name for claim in self.world.claims() if self.random.random() < 0.4))

    def edit_pool(self):
        self.world.api.put("nodepools", self.any_pool(self.random.choice(PARENTS)))

    def delete_pool(self):
        self.world.pools.pop(name := self.random.choice(PARENTS), None)
        self.world.remove(*(claim.name for claim in self.world.claims(name)))

    def lower_a_cap(self):
        self.failing, self.webhook_down = 0, False
        self.world.step(31)
        if (name := self.random.choice(PARENTS)) in self.world.pools and self.cap_of(name):
            self.cap_lowered = name, self.world.limits()
            self.world.ask_for(str(min(8, self.cap_of(name))), name)

    def change_commitment(self):
        scope = self.random.choice(SCOPES)
        kept = [each for each in self.world.purchases if each.scope != scope]
        self.world.purchases = kept + [self.any_purchase(scope)] * (self.random.random() < 0.7)
        return True

    def doubt(self):
        self.world.outage = not self.world.outage and self.random.random() < 0.7
        return True

    def pause(self):
        self.world.pause(90)

    def restart(self):
        self.world.restart(**self.any_settings())
        return True

    # Properties

    @property
    def frozen(self):
        return self.world.outage or paused_until(self.stored_overlays()) > self.world.now

    def stored_overlays(self):
        return {name: parse_overlay(raw) for name, raw in self.world.overlays.items()}

    def cap_of(self, name):
        return int(dict(self.world.parsed(name).annotations).get("veneer.io/cover-cpu", 0))

    def check_write(self, plural, old, new):
        world = self.world
        covers = [world.parsed(name) for name in world.covers()]
        assert not list(conflicts(list(self.stored_overlays().values()), covers, catalog()))
        if plural != "nodepools":
            return
        before, after = (raw and parse_nodepool(raw) for raw in (old, new))
        assert all(pool.managed and pool.name != IMPOSTOR for pool in (before, after) if pool)
        if after is None:
            assert not world.claims(before.name), "a pool with nodes was deleted"
            return
        cover, limit_before = read_cover(after), read_cover(before).limit if before else 0
        assert not 0 < cover.limit < max(world.holds(cover.name), after.managed.cpu)
        self.check_safe_from_eviction(after)
        if before:
            self.check_no_drift(before, after)
        if cover.limit > limit_before:
            assert not self.frozen, "doubt or a pause raised a limit"
            self.check_within_its_parent(after)
            self.check_within_the_room(cover.scope)
            self.check_within_the_cap(cover.parent)
            for overlay in filter(target_of, self.stored_overlays().values()):
                assert not overlay.coverage(after, catalog()), (
                    "an overlay with no quantity reaches a cover pool"
                )

    def check_pass(self):
        world, usage = self.world, self.world.usage()
        paused = paused_until(self.stored_overlays()) > world.now
        for name, cover in world.covers().items():
            pool, is_open = world.parsed(name), cover.limit > max(world.holds(name), cover.holds)
            self.check_safe_from_eviction(pool)
            assert not (is_open and paused), "a pause didn't close a pool"
            if is_open:
                assert world.outage or cover.scope in usage.balances, "a limit outlived its commitment"
                self.check_within_the_cap(cover.parent)
                self.check_within_its_parent(pool)
                if not world.outage:
                    self.check_within_the_room(cover.scope)
        if self.cap_lowered and not self.webhook_down:
            name, before = self.cap_lowered
            own = [each for each, cover in world.covers().items() if cover.parent == name]
            assert sum(world.limits()[each] for each in own) <= max(
                8, sum(before.get(each, 0) for each in own)
            )
        if not (self.frozen or self.webhook_down):
            self.check_asking_takes_nothing_away()

    def check_within_the_room(self, scope):
        """Whatever Karpenter launches under the limits, they buy the room and one node at most."""
        world, bought, node = self.world, 0, 0
        for name, cover in world.covers().items():
            if cover.scope == scope and cover.limit > world.holds(name):
                pool = world.parsed(name)
                assert (
                    all(pays_for(scope, pool, each) for each in types_of(pool))
                    or self.webhook_down
                    or self.failing
                )
                draws = {each.name: draw(scope, sku(pool, each.name)) for each in types_of(pool)}
                bought += (cover.limit - world.holds(name)) * max(
                    d / vcpus(each) for each, d in draws.items()
                )
                node = max(node, *draws.values())
        assert bought <= world.usage().balances[scope].remaining + node + 1e-6, scope

    def check_within_the_cap(self, name):
        world = self.world
        own = [cover for cover in world.covers().values() if cover.parent == name]
        # A pool's status may still count a node that has gone, and a limit is never below its status.
        late = sum(max(0, cover.holds - world.holds(cover.name)) for cover in own)
        assert sum(max(cover.limit, world.holds(cover.name)) for cover in own) <= self.cap_of(name) + late

    def check_within_its_parent(self, pool):
        source = self.world.parsed(pool.managed.parent)
        assert hashed(pool) == hashed(source)
        assert {each.name for each in types_of(pool)} <= {each.name for each in types_of(source)}
        assert capacity_types(pool.requirements) == ("on-demand",)
        assert not (GPU in source.spec["limits"] and any(each.accelerators for each in types_of(pool)))

    def check_safe_from_eviction(self, pool):
        if pool.managed.parent in self.world.pools:
            ours, theirs = (
                pool.spec["disruption"],
                self.world.pools[pool.managed.parent]["spec"]["disruption"],
            )
            shedding = read_cover(pool).state is State.SHEDDING
            assert ours["consolidationPolicy"] in ("WhenEmpty", shedding and theirs["consolidationPolicy"])
            assert ours["consolidateAfter"] == theirs["consolidateAfter"]

    def check_no_drift(self, before, after):
        """Unless the parent's own nodes would drift as well."""
        source = (
            self.world.parsed(after.managed.parent) if after.managed.parent in self.world.pools else before
        )
        assert hashed(after) in (hashed(before), hashed(source))
        was, now, parents = (
            {t.name for t in catalog().members(catalog().select(p.provider, p.requirements))}
            for p in (before, after, source)
        )
        running = {claim.instance_type for claim in self.world.claims(after.name)}
        assert running & was & parents <= now

    def check_asking_takes_nothing_away(self):
        world, steered = self.world, defaultdict(set)
        users = [pool for pool in world.observed.pools if not pool.managed]
        unasked = world.observed._replace(pools=[pool._replace(annotations=()) for pool in users])
        for plans, overlays in enumerate(
            (plan(world.config, catalog(), unasked, ALREADY_WAITED).overlays, self.stored_overlays())
        ):
            for overlay in filter(target_of, overlays.values()):
                for pool in users:
                    own = catalog().select(pool.provider, pool.requirements)
                    if overlay.coverage(pool, catalog()).types & own:
                        steered[plans].add((target_of(overlay), pool.name))
        grants = defaultdict(list)
        for grant in world.plan.grants:
            assert grant.means or grant.reason
            grants[grant.scope.target, grant.pool].append(grant)
        for target, name in steered[0] - steered[1]:
            if target == COMPUTE.target and "spot" not in capacity_types(world.parsed(name).requirements):
                continue  # its nodes use a Compute plan with no steering at all
            covers = [c for c in world.covers().values() if c.scope.target == target]
            granted = sum(g.vcpus for (t, _), each in grants.items() if t == target for g in each)
            too_little = all("no room for another node" in grant.reason for grant in grants[target, name])
            near_the_threshold = world.usage().balance(target).utilization >= 98.5
            assert (granted and covers) or too_little or near_the_threshold, (
                target,
                name,
                grants[target, name],
            )


@pytest.mark.parametrize("seed", range(24))
def test_no_order_of_events_or_failures_breaks_a_property(seed):
    story = Story(seed)
    story.play(30)
    assert story.world.api.attempts
