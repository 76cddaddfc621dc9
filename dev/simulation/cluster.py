"""One cluster: its nodes, Karpenter acting on them, and Veneer watching."""

import heapq
import itertools
import random
from collections import Counter, defaultdict
from functools import cache

from dev.cluster.lumina import ACCOUNT, REGION
from dev.simulation.aws import Place
from dev.simulation.demand import HOUR
from dev.simulation.karpenter import Market, offer
from dev.simulation.scenarios import Policy, Scenario
from veneer.config import Config
from veneer.files.catalog import load_catalog
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.overlay import Overlay
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Observed, plan
from veneer.savings.steering.choices import Memory

_MOST_LAUNCHES = 25  # in one tick
_MEAN_LIFETIME = 6 * HOUR
_catalog = cache(load_catalog)


class Cluster:
    def __init__(self, scenario: Scenario, policy: Policy, rng: random.Random) -> None:
        share = {"headroomShare": 100 / scenario.clusters} if policy.ledger else {}
        aws = {"accountId": ACCOUNT, "region": REGION}
        self.config = Config.model_validate({"aws": aws, "overlays": share | policy.overlays})
        self.running: Counter[Place] = Counter()
        self.replaced = self.writes = 0
        self._scenario, self._rng = scenario, rng
        self._pool, self._prices = offer(scenario, _catalog())
        self._nodes: dict[Place, list[str]] = defaultdict(list)
        self._places: dict[str, Place] = {}
        self._deaths: list[tuple[float, str]] = []
        self._uids = map(str, itertools.count())
        self._ledger = Ledger() if policy.ledger else None
        self._memory = Memory()
        self._overlays: dict[str, Overlay] = {}
        self._markets: dict[str, Market] = {}
        self._market = self._market_now()
        self.changed = False  # since the last pass

    def scale(self, needed: int, now: float) -> None:
        """All launches of a tick see the same overlays: Veneer hears of a batch only once it is bought."""
        while self._deaths and self._deaths[0][0] <= now:
            if (uid := heapq.heappop(self._deaths)[1]) in self._places:
                self._terminate(uid, now)
        if (surplus := len(self._places) - needed) > 0:
            for uid in self._rng.sample(list(self._places), surplus):
                self._terminate(uid, now)
        for _ in range(min(_MOST_LAUNCHES, -surplus)):
            self._launch(self._market.launches[self._rng.choice(self._scenario.sizes)], now)

    def consolidate(self, now: float) -> None:
        replacements = self._market.replacements
        if places := [place for place in replacements if self.running[place]]:
            [place] = self._rng.choices(places, [self.running[place] for place in places])
            self._terminate(self._rng.choice(self._nodes[place]), now)
            self._launch(replacements[place], now)
            self.replaced += 1

    def reconcile(self, usage: Usage | None, now: float) -> None:
        observed = Observed(now, [self._pool], self._overlays, usage)
        if self._ledger:
            observed = observed._replace(activity=self._ledger.activity(now))
        planned = plan(self.config, _catalog(), observed, self._memory)
        self._memory, self.changed = planned.memory, False
        if planned.overlays != self._overlays:
            names = {*planned.overlays, *self._overlays}
            self.writes += sum(planned.overlays.get(name) != self._overlays.get(name) for name in names)
            self._overlays = planned.overlays
            self._market = self._market_now()

    def _market_now(self) -> Market:
        if (key := repr(self._overlays)) not in self._markets:
            self._markets[key] = Market(self._pool, self._prices, list(self._overlays.values()), _catalog())
        return self._markets[key]

    def _launch(self, choices: list[Place], now: float) -> None:
        uid, place = next(self._uids), self._rng.choice(choices)
        self._places[uid] = place
        self._nodes[place].append(uid)
        self.running[place] += 1
        heapq.heappush(self._deaths, (now + self._rng.expovariate(1 / _MEAN_LIFETIME), uid))
        if self._ledger:
            self._ledger.record(NodeClaim(uid, *place, launched=now))
            self.changed = True

    def _terminate(self, uid: str, now: float) -> None:
        place = self._places.pop(uid)
        self._nodes[place].remove(uid)
        self.running[place] -= 1
        if self._ledger:
            self._ledger.remove(uid, now)
            self.changed = True
