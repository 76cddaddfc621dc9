"""A cluster's pods, taken one at a time. Replicas are read once and counted, so that little is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from veneer.errors import InputError
from veneer.karpenter.fields import Json
from veneer.karpenter.quantities import Resources
from veneer.scheduling.blockers import ONE_TO_A_NODE, Tenants
from veneer.scheduling.fit import demand
from veneer.scheduling.neighbours import Neighbours
from veneer.scheduling.pdbs import Pdb
from veneer.scheduling.waiting import ENDED
from veneer.scheduling.workload import Workload, parse_workload
from veneer.times import parse_timestamp
from veneer.why.testimony import Statement, conditions

_PLACING = (
    "nodeSelector",
    "tolerations",
    "topologySpreadConstraints",
    "overhead",
    "resources",
    "resourceClaims",
)


@dataclass(frozen=True, eq=False)
class Shape:
    """What the replicas of one controller have in common."""

    workload: Workload
    requests: Resources
    daemon: bool  # it belongs to its node, and goes with it
    unreadable: str = ""


class Waiting(NamedTuple):
    name: str  # with its namespace
    shape: Shape
    created: float
    gates: tuple[str, ...]
    scheduled: Statement  # what kube-scheduler says


class _Everything:
    def __contains__(self, _: object) -> bool:
        return True


class Occupancy:
    def __init__(self, pdbs: Iterable[Pdb], now: float) -> None:
        self.tenants = Tenants(_Everything(), pdbs, now)
        self.neighbours = Neighbours(complete=True)
        self.on_node: dict[str, Counter[Shape]] = defaultdict(Counter)
        self.waiting: list[Waiting] = []
        self._shapes: dict[bytes, Shape] = {}

    def add(self, pod: Json) -> None:
        metadata, node = pod["metadata"], pod["spec"].get("nodeName")
        if "deletionTimestamp" in metadata or pod["status"].get("phase") in ENDED:
            return
        shape = self._shape(pod)
        if node:
            self.tenants.add(pod)
            self.on_node[node][shape] += 1
            self.neighbours.add(metadata["namespace"], metadata.get("labels", {}), node, shape.workload.rules)
        else:
            self.waiting.append(
                Waiting(
                    f"{metadata['namespace']}/{metadata['name']}",
                    shape,
                    parse_timestamp(metadata.get("creationTimestamp")) or 0,
                    tuple(gate["name"] for gate in pod["spec"].get("schedulingGates", ())),
                    conditions(pod).get("PodScheduled", Statement()),
                )
            )

    def requested(self, node: str, daemons: bool = True) -> dict[str, int]:
        requested: dict[str, int] = defaultdict(int)
        for shape, pods in self.on_node.get(node, {}).items():
            if daemons or not shape.daemon:
                for name, amount in shape.requests.items():
                    requested[name] += amount * pods
        return requested

    def movers(self, node: str) -> dict[Shape, int]:
        """The pods that need another place if the node goes."""
        return {shape: pods for shape, pods in self.on_node.get(node, {}).items() if not shape.daemon}

    def _shape(self, pod: Json) -> Shape:
        metadata, spec = pod["metadata"], pod["spec"]
        owner = next(iter(metadata.get("ownerReferences", ())), None)
        daemon = owner is not None and owner["kind"] in ONE_TO_A_NODE
        # An autoscaler or a webhook may give each replica other requests, so the owner alone isn't enough.
        key = orjson.dumps(
            [
                metadata["namespace"],
                owner["name"] if owner else metadata["name"],
                daemon or spec.get("affinity"),  # a DaemonSet's names the node
                [spec.get(name) for name in _PLACING],
                [each.get("resources") for each in (*spec["containers"], *spec.get("initContainers", ()))],
                [
                    each.get("persistentVolumeClaim", metadata["name"])
                    for each in spec.get("volumes", ())
                    if "persistentVolumeClaim" in each or "ephemeral" in each
                ],
            ]
        )
        if (shape := self._shapes.get(key)) is None:
            name = f"{metadata['namespace']}/{(owner or metadata)['name']}"
            try:
                workload, problem = parse_workload({**pod, "kind": "Pod"})._replace(name=name), ""
            except InputError as error:
                workload, problem = Workload(name, {}, namespace=metadata["namespace"]), str(error)
            shape = self._shapes[key] = Shape(workload, demand(workload), daemon, problem)
        return shape
