"""`veneer impact` on a large cluster, for a change that replaces every node."""

import json
import os
import pty
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from dev.bench import fleet
from dev.bench.report import Row
from dev.cluster.control_plane import ControlPlane
from veneer.clients.kubernetes import NODECLAIMS, NODEPOOLS, NODES, PDBS, PODS, Cluster, Resource
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import NODEPOOL

POOLS, NODE_COUNT, POD_COUNT, APPS = 20, 2000, 60_000, 3000
_NAMESPACE = "default"


def _claim(number: int) -> Json:
    claim = fleet.nodeclaim(f"n{number}", "m5.2xlarge", "spot")
    claim["metadata"]["labels"][NODEPOOL] = f"pool-{number % POOLS}"
    return claim


def _pod(number: int) -> Json:
    """As stored, with its defaults and managed fields, it is about as large as a real Deployment's."""
    app = f"app-{number % APPS}"
    container = {
        "name": "app",
        "image": f"registry.example/{app}:1.0",
        "env": [{"name": f"SETTING_{n}", "value": f"value-{number}-{n}"} for n in range(20)],
        "ports": [{"containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
        "resources": {"requests": {"cpu": "200m", "memory": "512Mi"}, "limits": {"memory": "512Mi"}},
    }
    # The garbage collector leaves a pod alone while it doesn't know the owner's group.
    owner = {
        "apiVersion": "bench.example/v1",
        "kind": "ReplicaSet",
        "name": app,
        "uid": app,
        "controller": True,
    }
    return {
        "metadata": {"name": f"{app}-{number}", "labels": {"app": app}, "ownerReferences": [owner]},
        "spec": {"nodeName": f"ip-n{number % NODE_COUNT}", "containers": [container]},
    }


def _pdb(number: int) -> Json:
    spec = {"selector": {"matchLabels": {"app": f"app-{number}"}}, "maxUnavailable": 1}
    return {"metadata": {"name": f"app-{number}"}, "spec": spec}


def _populate(api: Cluster) -> None:
    api.create(Resource("v1", "serviceaccounts", _NAMESPACE), {"metadata": {"name": "default"}})
    fleet.create_all(api, NODEPOOLS, map(fleet.pool, range(POOLS)))
    fleet.create_all(api, NODECLAIMS, map(_claim, range(NODE_COUNT)))
    for number in range(NODE_COUNT):
        api.call(
            "PATCH", f"{NODECLAIMS.path(f'n{number}')}/status", {"status": {"nodeName": f"ip-n{number}"}}
        )
    fleet.create_all(api, NODES, ({"metadata": {"name": f"ip-n{n}"}} for n in range(NODE_COUNT)))
    fleet.create_all(api, PDBS.within(_NAMESPACE), map(_pdb, range(APPS)))
    fleet.create_all(api, PODS.within(_NAMESPACE), map(_pod, range(POD_COUNT)))


def _painted(terminal: int) -> str:
    painted = b""
    with suppress(OSError), os.fdopen(terminal, "rb", 0) as screen:  # EIO is how a terminal ends
        while chunk := screen.read(4096):
            painted += chunk
    return painted.decode()


def _on_a_terminal(arguments: list[str]) -> tuple[Json, str, float]:
    """Its report, what it paints on standard error, and its peak memory in MB."""
    ours, theirs = pty.openpty()
    with (
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=theirs) as process,
    ):
        os.close(theirs)
        painted = reader.submit(_painted, ours)
        assert process.stdout
        if not (first := process.stdout.read(1)):
            raise RuntimeError(f"veneer impact failed: {painted.result()[-500:]}")
        # Its work is done, and it can't exit before its report, which is larger than a pipe, is read.
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
        return json.loads(first + process.stdout.read()), painted.result(), int(peak) / 1024


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch, ControlPlane(Path(scratch)) as plane:
        _populate(plane.api)
        pools = [fleet.pool(number) for number in range(POOLS)]
        for pool in pools:
            pool["spec"]["template"]["metadata"] = {"labels": {"team": "new"}}
        change = Path(scratch, "change.json")
        change.write_text(json.dumps(pools))
        command = [str(Path(sys.executable).with_name("veneer")), "impact", str(change), "-o", "json"]
        started = time.perf_counter()
        report, painted, megabytes = _on_a_terminal([*command, "--kubeconfig", str(plane.kubeconfig)])
        seconds, started = time.perf_counter() - started, time.perf_counter()
        listed = sum(1 for _ in plane.api.list(PODS))
        bare = time.perf_counter() - started
        size = len(json.dumps(plane.api.get(PODS.within(_NAMESPACE), "app-0-0"), separators=(",", ":")))
        replaced = [node for pool in report["nodePools"] for node in pool["replaced"]]
    if (listed, sum(bool(node["blockers"]) for node in replaced)) != (POD_COUNT, NODE_COUNT):
        raise RuntimeError("veneer impact did not find every node replaced, and blocked by a PDB")
    steps = len(set(re.findall(r"Reading pods: ([0-9,]+)", painted)))
    return [
        Row(
            f"`impact` on {NODE_COUNT:,} nodes, {POD_COUNT:,} pods of {size / 1000:.0f} kB, {APPS:,} PDBs",
            f"{seconds:.1f} s; a bare list of the pods {bare:.1f} s; "
            f"{megabytes:.0f} MB; {steps} steps of progress",
            "under 30 s and 500 MB, with progress",
            seconds < 30 and megabytes < 500 and steps > 1,
        )
    ]
