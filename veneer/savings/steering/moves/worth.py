"""Whether a node's pods could run in a cover pool, and whether moving them is worth their evictions."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.pricing import PriceList, estimate_prices
from veneer.karpenter.quantities import CPU, MEMORY, MIB, ONE, total
from veneer.savings.commitments.draw import known_or_twin
from veneer.savings.commitments.room import left_uncovered
from veneer.savings.steering.cover.pools import POLICY, Cover
from veneer.savings.steering.situation import Situation
from veneer.scheduling.fit import Fit, demand
from veneer.scheduling.provisioning import PoolSpec
from veneer.scheduling.workload import Workload
from veneer.times import MINUTE

LEAST_SHARE = 0.25  # of a node's load that must fit. The rest is evicted only to land in the parent again
# A node whose pods have stopped changing is likely to keep the gain, and no new pods will fill the room.
_QUIET, _QUIET_SHARE = 2 * MINUTE, 0.125
_BALANCED_SHARE = 0.5  # Karpenter's Balanced policy wants the saving to be half the disruption
_WORTH_AN_EVICTION = 1 / 730  # $/h: a dollar a month


class Appraisal(NamedTuple):
    load: float  # the vCPUs that the node's pods take up
    share: float  # of the load that would enter the cover pools
    dollars: float  # saved an hour
    into: dict[str, int]  # vCPUs, by cover pool


class Appraiser:
    def __init__(self, covers: Mapping[str, Cover], situation: Situation) -> None:
        self._covers, self._situation = covers, situation
        self._fits: dict[str, Fit] = {}  # a cached method is a cycle, which would keep each pass in memory
        self._unpaid: dict[tuple[str, str], bool] = {}

    def load(self, node: NodeClaim, pods: Sequence[Workload]) -> float:
        """How many of the node's vCPUs these pods take, by CPU or by memory, whichever fills it more."""
        instance = known_or_twin(node.instance_type, self._situation.catalog)
        requests = total(*(pod.requests for pod in pods))
        by_memory = requests.get(MEMORY, 0) / MIB / instance.memory_mib * instance.vcpus
        return max(requests.get(CPU, 0) / ONE, by_memory)

    def costs_money(self, node: NodeClaim) -> bool:
        """An on-demand node that some commitment already pays for has nothing to gain."""
        if node.capacity_type != ON_DEMAND:
            return True
        situation, kind = self._situation, (node.instance_type, node.zone)
        if kind not in self._unpaid:
            uncovered = left_uncovered(situation.without([node]), [node], situation.catalog)
            self._unpaid[kind] = uncovered >= situation.vcpus([node]) / 2
        return self._unpaid[kind]

    def appraise(
        self, node: NodeClaim, pods: Sequence[Workload], openings: Mapping[str, int]
    ) -> Appraisal | None:
        """None if it isn't worth it. `openings` is the vCPUs that each of its cover pools could launch."""
        suited = {
            name: vcpus for name, vcpus in openings.items() if all(self._takes(name, pod) for pod in pods)
        }
        entering = [
            pod for pod in pods if any(self._takes(name, pod, vcpus) for name, vcpus in suited.items())
        ]
        # Karpenter places the largest pod first. If that one needs a node of the parent, the others join it.
        if not pods or max(pods, key=_size) not in entering:
            return None
        load = self.load(node, pods)
        share = min(self.load(node, entering), sum(suited.values())) / load if load else 1
        dollars = share * self._situation.price(node)
        if share < self._least_share(node):
            return None
        size = self._situation.vcpus([node])
        into = {name: min(vcpus, size) for name, vcpus in suited.items()}
        return Appraisal(load, share, dollars, into) if dollars >= _WORTH_AN_EVICTION * len(pods) else None

    def _least_share(self, node: NodeClaim) -> float:
        situation = self._situation
        if (situation.pools[node.pool].spec.get("disruption") or {}).get(POLICY) == "Balanced":
            return _BALANCED_SHARE
        quiet = max(node.last_pod_event, node.launched) + _QUIET <= situation.now
        return _QUIET_SHARE if quiet else LEAST_SHARE

    def _takes(self, name: str, pod: Workload, vcpus: int | None = None) -> bool:
        """Karpenter first tries all of a pod's wishes in every pool, so one that prefers spot stays."""
        room = dict.fromkeys(self._covers[name].excluded, 0) | ({CPU: vcpus * ONE} if vcpus else {})
        return self._fit(name).refusal(next(pod.attempts()), demand(pod), room) is None

    def _fit(self, name: str) -> Fit:
        if name not in self._fits:
            catalog, daemons = self._situation.catalog, self._situation.observed.daemons
            pool = PoolSpec(parse_nodepool(self._covers[name].manifest()))
            self._fits[name] = Fit(pool, catalog, _everything_on_offer(catalog), daemons)
        return self._fits[name]


def _size(pod: Workload) -> tuple[int, int]:
    return pod.requests.get(CPU, 0), pod.requests.get(MEMORY, 0)


@lru_cache(maxsize=1)
def _everything_on_offer(catalog: Catalog) -> PriceList:
    return PriceList(estimate_prices(catalog), catalog)
