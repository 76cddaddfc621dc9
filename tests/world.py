"""The real reconciler, in process, beside a fake API server and an exact account of what AWS would bill."""

import itertools
import logging
import threading
from collections import Counter
from functools import cache
from typing import NamedTuple
from unittest import mock

from tests.builders import catalog, config, pool
from tests.fake_api import FakeApi
from veneer.karpenter.nodeclaim import parse_nodeclaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.reconciler import loop
from veneer.savings.commitments import usage as u
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill
from veneer.savings.commitments.flexibility import LINUX, SHARED, WINDOWS, units
from veneer.savings.commitments.ledger import sku_of
from veneer.savings.planner import plan
from veneer.savings.steering import records
from veneer.savings.steering.cover.pools import read_cover
from veneer.times import format_timestamp

LIST = {"c5": 0.04, "m5": 0.05, "m6a": 0.045, "r5": 0.0625, "g5": 0.25}  # $/h for each vCPU
SHARE = {u.Kind.COMPUTE: 0.75, u.Kind.EC2_INSTANCE: 0.6}  # of the list price
START = 1_800_000_000.0
ZONE, OTHER_ZONE = "us-west-2a", "us-west-2b"
HASHED = {"karpenter.sh/nodepool-hash": "1234", "karpenter.sh/nodepool-hash-version": "v3"}
MIXED = ("capacity In spot on-demand", "family In m5")
COMPUTE, M5 = u.Scope(u.COMPUTE), u.Scope(u.family_plan("m5"))
_KINDS = [(LINUX, SHARED), (WINDOWS, SHARED), (LINUX, "dedicated"), (WINDOWS, "dedicated")]


def ris(instance_type, zone=""):
    return u.Scope(u.reservation(instance_type), zone)


def vcpus(instance_type):
    return catalog().by_name[instance_type].vcpus


def list_price(sku):
    hardware = LIST[sku.instance_type.partition(".")[0]] * (1 if sku.tenancy == SHARED else 1.1)
    return vcpus(sku.instance_type) * (hardware + 0.05 * (sku.platform == WINDOWS))


def draw(scope, sku):
    """What one node uses of the commitment."""
    if scope.target.instance_type:
        return units(sku.instance_type) / units(scope.target.instance_type)
    return SHARE[scope.target.kind] * list_price(sku)


def dollars(scope, cpu, family="m5", platform=LINUX):
    """The plan that buys this many vCPUs."""
    return round(cpu / 2 * draw(scope, u.Sku(f"{family}.large", platform)), 9)


@cache
def _rates(scope):
    names = [t.name for t in catalog().types if t.family in LIST and scope.target.family in ("", t.family)]
    return {sku: draw(scope, sku) for name in names for sku in (u.Sku(name, *kind) for kind in _KINDS)}


def parent(name="web", *requirements, cpu="400", **spec):
    manifest = pool(name, *(requirements or MIXED), **spec)
    manifest["metadata"]["annotations"] = HASHED | ({"veneer.io/cover-cpu": cpu} if cpu else {})
    return manifest


class Purchase(NamedTuple):
    scope: u.Scope
    amount: float
    ends: float = 2e9
    starts: float | None = None  # set while AWS lists it as queued


