"""What is run. A run's name is its scenario's, such as `busy.move`, and a number."""

from collections.abc import Iterator

from dev.karpenter_bench.bill import Commitment, reserved
from dev.karpenter_bench.manifests import CAPACITY_TYPE, FAMILY, ZONE, App, one_of
from dev.karpenter_bench.market import ON_DEMAND, SPOT, ZONES
from dev.karpenter_bench.script import STEERING, Outside, Pool, Scenario, Site
from dev.karpenter_bench.worlds import WORLD_COUNT, world

__all__ = ["SCENARIOS", "STEERING"]

_MIXED = Pool("main", [one_of(CAPACITY_TYPE, SPOT, ON_DEMAND)])
_M5_OR_M6A = Pool("main", [one_of(CAPACITY_TYPE, ON_DEMAND), one_of(FAMILY, "m5", "m6a")])
_APPS = [App("web", 30, 1.5, 5), App("api", 40, 1, 3), App("jobs", 20, 3, 10)]
_SPREAD = [_APPS[0]._replace(spread=True), *_APPS[1:]]
_OTHERS = [App("cache", 20, 0.5, 3), App("build", 10, 3.5, 7)]


def _times(factor: float) -> list[App]:
    """120 pods that ask for 190 CPUs, times this."""
    return [app._replace(replicas=round(app.replicas * factor)) for app in (*_APPS, *_OTHERS)]


def _large(pool: Pool, commitment: Commitment) -> Scenario:
    site = Site([pool._replace(vcpus=(2, 64))], _times(2))
    return Scenario([site], [commitment], minutes=25, steps={7: 0.65, 13: 1, 19: 0.75})


_BUSY = Scenario(
    [Site([_MIXED], [*_SPREAD, *_OTHERS])],
    [Commitment(3.5)],
    minutes=30,
    measured_from=1,
    steps={4: 1.5, 8: 1, 12: "rollout", 16: 0.7, 20: 1.3, 24: 1},
    running=False,
)
_SHARED = Scenario(
    [Site([_MIXED], _times(factor), name) for name, factor in (("a", 1), ("b", 0.6), ("c", 0.2))],
    [Commitment(8)],
    minutes=22,
    steps={9: Outside(15, "m5.2xlarge"), 15: Outside(0, "m5.2xlarge")},
)
_ONE_ZONE = _M5_OR_M6A._replace(requirements=[*_M5_OR_M6A.requirements, one_of(ZONE, ZONES[0])])
_IDLE = Scenario([Site([_M5_OR_M6A], _APPS)], [Commitment(3, "m5")], 20, measured_from=10, running=False)
_ENDS = _BUSY._replace(minutes=20, measured_from=5, steps={}, running=True, ends=6)
_KILLED = _BUSY._replace(minutes=12, measured_from=6)

_USUAL = ("none", "cover", "move")
_EVERY = tuple(STEERING)


def _families() -> Iterator[tuple[str, Scenario, tuple[str, ...]]]:
    """Each with the kinds of steering that it is run under."""
    yield "large.compute", _large(_MIXED, Commitment(3.5))._replace(runs=3), _USUAL
    yield "large.family", _large(_M5_OR_M6A, Commitment(6, "m5"))._replace(runs=3, overlay_crd=False), _USUAL
    yield "busy", _BUSY._replace(runs=3), _EVERY
    yield "shared", _SHARED, _USUAL
    yield "idle.plan", _IDLE, _EVERY
    yield "idle.ris", _IDLE._replace(commitments=[reserved(5, "m5.4xlarge", list_price=0.768)]), _EVERY
    yield "idle.tenth", _IDLE._replace(commitments=[Commitment(0.5, "m5")]), ("none", "cautious")
    yield "idle.1zone", _IDLE._replace(sites=[Site([_ONE_ZONE], _APPS)]), _EVERY
    yield "idle.spread", _IDLE._replace(sites=[Site([_M5_OR_M6A], _SPREAD)]), _EVERY
    yield "ends", _ENDS, _USUAL
    yield "killed.filling", _KILLED._replace(steps={0.1: "kill Veneer", 6: 2}), ("cover", "move")
    yield "killed.full", _KILLED._replace(steps={5: "kill Veneer", 6: 2}), ("cover", "move")
    for seed in range(1, WORLD_COUNT + 1):
        yield f"world.{seed:02}", world(seed), _USUAL


SCENARIOS = {
    f"{name}.{steering}": scenario._replace(steering=steering)
    for name, scenario, kinds in _families()
    for steering in kinds
}
