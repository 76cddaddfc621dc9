"""`veneer impact` on a large cluster, for a change that replaces every node."""

import json
import tempfile
import time
from pathlib import Path

from dev.bench import fleet, large
from dev.bench.large import APPS, NAMESPACE, NODE_COUNT, POD_COUNT, POOLS
from dev.bench.report import Row
from dev.bench.terminal import on_a_terminal
from dev.cluster.control_plane import ControlPlane
from veneer.clients.kubernetes import NODECLAIMS, NODEPOOLS, NODES, PDBS, PODS, Cluster, Resource
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import NODEPOOL


def _claim(number: int) -> Json:
    claim = fleet.nodeclaim(f"n{number}", "m5.2xlarge", "spot")
    claim["metadata"]["labels"][NODEPOOL] = f"pool-{number % POOLS}"
    return claim


def _populate(api: Cluster) -> None:
    api.create(Resource("v1", "serviceaccounts", NAMESPACE), {"metadata": {"name": "default"}})
    fleet.create_all(api, NODEPOOLS, map(fleet.pool, range(POOLS)))
    fleet.create_all(api, NODECLAIMS, map(_claim, range(NODE_COUNT)))
    for number in range(NODE_COUNT):
        api.call(
            "PATCH", f"{NODECLAIMS.path(f'n{number}')}/status", {"status": {"nodeName": f"ip-n{number}"}}
        )
    fleet.create_all(api, NODES, ({"metadata": {"name": f"ip-n{n}"}} for n in range(NODE_COUNT)))
    fleet.create_all(api, PDBS.within(NAMESPACE), map(large.pdb, range(APPS)))
    fleet.create_all(api, PODS.within(NAMESPACE), map(large.pod, range(POD_COUNT)))


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch, ControlPlane(Path(scratch)) as plane:
        _populate(plane.api)
        pools = [fleet.pool(number) for number in range(POOLS)]
        for pool in pools:
            pool["spec"]["template"]["metadata"] = {"labels": {"team": "new"}}
        change = Path(scratch, "change.json")
        change.write_text(json.dumps(pools))
        report, seconds, megabytes, steps = on_a_terminal("impact", change, "--kubeconfig", plane.kubeconfig)
        started = time.perf_counter()
        listed = sum(1 for _ in plane.api.list(PODS))
        bare = time.perf_counter() - started
        size = len(json.dumps(plane.api.get(PODS.within(NAMESPACE), "app-0-0"), separators=(",", ":")))
        replaced = [node for pool in report["nodePools"] for node in pool["replaced"]]
    if (listed, sum(bool(node["blockers"]) for node in replaced)) != (POD_COUNT, NODE_COUNT):
        raise RuntimeError("veneer impact did not find every node replaced, and blocked by a PDB")
    return [
        Row(
            f"`impact` on {NODE_COUNT:,} nodes, {POD_COUNT:,} pods of {size / 1000:.0f} kB, {APPS:,} PDBs",
            f"{seconds:.1f} s; a bare list of the pods {bare:.1f} s; "
            f"{megabytes:.0f} MB; {steps} steps of progress",
            "under 30 s and 500 MB, with progress",
            seconds < 30 and megabytes < 500 and steps > 1,
        )
    ]
