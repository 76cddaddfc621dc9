"""How much of each cover pool's CPU its pods ask for: an empty node uses a commitment and saves nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from veneer.clients.kubernetes import PODS, Cluster
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.quantities import CPU, ONE
from veneer.karpenter.unreadable import read_all
from veneer.scheduling.workload import Workload, parse_workload


def running_on(cluster: Cluster, node: str) -> Iterator[Json]:
    """The API server answers this from an index in its cache."""
    running = f"spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed"
    return cluster.list(PODS, fieldSelector=running, resourceVersion="0")


def is_daemon(pod: Json) -> bool:
    """A static pod, which its Node owns, goes with the node as a DaemonSet's does."""
    return any(owner["kind"] in ("DaemonSet", "Node") for owner in pod["metadata"].get("ownerReferences", ()))


def pods_on(cluster: Cluster, node: str) -> Iterator[tuple[Workload, bool]]:
    """Each with whether it is a DaemonSet's."""
    for raw in running_on(cluster, node):
        yield from ((pod, is_daemon(raw)) for pod in read_all([{**raw, "kind": "Pod"}], parse_workload)[0])


def requested_cpu(cluster: Cluster, claims: Iterable[NodeClaim]) -> dict[str, float]:
    """By pool."""
    requested: dict[str, float] = defaultdict(float)
    for claim in claims:
        if claim.node:
            requested[claim.pool] += (
                sum(pod.requests.get(CPU, 0) for pod, _ in pods_on(cluster, claim.node)) / ONE
            )
    return requested
