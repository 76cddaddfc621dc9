"""Looks at what runs on a few nodes, before one is moved. Watching every pod would cost far more memory."""

from collections.abc import Iterable
from functools import cache

from veneer.clients.kubernetes import NODES, PDBS, Cluster
from veneer.errors import InputError, UnavailableError
from veneer.reconciler.requested import is_daemon, running_on
from veneer.savings.steering.observed import Occupants
from veneer.scheduling.blockers import PDB, Tenants
from veneer.scheduling.pdbs import Pdb, parse_pdb
from veneer.scheduling.running import DO_NOT_DISRUPT
from veneer.scheduling.workload import parse_workload


def look_at(cluster: Cluster, nodes: Iterable[str], now: float) -> dict[str, Occupants]:
    @cache
    def pdbs_in(namespace: str) -> list[Pdb]:
        return [parse_pdb(raw) for raw in cluster.list(PDBS.within(namespace))]

    def occupants(node: str) -> Occupants:
        if cluster.get(NODES, node)["metadata"].get("annotations", {}).get(DO_NOT_DISRUPT) == "true":
            return Occupants(now, protected=f"the node has {DO_NOT_DISRUPT}")
        pods = list(running_on(cluster, node))
        namespaces = {pod["metadata"]["namespace"] for pod in pods}
        tenants = Tenants([node], [pdb for namespace in namespaces for pdb in pdbs_in(namespace)], now)
        for pod in pods:
            tenants.add(pod)
        for blocker in tenants.blockers(node):
            what = f"PDB {blocker.name}" if blocker.kind == PDB else f"{DO_NOT_DISRUPT} on {blocker.name}"
            return Occupants(now, protected=f"{what} protects it: {blocker.why}")
        evicted = (pod for pod in pods if not (is_daemon(pod) or pod["metadata"].get("deletionTimestamp")))
        return Occupants(now, tuple(parse_workload({**pod, "kind": "Pod"}) for pod in evicted))

    found = {}
    for node in dict.fromkeys(nodes):
        try:
            found[node] = occupants(node)
        except (UnavailableError, InputError) as error:  # what we can't check, we don't move
            found[node] = Occupants(now, protected=f"its pods can't be checked: {error}", failed=True)
    return found
