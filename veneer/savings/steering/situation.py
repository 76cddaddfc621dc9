"""What every part of steering works out from one observation: the room, and who runs what."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import SPOT
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.pricing import SPOT_SHARE, closer_estimate
from veneer.savings.commitments import room
from veneer.savings.commitments.draw import Draws, known_or_twin
from veneer.savings.commitments.usage import INSTANCES, Usage
from veneer.savings.steering.observed import Observed
from veneer.savings.steering.records import paused_until


class Situation:
    def __init__(self, config: Config, catalog: Catalog, observed: Observed) -> None:
        self.config, self.catalog, self.observed, self.now = config, catalog, observed, observed.now
        self.pools = {pool.name: pool for pool in observed.pools}
        self.paused = paused_until(observed.overlays, observed.pools) > self.now
        self.share = config.overlays.headroom_share / 100
        self.reported = room.still_held(observed.usage or Usage(), self.now)
        self.draws = Draws(self.reported, catalog)
        sampled = self.reported.refreshed.get(INSTANCES)
        # This cluster's launches and terminations that the source has not seen yet.
        self.changes = [] if sampled is None else observed.activity.since(sampled, self.reported.census)

    @cached_property
    def usage(self) -> Usage:
        """As it is now."""
        return room.adjusted(self.reported, self.changes, 1, self.catalog)

    @cached_property
    def shared(self) -> Usage:
        """As it would be if the clusters that share the commitments had launched what this one has."""
        if self.share == 1:
            return self.usage
        return room.adjusted(self.reported, self.changes, self.share, self.catalog)

    def without(self, nodes: Iterable[NodeClaim]) -> Usage:
        """As it would be if these nodes were gone."""
        return room.without(self.reported, self.changes, nodes, self.catalog)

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

    def price(self, node: NodeClaim) -> float:
        """What it costs an hour if no commitment pays for it."""
        name = node.instance_type
        listed = self.reported.list_prices.get(name) or closer_estimate(known_or_twin(name, self.catalog))
        if node.capacity_type == SPOT:
            return self.reported.spot_prices.get(name) or SPOT_SHARE * listed
        return listed
