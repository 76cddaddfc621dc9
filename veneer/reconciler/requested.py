"""How much of each cover pool's CPU its pods ask for: an empty node uses a commitment and saves nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from veneer.clients.kubernetes import PODS, Cluster
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.quantities import CPU, ONE
from veneer.karpenter.unreadable import read_all
from veneer.scheduling.workload import Workload, parse_workload


def pods_on(cluster: Cluster, node: str) -> Iterator[tuple[Workload, bool]]:
    """Each with whether it is a DaemonSet's. The API server answers this from an index in its cache."""
    running = f"spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed"
    for raw in cluster.list(PODS, fieldSelector=running, resourceVersion="0"):
        daemon = any(owner["kind"] == "DaemonSet" for owner in raw["metadata"].get("ownerReferences", ()))
        yield from ((pod, daemon) for pod in read_all([{**raw, "kind": "Pod"}], parse_workload)[0])


def requested_cpu(cluster: Cluster, claims: Iterable[NodeClaim]) -> dict[str, float]:
    """By pool."""
    requested: dict[str, float] = defaultdict(float)
    for claim in claims:
        if claim.node:
            requested[claim.pool] += (
                sum(pod.requests.get(CPU, 0) for pod, _ in pods_on(cluster, claim.node)) / ONE
            )
    return requested
