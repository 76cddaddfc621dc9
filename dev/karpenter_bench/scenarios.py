"""What is run. A run's name is its scenario's, such as `busy.fill`, and a number."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from dev.karpenter_bench.bill import Commitment, reserved
from dev.karpenter_bench.manifests import CAPACITY_TYPE, FAMILY, ZONE, App, one_of
from dev.karpenter_bench.market import ON_DEMAND, REGION, SPOT, ZONES
from veneer.karpenter.fields import Json

Step = float | Literal["rollout", "commitment ends", "kill Veneer"]  # a number multiplies the load

STEERING: dict[str, Json] = {
    "cautious": {},
    "fill": {"overlays": {"preset": "fill"}},
    "cover": {"cover": {"enabled": True}},
    "cover-aws": {"cover": {"enabled": True}, "commitments": {"source": "aws", "regions": [REGION]}},
}
COMMITMENTS = {
    "plan": Commitment(3, "m5"),
    "ris": reserved(5, "m5.4xlarge", list_price=0.768),
    "tenth": Commitment(0.5, "m5"),
    "compute": Commitment(3.5),
}


class Scenario(NamedTuple):
    requirements: Sequence[Json]
    apps: Sequence[App]
    minutes: int
    measured_from: int  # the bill and the commitment's use are means from this minute on
    still_from: int  # replacements from this minute on are counted apart
    commitments: Sequence[str]  # Veneer sees the first. Without Veneer, one run is billed under each.
    steering: str = "none"
    steps: Mapping[float, Step] = {}
    runs: int = 1


_APPS = [App("web", 30, 1.5, 5), App("api", 40, 1, 3), App("jobs", 20, 3, 10)]
_SPREAD = [_APPS[0]._replace(spread=True), *_APPS[1:]]
_M5_OR_M6A = [one_of(CAPACITY_TYPE, ON_DEMAND), one_of(FAMILY, "m5", "m6a")]

_IDLE = Scenario(_M5_OR_M6A, _APPS, 24, measured_from=12, still_from=12, commitments=["plan", "ris", "tenth"])
_LAYOUTS = {
    "1zone": _IDLE._replace(requirements=[*_M5_OR_M6A, one_of(ZONE, ZONES[0])]),
    "3zones": _IDLE,
    "spread": _IDLE._replace(apps=_SPREAD),
}
_BUSY = Scenario(
    [one_of(CAPACITY_TYPE, SPOT, ON_DEMAND)],
    [*_SPREAD, App("cache", 20, 0.5, 3), App("build", 10, 3.5, 7)],
    30,
    measured_from=1,
    still_from=24,
    commitments=["compute"],
    steps={4: 1.5, 8: 1, 12: "rollout", 16: 0.7, 20: 1.3, 24: 1},
    runs=3,
)
_COVERED = _BUSY._replace(steering="cover", runs=1)


def _all() -> Iterator[tuple[str, Scenario]]:
    for steering in ("none", "fill", "cover", "cover-aws"):
        yield f"busy.{steering}", _BUSY._replace(steering=steering)
    for layout, idle in _LAYOUTS.items():
        yield f"idle.{layout}.none", idle
        for kind in ("plan", "ris"):
            for preset in ("cautious", "fill"):
                yield f"idle.{layout}.{kind}.{preset}", idle._replace(commitments=[kind], steering=preset)
            if layout != "spread":
                covered = idle._replace(commitments=[kind], steering="cover", still_from=6)
                yield f"idle.{layout}.{kind}.cover", covered
                if kind == "plan":
                    yield f"idle.{layout}.plan.cover-aws", covered._replace(steering="cover-aws")
    yield "idle.3zones.tenth.cautious", _IDLE._replace(commitments=["tenth"], steering="cautious")
    ends = _COVERED._replace(minutes=20, measured_from=17, still_from=4, steps={4: "commitment ends"})
    yield "ends.cover", ends
    killed = _COVERED._replace(minutes=12, measured_from=6)
    yield "killed.filling.cover", killed._replace(still_from=0, steps={0.1: "kill Veneer", 6: 2})
    yield "killed.full.cover", killed._replace(still_from=5, steps={5: "kill Veneer", 6: 2})


SCENARIOS = dict(_all())
