"""Many clusters on one commitment, in simulated time. The results are the same on any machine."""

from collections.abc import Iterator
from statistics import fmean, median

from dev.bench.report import Row
from dev.bench.sharing.world import Setup, World
from veneer.savings.commitments.usage import COMPUTE, Scope, reservation

SEEDS, MINUTES, AT_REST_FROM = 5, 35, 30
FORTY = Setup(40, Scope(COMPUTE), nodes=400)
TEN_RIS = Setup(12, Scope(reservation("c5.xlarge")), nodes=10)


def _worlds(setup: Setup) -> list[World]:
    worlds = [World(setup._replace(seed=seed)) for seed in range(SEEDS)]
    for world in worlds:
        world.run(MINUTES)
    return worlds


def _measure(name: str, setup: Setup, least: float = 0, most_beyond: float = 0) -> Iterator[Row]:
    """The use and the excess are those of the worst run."""
    worlds = _worlds(setup)
    used = min(fmean(min(1, each) for each in world.since(AT_REST_FROM)) for world in worlds)
    beyond = max(0, max(max(world.demand) for world in worlds) - 1)
    filled = median(world.minutes_until(0.95) for world in worlds)
    replaced = median(sum(cluster.disrupted for cluster in world.clusters) for world in worlds)
    use, excess = f"{name}: used at rest", f"{name}: most bought beyond it"
    yield Row(use, f"{used:.1%}", f"{least:.0%}", used >= least) if least else Row(use, f"{used:.1%}")
    if most_beyond:
        yield Row(excess, f"{beyond:.1%}", f"under {most_beyond:.0%}", beyond < most_beyond)
    else:
        yield Row(excess, f"{beyond:.1%}")
    yield Row(f"{name}: minutes to 95%, and nodes replaced", f"{filled:.0f}, {replaced:.0f}")


def run() -> Iterator[Row]:
    yield from _measure("40 clusters, one plan", FORTY, least=0.97, most_beyond=0.03)
    yield from _measure("With headroomShare 2.5", FORTY._replace(headroom_share=2.5))
    yield from _measure("From Lumina", FORTY._replace(tags=False))
    yield from _measure("From Lumina, with 2.5", FORTY._replace(tags=False, headroom_share=2.5))
    yield from _measure("12 clusters, ten RIs", TEN_RIS, least=1)
    yield from _measure("With headroomShare 8", TEN_RIS._replace(headroom_share=8))
    yield from _measure("From Lumina", TEN_RIS._replace(tags=False))
    yield from _measure("From Lumina, with 8", TEN_RIS._replace(tags=False, headroom_share=8))
