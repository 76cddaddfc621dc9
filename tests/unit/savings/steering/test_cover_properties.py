"""No order of events makes a cover pool do harm."""

import copy

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.builders import catalog, pool
from tests.fleet import LIST, RATE, Fleet, dollars_for, vcpus
from veneer.karpenter.nodepool import parse_nodepool
from veneer.savings.steering import records
from veneer.savings.steering.cover.pools import read_cover

PARENTS = st.sampled_from(["web", "api"])
FAMILIES = st.sampled_from(["m5", "m5 m6a", "m6a"])


def admits(manifest, node):
    parsed = parse_nodepool(manifest)
    return catalog().by_name[node.instance_type] in catalog().members(
        catalog().select(parsed.provider, parsed.requirements)
    )


def hashed(manifest):
    template = manifest["spec"]["template"]
    return {**template, "spec": {**template["spec"], "requirements": None}}


class Cluster(RuleBasedStateMachine):
    @initialize()
    def start(self):
        plans = {"m5": dollars_for(48), "all": dollars_for(48)}
        self.fleet = Fleet([], plans, {"m5.2xlarge": 2}, cover={"enabled": True})
        for name in ("web", "api"):
            self.edit_parent(name, "m5 m6a", "400", "a")
        self.launch(0, 3)

    @rule(
        name=PARENTS, families=FAMILIES, cpu=st.sampled_from(["400", "24", None]), tier=st.sampled_from("ab")
    )
    def edit_parent(self, name, families, cpu, tier):
        manifest = pool(name, "capacity In spot on-demand", f"family In {families}", labels={"tier": tier})
        manifest["metadata"]["annotations"] = {"veneer.io/cover-cpu": cpu} if cpu else {}
        self.fleet.pools = [
            *(each for each in self.fleet.pools if each is not self.fleet.pool(name)),
            manifest,
        ]
        self.reconcile(1)

    @rule(name=PARENTS)
    def delete_parent(self, name):
        self.fleet.pools = [each for each in self.fleet.pools if each is not self.fleet.pool(name)]
        self.reconcile(1)

    @rule(size=st.integers(0, 2), count=st.integers(1, 4))
    def launch(self, size, count):
        """As Karpenter does: in every cover pool, as far as its limit allows."""
        for manifest in self._covers():
            name, parsed = manifest["metadata"]["name"], parse_nodepool(manifest)
            types = catalog().members(catalog().select(parsed.provider, parsed.requirements))
            names = sorted((t.name for t in types), key=vcpus, reverse=True)
            chosen = names[min(size, len(names) - 1)]
            for _ in range(count):
                if self._holds(name) + vcpus(chosen) <= self.fleet.limit(name):
                    self.fleet.launch(name, chosen)
        self.reconcile(1)

    @rule(count=st.integers(1, 20))
    def lose_nodes(self, count):
        del self.fleet.claims[:count]
        self.reconcile(1)

    @rule(family=st.sampled_from(["m5", "all"]), cpu=st.sampled_from([0, 16, 48, 200]))
    def change_plan(self, family, cpu):
        self.fleet.plans = {f: d for f, d in (self.fleet.plans | {family: dollars_for(cpu)}).items() if d}
        self.reconcile(1)

    @rule(count=st.integers(0, 4))
    def change_ris(self, count):
        self.fleet.ris = {"m5.2xlarge": count} if count else {}
        self.reconcile(1)

    @rule(stale=st.booleans())
    def doubt(self, stale):
        self.fleet.stale = stale
        self.reconcile(1)

    @rule(disabled=st.booleans(), largest=st.sampled_from([4, 8, 16]))
    def fail_over(self, disabled, largest):
        self.fleet.restart(cover={"enabled": True, "maxNodeCpu": largest}, overlays={"disabled": disabled})
        self.reconcile(1)

    @rule()
    def pause(self):
        self.fleet.overlays[records.PAUSE] = records.pause(self.fleet.now + 60)
        self.reconcile(1)

    @rule(after=st.sampled_from([10, 7200]))
    def reconcile(self, after):
        before = {each["metadata"]["name"]: copy.deepcopy(each) for each in self._covers()}
        self.fleet.step(after)
        for name, old in before.items():
            if nodes := self.fleet.nodes(name):
                new = self.fleet.pool(name)
                assert new, "a pool with nodes was deleted"
                assert not 0 < self.fleet.limit(name) < self._holds(name)
                self._drifts_only_with_its_parent(old, new, nodes)
        if not self.fleet.stale:
            self._promises_nothing_twice()

    def _drifts_only_with_its_parent(self, old, new, nodes):
        parent = self.fleet.pool(new["metadata"]["labels"]["veneer.io/source-nodepool"])
        assert hashed(new) in (hashed(old), parent and hashed(parent))
        for node in nodes:
            assert admits(new, node) or not admits(old, node) or not admits(parent, node)

    def _promises_nothing_twice(self):
        """What the limits still allow, even of the cheapest family, fits in what is unused."""
        promised = {}
        for cover in (read_cover(parse_nodepool(manifest)) for manifest in self._covers()):
            if (free := cover.limit - self._holds(cover.name)) > 0:
                target = cover.scope.target
                unit = 1 / 8 if target.instance_type else RATE * LIST[target.family or "m6a"]
                promised[target] = promised.get(target, 0) + free * unit
        for target, amount in promised.items():
            assert amount <= self.fleet.plan.adjusted.balance(target).remaining + 1e-6, target

    def _covers(self):
        return [each for each in self.fleet.pools if "labels" in each["metadata"]]

    def _holds(self, name):
        return sum(vcpus(node.instance_type) for node in self.fleet.nodes(name))


TestCluster = Cluster.TestCase
TestCluster.settings = settings(max_examples=40, stateful_step_count=15)
