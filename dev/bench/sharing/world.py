"""Clusters in ten accounts that draw on one commitment. The real billing makes each reading."""

import math
import random
from collections import Counter, defaultdict
from typing import NamedTuple

from dev.aws import market
from dev.bench.sharing.cluster import SIZES, Cluster
from dev.cluster.lumina import REGION
from veneer.config import Config
from veneer.config.sources import ORGANIZATION
from veneer.files.catalog import load_catalog
from veneer.karpenter.labels import ON_DEMAND
from veneer.savings.commitments.billing import Commitment, Demand, Product
from veneer.savings.commitments.flexibility import units
from veneer.savings.commitments.usage import STALE_AFTER, Kind, Nodes, Scope, Usage
from veneer.sources.aws.inventory import Fleet, Purchase
from veneer.sources.aws.reading import Seen, Where, snapshot_of
from veneer.sources.aws.snapshot import Snapshot
from veneer.sources.aws.view import usage_from

_START, _STEP, _PERIOD = 1_800_000_000, 10, 60
_NO_CAP = 10_000
_ACCOUNTS = [f"{number + 1:012}" for number in range(10)]
_PRICES = {name: market.list_price(name) for name in SIZES.values()}
_RATES = {Product(name, REGION): price * market.PLAN_SHARE["Compute"] for name, price in _PRICES.items()}
_OUTSIDER = Demand(Product(SIZES[4], REGION), f"{REGION}a", _ACCOUNTS[-1])


class Setup(NamedTuple):
    clusters: int
    scope: Scope
    nodes: int  # how many c5.xlarge the commitment pays for
    source: str = "published"  # with aws, each cluster reads at a moment of its own
    tags: bool = True  # Lumina shows none
    headroom_share: float = 100
    seed: int = 0


class World:
    """From the fourth on, one cluster in five runs no Veneer, and one has a cap that it soon reaches.

    The loads are unequal. Those of the other clusters add up to 1.5 times the commitment.
    """

    def __init__(self, setup: Setup) -> None:
        self.now, self.outside = _START + setup.seed * 1000, 0  # c5.xlarge that run outside Kubernetes
        self.demand: list[float] = []  # at each step: all on-demand instances, over the commitment
        self._setup, self._rng, catalog = setup, random.Random(setup.seed), load_catalog()
        self.clusters, self._loads, self._phases = [], {}, {}
        sizes = [self._rng.lognormvariate(0, 0.8) for _ in range(setup.clusters)]
        caps = [{3: 0, 4: 16}.get(number % 5, _NO_CAP) for number in range(setup.clusters)]
        uncapped = sum(size for size, cap in zip(sizes, caps, strict=True) if cap == _NO_CAP)
        for number, (size, cap) in enumerate(zip(sizes, caps, strict=True)):
            settings = {
                "commitments": {"source": "aws"},
                "aws": {"accountId": _ACCOUNTS[number % len(_ACCOUNTS)], "region": REGION},
                "cover": {"enabled": True},
                "overlays": {"headroomShare": setup.headroom_share},
            }
            cluster = Cluster(f"c{number}", Config.model_validate(settings), catalog, cap, self._rng)
            self._loads[cluster] = max(16, round(1.5 * 4 * setup.nodes * size / uncapped))
            self._phases[cluster] = self._rng.randrange(0, _PERIOD, _STEP)
            cluster.run(self._loads[cluster] // 2, self.now - 3600)
            self._loads[cluster] -= self._loads[cluster] // 2
            self.clusters.append(cluster)
        self._published = self._read()

    def run(self, minutes: int) -> None:
        """Half of each cluster's load was there at the start. The rest comes in bursts, at any moment."""
        for _ in range(minutes * 60 // _STEP):
            self.now += _STEP
            if self._setup.source == "aws" or self.now % _PERIOD == 0:
                self._published = self._read()
            for cluster in self.clusters:
                lag = (
                    self._phases[cluster]
                    if self._setup.source == "aws"
                    else _STEP + self._phases[cluster] % 30
                )
                if self.now % _PERIOD == lag:
                    cluster.hear(self._usage(cluster), self.now)
                if self._loads[cluster] and self._rng.random() < _STEP / 90:
                    burst = min(self._loads[cluster], max(16, self._loads[cluster] // 2))
                    self._loads[cluster] -= burst
                    cluster.run(burst, self.now)
                cluster.consolidate(self.now)
            on_demand = (c for each in self.clusters for c in each.claims if c.capacity_type == ON_DEMAND)
            size = sum(units(claim.instance_type) for claim in on_demand) / units(SIZES[4])
            self.demand.append((size + self.outside) / self._setup.nodes)

    def since(self, minute: int) -> list[float]:
        return self.demand[minute * 60 // _STEP :]

    def minutes_until(self, low: float, high: float = math.inf, since: int = 0) -> float:
        """Until the demand is first between these."""
        steps = enumerate(self.since(since), 1)
        return next((step * _STEP / 60 for step, demand in steps if low <= demand <= high), math.inf)

    def _usage(self, cluster: Cluster) -> Usage:
        usage = usage_from(self._published, cluster.config, self.now)
        return usage if self._setup.tags else usage._replace(peers=())

    def _read(self) -> Snapshot:
        fleets = {a: Fleet(defaultdict(list), Counter(), Counter(), {}, Counter()) for a in _ACCOUNTS}
        fleets[_OUTSIDER.account].on_demand[_OUTSIDER] = self.outside
        for cluster in self.clusters:
            account = cluster.config.aws.account_id
            fleet, pools = fleets[account], defaultdict[str, Nodes](Nodes)
            fleet.pools[cluster.name] = pools
            for claim in cluster.claims:
                fleet.ids[cluster.name].append(claim.instance_id)
                running = fleet.on_demand if claim.capacity_type == ON_DEMAND else fleet.spot
                running[Demand(Product(claim.instance_type, REGION), claim.zone, account)] += 1
                pools[claim.pool] = pools[claim.pool].and_one(units(claim.instance_type), claim.launched)
        seen = Seen(
            time=self.now,
            refreshed=dict.fromkeys(STALE_AFTER, self.now),
            accounts=_ACCOUNTS,
            regions=[REGION],
            purchases=[Purchase(self._commitment(), ends=2 * _START)],
            fleets={Where(account, REGION): fleet for account, fleet in fleets.items()},
            cluster_regions=[REGION],
            list_prices={REGION: _PRICES},
        )
        return snapshot_of(seen, ORGANIZATION)

    def _commitment(self) -> Commitment:
        scope, nodes = self._setup.scope, self._setup.nodes
        if scope.target.kind is Kind.RESERVED:
            return Commitment(scope, nodes, account=_ACCOUNTS[0], region=REGION)
        return Commitment(scope, nodes * _RATES[_OUTSIDER.product], _RATES, _ACCOUNTS[0])
