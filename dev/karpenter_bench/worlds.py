"""Seeded random worlds: running clusters and commitments that nobody chose to suit Veneer."""

import random
from collections.abc import Iterator, Sequence

from dev.aws.fleets import Shortage
from dev.karpenter_bench.bill import RATE, Commitment, reserved
from dev.karpenter_bench.manifests import CAPACITY_TYPE, FAMILY, App, one_of
from dev.karpenter_bench.market import ON_DEMAND, SPOT, ZONES, Product
from dev.karpenter_bench.script import Interrupt, Outside, Pool, Scenario, Site, Step
from veneer.karpenter.fields import Json

WORLD_COUNT = 20
_PHASE = 6  # minutes: longer than the five for which Karpenter rests after a search that found nothing
_FAMILIES = ("m5", "m6a", "m6i", "c5", "c6a", "r5")
_SIZES = {"xlarge": 4, "2xlarge": 8, "4xlarge": 16}
_LIST_PRICE_OF_A_CPU = 0.05  # roughly, with the room that a node wastes


def world(seed: int) -> Scenario:
    draw = random.Random(seed)
    families = draw.sample(_FAMILIES, 3)  # the first two are those that commitments name
    names = "ab" if draw.random() < 0.2 else "a"
    sites = [_site(draw, name, families, draw.uniform(70, 170) / len(names)) for name in names]
    cpus = sum(app.replicas * app.cpu for site in sites for app in site.apps)
    dollars = cpus * _LIST_PRICE_OF_A_CPU * RATE * draw.choice([0.2, 0.4, 0.6, 0.8, 1.2])
    count = draw.randint(1, 4)
    commitments = [_commitment(draw, families[:2], dollars / count) for _ in range(count)]
    return Scenario(
        sites,
        commitments,
        minutes=3 * _PHASE,
        steps=dict(_steps(draw, families[0], dollars)),
        ends=_PHASE if draw.random() < 0.15 else 0,
        overlay_crd=draw.random() < 0.7,
    )


def _site(draw: random.Random, name: str, families: Sequence[str], cpus: float) -> Site:
    pools = [_pool(draw, name, families) for name in ("web", "data", "batch")[: draw.choice([1, 2, 2, 3])]]
    apps = [
        _app(draw, f"{pool.name}-{number}", pool.name, cpus / len(pools) / 2)
        for pool in pools
        for number in (1, 2)
    ]
    if draw.random() < 0.4:
        guarded = App("guarded", 2, 1, 2, team=draw.choice(pools).name)
        apps.append(draw.choice([guarded._replace(pdb=0), guarded._replace(do_not_disrupt=True)]))
    return Site(pools, apps, name)


def _pool(draw: random.Random, name: str, families: Sequence[str]) -> Pool:
    requirements = [one_of(CAPACITY_TYPE, *draw.choice([[SPOT, ON_DEMAND], [SPOT, ON_DEMAND], [ON_DEMAND]]))]
    if draw.random() < 0.6:
        requirements.append(one_of(FAMILY, *draw.sample(families, draw.randint(2, 3))))
    disruptions: list[Json] = [{}, {"budgets": [{"nodes": "1"}]}, {"consolidateAfter": "2m"}]
    [disruption] = draw.choices([*disruptions, {"consolidationPolicy": "WhenEmpty"}], [6, 2, 1, 1])
    return Pool(
        name,
        requirements,
        vcpus=draw.choice([(2, 16), (2, 32), (8, 48), (2, 64), (2, 96)]),
        disruption=disruption,
        grace=draw.choice(["", "", "2m"]),
        cover_cpu=draw.choice([400, 400, 400, 400, 32]),
    )


def _app(draw: random.Random, name: str, pool: str, cpus: float) -> App:
    cpu = draw.choice([1, 1.5, 2, 3, 3.5, 6])
    return App(
        name,
        replicas=max(2, round(cpus / cpu)),
        cpu=cpu,
        memory_gib=round(cpu * draw.choice([1, 2, 3, 3, 6])),
        spread=draw.random() < 0.2,
        pdb=draw.choice([None, None, "25%", 1]),
        team=pool,
        pool=pool if draw.random() < 0.1 else "",
    )


def _commitment(draw: random.Random, families: Sequence[str], dollars: float) -> Commitment:
    kind = draw.choice(["compute", "compute", "family", "family", "regional", "zonal"])
    family = draw.choice(families)
    if kind in ("compute", "family"):
        return Commitment(round(dollars, 2), family if kind == "family" else "")
    size = draw.choice(list(_SIZES))
    product = Product(f"{family}.{size}", _SIZES[size])
    count = max(1, round(dollars / RATE / product.list_price))
    return reserved(count, product.name, product.list_price, draw.choice(ZONES) if kind == "zonal" else "")


def _steps(draw: random.Random, family: str, dollars: float) -> Iterator[tuple[float, Step]]:
    """Each later phase begins with a change of load, and most with a mishap."""
    half = max(1, round(dollars / 2 / RATE / Product(f"{family}.xlarge", 4).list_price))
    mishaps: list[Step | None] = [
        Interrupt(0.4),
        Shortage(f"{family}.*", ON_DEMAND),
        Shortage(capacity_type=SPOT, zone=draw.choice(ZONES)),
        Outside(half, f"{family}.xlarge"),
        None,
        None,
    ]
    loads: list[Step] = [0.5, 0.7, 1.3, 1.5, "rollout"]
    for minute, mishap, load in zip(
        (_PHASE, 2 * _PHASE), draw.sample(mishaps, 2), draw.sample(loads, 2), strict=True
    ):
        if mishap:
            yield minute - 0.05, mishap
        yield minute, load


def summary(scenario: Scenario) -> str:
    """Such as "2 pools of up to 64 vCPUs; Compute, m5 RIs; interruptions"."""
    pools = [pool for site in scenario.sites for pool in site.pools]
    size = f"{len(pools)} pool{'s' * (len(pools) > 1)} of up to {max(max(p.vcpus) for p in pools)} vCPUs"
    if len(scenario.sites) > 1:
        size = f"{len(scenario.sites)} clusters, {size}"
    kinds = [
        f"{each.family or 'Compute'} {'zonal ' * bool(each.zone)}{'RIs' if each.reserved_type else 'plan'}"
        for each in scenario.commitments
    ]
    names: dict[type, str] = {Interrupt: "interruptions", Shortage: "sold out", Outside: "outside use"}
    mishaps = [names[type(step)] for step in scenario.steps.values() if type(step) in names]
    mishaps += ["one ends"] * bool(scenario.ends)
    return "; ".join(filter(None, [size, ", ".join(kinds), ", ".join(dict.fromkeys(mishaps))]))
