"""One cluster: the real planner, and a stand-in for Karpenter that follows what was measured of the real one.

Pending pods get nodes at once, in the cover pool as far as its limit allows. Consolidation replaces one node
at a time, and the old one runs for another minute. Half of the clusters have pods that need 8 vCPUs.
"""

import itertools
import random
from collections.abc import Iterator

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import CAPACITY_TYPE, ON_DEMAND, SPOT
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.preferences.cover import COVER_CPU
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Memory, Observed, plan
from veneer.savings.steering.cover.pools import Cover, State

PARENT = "web"
SIZES = {4: "c5.xlarge", 8: "c5.2xlarge", 16: "c5.4xlarge"}
_VCPUS = {name: vcpus for vcpus, name in SIZES.items()}
_DRAIN = 60
_numbers = itertools.count()


class Cluster:
    def __init__(self, name: str, config: Config, catalog: Catalog, cap: int, rng: random.Random) -> None:
        """`cap` is its veneer.io/cover-cpu. With 0 it doesn't run Veneer."""
        self.name, self.config, self.claims = name, config, list[NodeClaim]()
        self.disrupted = 0
        self._catalog, self._cap, self._rng = catalog, cap, rng
        self._smallest = rng.choice((4, 8))
        self._parent = parse_nodepool(_manifest(name, cap))
        self._covers: dict[str, Cover] = {}
        self._ledger, self._memory = Ledger(), Memory()
        self._usage: Usage | None = None
        self._busy_until = 0.0

    @property
    def limit(self) -> int:
        return sum(cover.limit for cover in self._covers.values())

    def hear(self, usage: Usage, now: float) -> None:
        self._usage = usage
        self._reconcile(now)

    def run(self, vcpus: int, now: float) -> None:
        """New pods come, and Karpenter launches for all of them before Veneer can change a limit."""
        for cover in self._covers.values():
            while size := self._largest(min(vcpus, self._open(cover))):
                self._launch(cover.name, size, now)
                vcpus -= size
        while size := self._largest(vcpus):
            self._launch(PARENT, self._rng.choice([s for s in SIZES if self._smallest <= s <= size]), now)
            vcpus -= _VCPUS[self.claims[-1].instance_type]
        self._reconcile(now)

    def consolidate(self, now: float) -> None:
        self.claims = [claim for claim in self.claims if not claim.doomed or claim.doomed + _DRAIN > now]
        if now < self._busy_until or not (found := next(self._replacements(), None)):
            return
        old, pool = found
        self.claims[self.claims.index(old)] = old._replace(doomed=now)
        self._launch(pool, _VCPUS[old.instance_type], now)
        self.disrupted += 1
        self._busy_until = now + self._rng.uniform(20, 60)
        self._reconcile(now)

    def _replacements(self) -> Iterator[tuple[NodeClaim, str]]:
        staying = [claim for claim in self.claims if not claim.doomed]
        for cover in self._covers.values():
            for claim in staying:
                if cover.state is State.SHEDDING and claim.pool == cover.name:
                    yield claim, PARENT
                elif claim.pool == PARENT and _VCPUS[claim.instance_type] <= self._open(cover):
                    yield claim, cover.name

    def _open(self, cover: Cover) -> int:
        held = (claim for claim in self.claims if claim.pool == cover.name and not claim.doomed)
        return cover.limit - sum(_VCPUS[claim.instance_type] for claim in held)

    def _largest(self, vcpus: int) -> int:
        return max((size for size in SIZES if self._smallest <= size <= vcpus), default=0)

    def _launch(self, pool: str, vcpus: int, now: float) -> None:
        name, zone = f"i-{next(_numbers)}", f"{self.config.aws.region}a"
        capacity = SPOT if pool == PARENT else ON_DEMAND
        self.claims.append(NodeClaim(name, SIZES[vcpus], capacity, zone, now, pool=pool, instance_id=name))

    def _reconcile(self, now: float) -> None:
        if not (self._cap and self._usage):
            return
        self._ledger.sync(self.claims, now)
        pools = [self._parent, *(parse_nodepool(cover.manifest()) for cover in self._covers.values())]
        observed = Observed(now, pools, {}, self._usage, self._ledger.activity(now))
        planned = plan(self.config, self._catalog, observed, self._memory)
        self._covers, self._memory = dict(planned.covers), planned.memory


def _manifest(cluster: str, cap: int) -> dict[str, object]:
    requirements = [
        {"key": CAPACITY_TYPE, "operator": "In", "values": [SPOT, ON_DEMAND]},
        {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": list(SIZES.values())},
    ]
    node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    return {
        "metadata": {"name": PARENT, "uid": cluster, "annotations": {COVER_CPU: str(cap)}},
        "spec": {"template": {"spec": {"nodeClassRef": node_class, "requirements": requirements}}},
    }
