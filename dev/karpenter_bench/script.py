"""What a scenario can say: which clusters there are, what is committed, and what happens when."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from dev.aws.fleets import Shortage
from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.manifests import App, node_pool
from dev.karpenter_bench.market import REGION
from veneer.karpenter.fields import Json

_FROM_AWS = {"commitments": {"source": "aws", "regions": [REGION]}}

# Veneer's settings. Those that don't name a source read Lumina.
STEERING: dict[str, Json] = {
    "none": {},
    "cautious": {},
    "fill": {"overlays": {"preset": "fill"}},
    "cover": {"cover": {"enabled": True}} | _FROM_AWS,
    "cover-lumina": {"cover": {"enabled": True}},
    "move": {"cover": {"enabled": True, "move": True}} | _FROM_AWS,
    "move-lumina": {"cover": {"enabled": True, "move": True}},
}


class Pool(NamedTuple):
    name: str
    requirements: Sequence[Json]
    vcpus: tuple[int, int] = (2, 16)
    disruption: Json | None = None
    grace: str = ""
    cover_cpu: int = 400

    def manifest(self, covered: bool) -> Json:
        annotations = {"veneer.io/cover-cpu": str(self.cover_cpu)} if covered and self.cover_cpu else {}
        return node_pool(self.name, self.requirements, annotations, self.vcpus, self.disruption, self.grace)


class Site(NamedTuple):
    """One cluster."""

    pools: Sequence[Pool]
    apps: Sequence[App]
    name: str = "bench"


class Interrupt(NamedTuple):
    share: float  # of the spot instances


class Outside(NamedTuple):
    """On-demand machines outside Kubernetes, in place of any earlier ones."""

    machines: int
    instance_type: str


# A number multiplies the load.
Step = float | Literal["rollout", "kill Veneer"] | Interrupt | Outside | Shortage


class Scenario(NamedTuple):
    sites: Sequence[Site]
    commitments: Sequence[Commitment]
    minutes: float
    measured_from: float = 5  # the bill and the commitments' use are means from this minute on
    steps: Mapping[float, Step] = {}  # by minute
    running: bool = True  # the pods run first, and Veneer starts at minute 0. Otherwise it is the reverse.
    ends: float = 0  # the minute at which the first commitment ends, if it does
    overlay_crd: bool = True  # otherwise it is left out wherever the steering can do without it
    steering: str = "none"
    runs: int = 1

    def cut(self, minutes: float) -> "Scenario":
        """No longer than this."""
        steps = {minute: step for minute, step in self.steps.items() if round(minute) < minutes}
        return self._replace(minutes=min(minutes, self.minutes), steps=steps)

    @property
    def uses_overlays(self) -> bool:
        return self.steering != "none" and not self.steering.startswith("move")
