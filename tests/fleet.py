"""The planner beside nodes, and a source that shows them as Lumina would."""

import itertools

from dev.cluster.lumina import Scrape
from tests.builders import catalog
from tests.planning import Simulated
from veneer.karpenter.nodeclaim import NodeClaim

LIST = {"m5": 0.048, "m6a": 0.0432, "c5": 0.0425, "r5": 0.063}  # $/h a vCPU
RATE = 0.7  # a plan's, as a share of list
ZONE = "us-west-2a"


def vcpus(instance_type):
    return catalog().by_name[instance_type].vcpus


def list_price(instance_type):
    return LIST[instance_type.partition(".")[0]] * vcpus(instance_type)


def dollars_for(cpu, family="m5"):
    """The plan that covers this many vCPUs."""
    return round(cpu * LIST[family] * RATE, 6)


class Fleet(Simulated):
    """`plans` is $/h by family, or "all". `ris` is a count by type, or by (type, zone)."""

    def __init__(self, pools, plans=None, ris=None, **settings):
        super().__init__(pools, **settings)
        self.plans, self.ris = dict(plans or {}), dict(ris or {})
        self.elsewhere = 0  # $/h of the Compute plan that others use
        self.stale = False
        self._ids = itertools.count()

    def launch(self, pool, instance_type="m5.2xlarge", count=1, capacity="on-demand", zone=ZONE):
        for name in (f"i-{next(self._ids)}" for _ in range(count)):
            claim = NodeClaim(name, instance_type, capacity, zone, self.now, pool=pool, instance_id=name)
            self.claims.append(claim)

    def nodes(self, pool):
        return [claim for claim in self.claims if claim.pool == pool and not claim.leaving]

    def doom(self, claim, reason="Underutilized"):
        self.claims[self.claims.index(claim)] = claim._replace(doomed=self.now, disruption=reason)

    def remove(self, pool, count=None):
        gone = self.nodes(pool)[:count]
        self.claims = [claim for claim in self.claims if claim not in gone]

    def step(self, after=10):
        return self.reconcile(self.scrape(), after)

    def limit(self, name):
        return int(self.pool(name)["spec"]["limits"]["cpu"])

    def scrape(self):
        scrape = Scrape().aged(ec2_instances=9000 if self.stale else 1)
        left, spare = dict(self.plans), dict(self.ris)
        if "all" in left:
            left["all"] -= self.elsewhere
        for claim in self.claims:
            cost_type, cost = self._charge(claim, left, spare)
            scrape.instances(1, claim.instance_type, cost_type, cost, claim.zone)
            scrape.series[-1][1]["instance_id"] = claim.instance_id
        for family, dollars in self.plans.items():
            if family == "all":
                scrape.compute(dollars, left[family])
            else:
                scrape.plan(family, dollars, left[family])
        owned = {}
        for key, count in self.ris.items():
            instance_type, zone = key if isinstance(key, tuple) else (key, "")
            scrape.reserved(instance_type, None, zone)
            family = instance_type.partition(".")[0]
            owned[family] = owned.get(family, 0) + count
        for family, count in owned.items():
            scrape.add("ec2_reserved_instance_count", count, region=scrape.region, instance_family=family)
        return scrape

    @staticmethod
    def _charge(claim, left, spare):
        if not claim.instance_type:
            return "spot", 0
        price = list_price(claim.instance_type)
        if claim.capacity_type == "spot":
            return "spot", 0.4 * price
        for key in ((claim.instance_type, claim.zone), claim.instance_type):
            if spare.get(key):
                spare[key] -= 1
                return "reserved_instance", 0
        for family, cost_type in (
            (claim.instance_type.partition(".")[0], "ec2_instance_savings_plan"),
            ("all", "compute_savings_plan"),
        ):
            if left.get(family, 0) > 1e-6:
                covered = min(1, left[family] / (RATE * price))
                left[family] -= covered * RATE * price
                return cost_type, covered * RATE * price + (1 - covered) * price
        return "on_demand", price
