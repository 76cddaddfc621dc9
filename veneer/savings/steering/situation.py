"""What a pass observed, and what every part of steering works out from it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import Unreadable
from veneer.savings.commitments import room
from veneer.savings.commitments.draw import hourly_draw, known_or_twin
from veneer.savings.commitments.ledger import Activity
from veneer.savings.commitments.usage import INSTANCES, Target, Usage
from veneer.savings.steering.records import paused_until
from veneer.scheduling.workload import Workload


class Observed(NamedTuple):
    now: float
    pools: Sequence[NodePool] = ()
    overlays: Mapping[str, Overlay] = {}  # everyone's, by name
    usage: Usage | None = None  # None if the source was not asked: commitments then steer as they did
    activity: Activity = Activity()
    unreadable: Sequence[Unreadable] = ()  # stored pools that `pools` lacks
    daemons: Sequence[Workload] = ()
    blind: str = ""  # why NodeClaims or DaemonSets are not known. Cover pools are then left alone


class Situation:
    def __init__(
        self, config: Config, catalog: Catalog, observed: Observed, ends: Mapping[Target, float]
    ) -> None:
        """`ends` is when each commitment runs out, as of the last good reading."""
        self.config, self.catalog, self.observed, self.now = config, catalog, observed, observed.now
        self.paused = paused_until(observed.overlays) > self.now
        self.share = config.overlays.headroom_share / 100
        reading = observed.usage or Usage()
        self.ends = {t: end for t, end in ends.items() if reading.doubt(t.kind, self.now)} | _ends(reading)
        ended = frozenset(target for target, end in self.ends.items() if end <= self.now)
        self._reported = room.still_held(reading, self.now)._replace(ended=ended)
        sampled = reading.refreshed.get(INSTANCES)
        self._changes = [] if sampled is None else observed.activity.since(sampled, reading.census)
        self._draws: dict[str, float] = {}

    @cached_property
    def usage(self) -> Usage:
        """As it is now."""
        return room.adjusted(self._reported, self._changes, 1, self.catalog)

    @cached_property
    def shared(self) -> Usage:
        """As it would be if the clusters that share the commitments had launched what this one has."""
        if self.share == 1:
            return self.usage
        return room.adjusted(self._reported, self._changes, self.share, self.catalog)

    def without(self, nodes: Iterable[NodeClaim]) -> Usage:
        return room.without(self._reported, self._changes, nodes, self.catalog)

    @cached_property
    def claims(self) -> dict[str, list[NodeClaim]]:
        """By pool."""
        claims = defaultdict(list)
        for claim in self.observed.activity.claims:
            claims[claim.pool].append(claim)
        return claims

    def nodes(self, *pools: str) -> list[NodeClaim]:
        """Those that run, and are staying."""
        return [c for pool in pools for c in self.claims[pool] if c.instance_type and not c.leaving]

    def vcpus(self, nodes: Iterable[NodeClaim]) -> int:
        return sum(known_or_twin(node.instance_type, self.catalog).vcpus for node in nodes)

    def draw(self, instance_type: str) -> float:
        if instance_type not in self._draws:
            self._draws[instance_type] = hourly_draw(instance_type, self._reported, self.catalog)
        return self._draws[instance_type]


def _ends(usage: Usage) -> dict[Target, float]:
    ends: dict[Target, float] = {}
    for holding in usage.holdings:
        if holding.usable:
            target = holding.scope.target
            ends[target] = max(ends.get(target, 0), holding.ends or float("inf"))
    return ends
