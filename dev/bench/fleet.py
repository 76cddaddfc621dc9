"""Pools, NodeClaims and commitments in bulk, for the reconciler's benchmarks."""

import itertools
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from dev.cluster.lumina import Scrape
from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, Cluster, Resource
from veneer.files.catalog import load_catalog
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import CAPACITY_TYPE, INSTANCE_TYPE, ZONE

COMPUTE_OVERLAY = "cost-aware-compute-sp-global"
_NODE_CLASS = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}


def pool(number: int) -> Json:
    preferences = (
        "arch=arm64 adjust=-20%",
        "instance-family=c7g,m7g adjust=-30%",
        f"instance-memory>{number} adjust=+1%",
    )
    requirements = [
        {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]},
        {"key": "karpenter.k8s.aws/instance-generation", "operator": "Gt", "values": ["5"]},
        {"key": "karpenter.k8s.aws/instance-memory", "operator": "Gt", "values": [str(8192 + number)]},
        {
            "key": CAPACITY_TYPE,
            "operator": "In",
            "values": ["spot"] if number % 10 == 9 else ["spot", "on-demand"],
        },
    ]
    annotations = {f"veneer.io/preference.{n}": text for n, text in enumerate(preferences, 1)}
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": f"pool-{number}", "annotations": annotations},
        "spec": {"template": {"spec": {"nodeClassRef": _NODE_CLASS, "requirements": requirements}}},
    }


def nodeclaim(name: str, instance_type: str, capacity_type: str) -> Json:
    labels = {INSTANCE_TYPE: instance_type, CAPACITY_TYPE: capacity_type, ZONE: "us-west-2a"}
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodeClaim",
        "metadata": {"name": name, "labels": labels},
        "spec": {"nodeClassRef": _NODE_CLASS, "requirements": []},
    }


def nodeclaims(count: int) -> Iterable[Json]:
    """Half are spot."""
    return (nodeclaim(f"n{n}", "c1.xlarge", ("spot", "on-demand")[n % 2]) for n in range(count))


def commitments(count: int, instances: int) -> Scrape:
    """Three in five are RIs. The Compute plan has room for exactly one t3.large; no other covers that."""
    types = [t for t in load_catalog().types if t.labels["instance-category"] in "cmr"]
    scrape = Scrape().compute(10, 1).instances(1, "t3.large", "compute_savings_plan", 1)
    reserved, others = types[::3][: count * 3 // 5], types[1::3]
    for instance in reserved:
        scrape.reserved(instance.name, None)
    for family in {instance.family for instance in reserved}:
        scrape.add("ec2_reserved_instance_count", 10_000, region=scrape.region, instance_family=family)
    families = itertools.cycle(sorted({instance.family for instance in types}))
    for _ in range(count - len(reserved) - 1):
        scrape.plan(next(families), 10_000, 5_000)
    # None is under the Compute plan: AWS would bill it to its family's plan, which has room.
    kinds = itertools.cycle(("spot", "on_demand", "ec2_instance_savings_plan", "on_demand", "spot"))
    for number in range(instances - 1):
        zone = f"{scrape.region}{'abc'[number % 3]}"
        scrape.instances(1, others[number // 15 % len(others)].name, next(kinds), 0.3, zone)
    return scrape


def create_all(api: Cluster, resource: Resource, manifests: Iterable[Json]) -> None:
    with ThreadPoolExecutor(8) as workers:
        for _ in workers.map(lambda manifest: bool(api.create(resource, manifest)), manifests):
            pass


def until_overlay(api: Cluster, name: str, event_type: str, resource_version: str) -> Json:
    for event in api.watch(NODEOVERLAYS, resource_version, 60):
        if event["type"] == event_type and event["object"]["metadata"]["name"] == name:
            return dict(event["object"])
    raise TimeoutError(f"{name} was not {event_type.lower()}")


def overlays_version(api: Cluster) -> str:
    return str(api.call("GET", NODEOVERLAYS.path(), query={"limit": "1"}).body["metadata"]["resourceVersion"])


def withdrawal_seconds(api: Cluster) -> float:
    """From the launch that uses the Compute plan up to the deletion of its overlay."""
    version, started = overlays_version(api), time.perf_counter()
    api.create(NODECLAIMS, nodeclaim("last", "t3.large", "on-demand"))
    until_overlay(api, COMPUTE_OVERLAY, "DELETED", version)
    return time.perf_counter() - started
