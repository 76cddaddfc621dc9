"""`veneer why` on a large cluster in which something is wrong with about one node in five."""

import gc
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from dev.bench import fleet, large
from dev.bench.large import APPS, NAMESPACE, NODE_COUNT, POD_COUNT, POOLS
from dev.bench.report import Row
from dev.bench.terminal import on_a_terminal
from dev.cluster.control_plane import ControlPlane
from veneer.clients.kubernetes import EVENTS, NODECLAIMS, NODEPOOLS, NODES, PDBS, PODS, Cluster, Resource
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import ARCH, NODEPOOL, ZONE
from veneer.scheduling.pod_rules import HOSTNAME
from veneer.times import format_timestamp

ROUNDS = 3
_WAITING = 300  # of the pods
_EXPECTED = {"pdb", "ami", "node-not-ready", "too-large", "spot-to-spot-off", "several-replacements"}


def _condition(kind: str, status: str = "True", reason: str = "") -> Json:
    since = format_timestamp(time.time() - 3600)
    return {
        "type": kind,
        "status": status,
        "reason": reason or kind,
        "message": "",
        "lastTransitionTime": since,
    }


def _machine(number: int) -> tuple[Json, Json]:
    """A NodeClaim and its Node. One in 10 is far too large, one in 50 has drifted, and a few aren't Ready."""
    vcpus, ready = 32 if number % 10 == 3 else 8, str(number % 100 != 1)
    claim = fleet.nodeclaim(f"n{number}", f"c6i.{vcpus // 4}xlarge", "spot" if number % 3 else "on-demand")
    labels = claim["metadata"]["labels"]
    labels |= {NODEPOOL: f"pool-{number % POOLS}", ZONE: f"us-west-2{'abc'[number // 3 % 3]}", ARCH: "amd64"}
    conditions = [
        *map(_condition, ("Launched", "Registered", "Consolidatable")),
        _condition("Initialized", ready),
    ]
    conditions += [_condition("Drifted", reason="AMIDrift")] if number % 50 == 2 else []
    claim["status"] = {
        "nodeName": f"ip-n{number}",
        "providerID": f"aws:///i-{number}",
        "conditions": conditions,
    }
    room = {"cpu": str(vcpus), "memory": f"{2 * vcpus}Gi", "pods": "110"}
    images = [{"names": [f"registry.example/app-{n}@sha256:{n:064}"], "sizeBytes": 10**8} for n in range(30)]
    status = {
        "allocatable": room,
        "capacity": room,
        "conditions": [_condition("Ready", ready)],
        "images": images,
    }
    return claim, {"metadata": {"name": f"ip-n{number}", "labels": labels}, "status": status}


def _pod(number: int) -> Json:
    """One app in five spreads over zones, and one in seven keeps its pods on different nodes."""
    pod, app = large.pod(number), number % APPS
    spec, own = pod["spec"], {"labelSelector": {"matchLabels": pod["metadata"]["labels"]}}
    if app % 5 == 0:
        spread = {**own, "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
        spec["topologySpreadConstraints"] = [spread]
    if app % 7 == 0:
        apart = {"weight": 1, "podAffinityTerm": {**own, "topologyKey": HOSTNAME}}
        spec["affinity"] = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [apart]}}
    if number < _WAITING:
        del spec["nodeName"]
        spec["containers"][0]["resources"] = {"requests": {"cpu": "2000"}}
    return pod


def _pdb(number: int) -> Json:
    """One in a hundred allows no eviction."""
    status = {"expectedPods": 20, "currentHealthy": 20, "desiredHealthy": 19, "observedGeneration": 1}
    return large.pdb(number) | {"status": status | {"disruptionsAllowed": int(number % 100 != 7)}}


def _events() -> Iterator[Json]:
    """Karpenter says of each full node, and again of its NodeClaim, that it has nothing cheaper."""
    for number in (number for number in range(NODE_COUNT) if number % 10 != 3):
        for kind, name in (("NodeClaim", f"n{number}"), ("Node", f"ip-n{number}")):
            yield {
                "metadata": {"name": name},
                "involvedObject": {"kind": kind, "name": name},
                "reason": "Unconsolidatable",
                "message": "Can't replace with a cheaper node",
            }


def _create_with_statuses(api: Cluster, resource: Resource, manifests: Iterable[Json]) -> None:
    def create(manifest: Json) -> None:
        name = api.create(resource, manifest)["metadata"]["name"]
        api.call("PATCH", f"{resource.path(name)}/status", {"status": manifest["status"]})

    with ThreadPoolExecutor(8) as workers:
        list(workers.map(create, manifests))


def populate(api: Cluster) -> None:
    claims, nodes = zip(*map(_machine, range(NODE_COUNT)), strict=True)
    api.create(Resource("v1", "serviceaccounts", NAMESPACE), {"metadata": {"name": "default"}})
    fleet.create_all(api, NODEPOOLS, map(fleet.pool, range(POOLS)))
    _create_with_statuses(api, NODECLAIMS, claims)
    fleet.create_all(api, NODES, nodes)
    _create_with_statuses(api, PDBS.within(NAMESPACE), map(_pdb, range(APPS)))
    fleet.create_all(api, PODS.within(NAMESPACE), map(_pod, range(POD_COUNT)))
    fleet.create_all(api, EVENTS.within(NAMESPACE), _events())


def _bare_list(api: Cluster) -> float:
    gc.disable()  # as `why` does, which makes decoding much quicker
    started = time.perf_counter()
    listed = sum(1 for _ in api.list(PODS))
    seconds = time.perf_counter() - started
    gc.enable()
    if listed != POD_COUNT:
        raise RuntimeError("Some pods are missing.")
    return seconds


def measure(api: Cluster, kubeconfig: Path, rounds: int = ROUNDS) -> Row:
    turns = [(_bare_list(api), on_a_terminal("why", "--kubeconfig", kubeconfig)) for _ in range(rounds)]
    bare, runs = median(seconds for seconds, _ in turns), [each for _, each in turns]
    causes = Counter(finding["cause"] for finding in runs[0].report["findings"])
    if missing := _EXPECTED - causes.keys():
        raise RuntimeError(f"veneer why did not find {sorted(missing)}, only {causes}.")
    seconds, megabytes = median(each.seconds for each in runs), max(each.megabytes for each in runs)
    steps = min(each.steps for each in runs)
    return Row(
        f"`why` on {NODE_COUNT:,} nodes and {POD_COUNT:,} pods, with {causes.total():,} findings",
        f"{seconds:.1f} s against {bare:.1f} s for a bare list of the pods: {seconds / bare:.2f}x; "
        f"{megabytes:.0f} MB; {steps} steps of progress",
        "at most 1.3x, under 500 MB, with progress",
        seconds <= 1.3 * bare and megabytes < 500 and steps > 1,
    )


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch, ControlPlane(Path(scratch)) as plane:
        populate(plane.api)
        return [measure(plane.api, plane.kubeconfig)]
