"""One scenario under one policy and seed."""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

from dev.simulation.aws import Account, Place
from dev.simulation.cluster import Cluster
from dev.simulation.demand import DAY, HOUR, TICK, demand
from dev.simulation.scenarios import PLAN_RATE, Policy, Scenario
from veneer.karpenter.labels import ON_DEMAND
from veneer.sources.lumina.series import read_usage

_LUMINA_EVERY = 300
_CONSOLIDATION_EVERY = 30
_TO_REACH_VENEER = 60  # two scrapes and a poll


class Outcome(NamedTuple):
    cost: float
    least_cost: float  # with the commitments used exactly
    replaced_per_day: float
    writes_per_day: float
    plan_use: list[float]  # each minute: on-demand nodes as a share of those that the Compute plan covers


def simulate(scenario: Scenario, policy: Policy, seed: int, days: float = 3, warm_up: float = 1) -> Outcome:
    start, end = int(warm_up * DAY), int((warm_up + days) * DAY)
    account = Account(scenario)
    needs = [
        demand(scenario.nodes, scenario.bursts, end, random.Random(f"demand {seed} {n}"))
        for n in range(scenario.clusters)
    ]
    clusters = [
        Cluster(scenario, policy, random.Random(f"nodes {seed} {n}")) for n in range(scenario.clusters)
    ]
    hours: list[dict[Place, float]] = [defaultdict(float) for _ in range(start, end, HOUR)]
    plan_use, running, sampled, usage = [], Counter[Place](), None, None
    for now in range(0, end, TICK):
        if now == start:
            for cluster in clusters:
                cluster.replaced = cluster.writes = 0
        if now % _LUMINA_EVERY == 0:
            sampled = read_usage(account.sample(running, now), clusters[0].config)
        if arrived := now % _LUMINA_EVERY == _TO_REACH_VENEER:
            usage = sampled
        running = Counter()
        for cluster, needed in zip(clusters, needs, strict=True):
            if now % _CONSOLIDATION_EVERY == 0:
                cluster.consolidate(now)
            cluster.scale(needed[now // TICK], now)
            if arrived or cluster.changed:
                cluster.reconcile(usage, now)
            running.update(cluster.running)
        if now >= start:
            _meter(hours[(now - start) // HOUR], running)
            if account.compute and now % 60 == 0:
                on_demand = sum(n for place, n in running.items() if place.capacity_type == ON_DEMAND)
                plan_use.append(on_demand * PLAN_RATE / account.compute)
    return Outcome(
        sum(account.cover(hour).cost for hour in hours),
        sum(account.least_cost(hour) for hour in hours),
        sum(cluster.replaced for cluster in clusters) / days,
        sum(cluster.writes for cluster in clusters) / days,
        plan_use,
    )


def _meter(hour: dict[Place, float], running: Counter[Place]) -> None:
    for place, count in running.items():
        hour[place] += count * TICK / HOUR


def share_kept(outcomes: list[Outcome], without: list[Outcome]) -> float:
    """Of the attainable saving. `without` are the same seeds with no overlays."""
    baseline = sum(outcome.cost for outcome in without)
    return (baseline - sum(o.cost for o in outcomes)) / (baseline - sum(o.least_cost for o in outcomes))