class World:
    def __init__(self, pools=(), purchases=(), **settings):
        self.now = START
        self.api = FakeApi(lambda: self.now)
        self.purchases = [Purchase(*each) for each in purchases]
        self.elsewhere = 0  # $/h of the Compute plan that others use
        self.outage = False
        self.leading = True
        self._numbers = itertools.count()
        for manifest in pools:
            self.api.put("nodepools", manifest)
        self.restart(**settings)

    def restart(self, **settings):
        self.settings = settings = settings or getattr(self, "settings", {})
        self.config = config(**{"cover": {"enabled": True}} | settings)
        with mock.patch.object(loop.sources, "connect", return_value=self):
            self.reconciler = loop.Reconciler(
                self.config, catalog(), self.api, lambda: self.leading, lambda: self.now
            )

    def step(self, after=10, sample=True):
        """Lets time pass, and runs the reconciler until it has nothing more to do."""
        self.now += after
        observer = self.reconciler.observer
        observer.list_cluster()
        if sample:
            observer.read_source()
        logging.disable()
        refused_before = set()
        with mock.patch.object(loop, "plan", self._plan):
            for _ in range(8):
                unfinished = self.reconciler.reconcile(threading.Event())
                unfinished |= bool(self.plan.moves.mark)  # a mark waits for the pass after its pools' writes
                refused = self.reconciler._applier.refused - refused_before
                refused_before |= refused
                if not (unfinished or refused or observer.look()):
                    break
        logging.disable(logging.NOTSET)

    def _plan(self, *arguments):
        self.observed, self.plan = arguments[2], plan(*arguments)
        return self.plan

    # AWS

    def read(self, _=()):
        return u.Usage(error="AWS is away") if self.outage else self.usage()

    def usage(self):
        active = [each for each in self.purchases if each.starts is None and each.ends > self.now]
        left = [max(0, p.amount - self.elsewhere) if p.scope == COMPUTE else p.amount for p in active]
        nodes = [claim for claim in self.claims() if claim.capacity_type == "on-demand" and not claim.leaving]
        running = Counter(
            Demand(Product(s.instance_type, "", s.platform, s.tenancy), c.zone)
            for c in nodes
            for s in [sku_of(c)]
        )
        prices = {d.product: list_price(d.product) for d in running}
        commitments = [
            Commitment(each.scope, amount, {product: draw(each.scope, product) for product in prices})
            for each, amount in zip(active, left, strict=True)
        ]
        billed, balances = bill(commitments, running, prices), {}
        for each, amount, used in zip(active, left, billed.used, strict=True):
            balances[each.scope] = u.total(
                [balances.get(each.scope, u.Balance(0, 0)), u.Balance(each.amount, amount - used)]
            )
        paid = {u.UNCOVERED: billed.uncovered} | {
            u.PAID_BY[kind]: each for kind, each in billed.covered.items()
        }
        plans = [scope for scope in balances if not scope.target.instance_type]
        return u.Usage(
            refreshed=dict.fromkeys(u.STALE_AFTER, self.now),
            plans={scope.target: balances[scope] for scope in plans},
            reservations={scope: each for scope, each in balances.items() if scope not in plans},
            instances={
                u.Group(demand.product.instance_type, demand.zone, payer): count
                for payer, demands in paid.items()
                for demand, count in demands.items()
                if (demand.product.platform, demand.product.tenancy) == (LINUX, SHARED)
            },
            census=u.Census(frozenset(claim.instance_id for claim in nodes), None),
            holdings=tuple(u.Holding(each.scope, each.amount, 0, each.ends) for each in active),
            list_prices={
                s.instance_type: list_price(s) for s in _rates(COMPUTE) if s == u.Sku(s.instance_type)
            },
            rates={scope.target: _rates(scope) for scope in plans},
            upcoming=tuple(
                u.Holding(p.scope, p.amount, 0, p.ends, starts=p.starts) for p in self.purchases if p.starts
            ),
        )

    # Karpenter

    def launch(
        self, name, instance_type="m5.2xlarge", count=1, capacity="on-demand", pods=0, cpu="1", zone=ZONE
    ):
        """Without a type, the NodeClaim is not launched yet. Each node has `pods` pods that ask for `cpu`."""
        given = {r.key: r.values[0] for r in self.parsed(name).requirements if r.operator == "In"}
        labels = {key: value for key, value in given.items() if key.endswith(("/os", "-tenancy"))} | {
            "node.kubernetes.io/instance-type": instance_type,
            "karpenter.sh/capacity-type": capacity,
            "topology.kubernetes.io/zone": zone,
        }
        self.api.edit("nodepools", name, {"metadata": {"annotations": HASHED}})
        nodes = [f"{name}-{next(self._numbers)}" for _ in range(count)]
        for node in nodes:
            own = (labels if instance_type else {}) | {"karpenter.sh/nodepool": name}
            status = {"nodeName": node, "providerID": f"aws:///{zone}/i-{node}", "conditions": []}
            metadata = {"name": node, "labels": own, "annotations": HASHED}
            self.api.put("nodeclaims", {"metadata": metadata, "spec": {}, "status": status})
            self.api.put("nodes", {"metadata": {"name": node}, "spec": {}})
            for condition in ("Launched", "Initialized", "Consolidatable") if instance_type else ():
                self.condition(node, condition)
            for _ in range(pods):
                self.run_pod(node, cpu)
        return nodes

    def run_pod(self, node, cpu="1", annotations=None, **spec):
        containers = [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]
        metadata = {
            "name": f"pod-{next(self._numbers)}",
            "namespace": "shop",
            "annotations": annotations or {},
        }
        spec = {"nodeName": node, "containers": containers, **spec}
        return self.api.put("pods", {"metadata": metadata, "spec": spec, "status": {}})["metadata"]["name"]

    def condition(self, node, kind, reason="", holds=True):
        others = [
            c for c in self.api.objects["nodeclaims"][node]["status"]["conditions"] if c["type"] != kind
        ]
        new = {
            "type": kind,
            "status": "True",
            "reason": reason,
            "lastTransitionTime": format_timestamp(self.now),
        }
        self.api.edit("nodeclaims", node, {"status": {"conditions": others + [new] * holds}})

    def remove(self, *nodes):
        for node in nodes:
            del self.api.objects["nodeclaims"][node]

    def report_status(self):
        """Karpenter does this up to 5 s after a pool's nodes change."""
        for name in self.covers():
            self.api.edit("nodepools", name, {"status": {"resources": {"cpu": str(self.holds(name))}}})

    # Users

    def edit(self, name, **patch):
        self.api.edit("nodepools", name, patch)

    def ask_for(self, cpu, name="web"):
        self.edit(name, metadata={"annotations": {"veneer.io/cover-cpu": cpu}})

    def pause(self, seconds=600):
        self.api.put("nodeoverlays", records.pause(self.now + seconds).manifest())

    # What there is

    @property
    def pools(self):
        return self.api.objects["nodepools"]

    @property
    def overlays(self):
        return self.api.objects["nodeoverlays"]

    def parsed(self, name):
        return parse_nodepool(self.pools[name])

    def covers(self):
        return {pool.name: read_cover(pool) for pool in map(self.parsed, self.pools) if pool.managed}

    def limits(self):
        return {name: cover.limit for name, cover in self.covers().items()}

    def policy(self, name):
        return self.pools[name]["spec"]["disruption"]["consolidationPolicy"]

    def claims(self, name=None):
        claims = map(parse_nodeclaim, self.api.objects["nodeclaims"].values())
        return [claim for claim in claims if name in (None, claim.pool)]

    def holds(self, name):
        return sum(vcpus(c.instance_type) for c in self.claims(name) if c.instance_type and not c.leaving)

    def marked(self):
        return [claim.name for claim in self.claims() if claim.mark]

    def grant(self, scope, name="web"):
        [grant] = (each for each in self.plan.grants if (each.scope, each.pool) == (scope, name))
        return grant

    def problems(self):
        return {problem.reason: problem.message for problem in self.plan.problems}

    def metric(self, name, **labels):
        return self.reconciler.metrics.registry.get_sample_value(name, labels)
