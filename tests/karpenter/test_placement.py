"""`veneer explain` against the nodes that Karpenter launches for pods that are tied to a place."""

import json
import time
from collections import Counter
from typing import NamedTuple

from dev.cluster.processes import wait_until
from dev.karpenter_bench.kubelets import NODES
from dev.karpenter_bench.watching import PODS
from tests.judging import run
from tests.karpenter.placements import KINDS, placement
from tests.karpenter.prices import price_file
from tests.placing import pod_of, store

SEEDS = range(4 * len(KINDS))
REFUSALS = "/api/v1/namespaces/default/events?fieldSelector=reason=FailedScheduling,source=karpenter"
QUIET = 45  # seconds. Karpenter tries a pending pod again every ten


class Outcome(NamedTuple):
    nodes: Counter  # by instance type and capacity type
    zones: object  # those of the nodes; how many, where zones tie; or None where it is left to EC2
    pending: int


def foretold(case, told):
    nodes = Counter()
    for each in told["nodes"]:
        nodes[each["instanceType"], each["capacityType"]] += each["count"]
    zones = {each["zone"] for each in told["nodes"]}
    return Outcome(
        nodes, None if None in zones else len(zones) if case.zones_tie else zones, told["pendingPods"]
    )


def happened(case, instances, pending, with_zones):
    own = [each for each in instances if each.pool == case.name]
    nodes = Counter((each.offer.instance_type, each.fleet.capacity_type) for each in own)
    zones = {each.offer.zone for each in own}
    return Outcome(
        nodes, (len(zones) if case.zones_tie else zones) if with_zones else None, pending[case.name]
    )


def explain(cluster, case, prices):
    (path := prices.with_name(f"{case.name}.json")).write_text(json.dumps(case.workloads))
    flags = (f"--kubeconfig={cluster.plane.kubeconfig}", f"--prices={prices}", "-ojson")
    return json.loads(run("explain", path, "--cluster", *flags).stdout)


def play(cluster, cases, prices):
    """Asks `explain` about each case, and then makes their pods."""
    for manifest in (each for case in cases for each in (case.pool, *case.stored)):
        store(cluster.plane, manifest)
    answers = [explain(cluster, case, prices) for case in cases]
    cluster.karpenter.wait_for_prices()
    for workload in (workload for case in cases for workload in case.workloads):
        for number in range(workload["spec"]["replicas"]):
            store(cluster.plane, pod_of(workload, f"{workload['metadata']['name']}-{number}"))
    names = {case.name for case in cases}
    wait_until(lambda: any(each.pool in names for each in cluster.account.instances), "a launch", 600, 1)
    wait_until_settled(cluster, 10)
    return answers


def wait_until_settled(cluster, seconds):
    """Until nothing has been launched or placed for that long."""
    since = {}

    def settled():
        state, now = (len(cluster.account.instances), len(cluster.witness.placed)), time.monotonic()
        return now - since.setdefault(state, now) >= seconds and not booting(cluster)

    wait_until(settled, "Karpenter to stop launching", 900, every=5)


def booting(cluster):
    ready = cluster.plane.items(f"{NODES}?labelSelector=karpenter.sh/initialized")
    return len(ready) < len(cluster.account.instances)


def left_pending(plane):
    """By pool. A pod that waits only for its new volume isn't, as nothing here makes volumes."""
    refused = {event["involvedObject"]["name"] for event in plane.items(REFUSALS)}
    waiting = (pod for pod in plane.items(PODS) if not pod["spec"].get("nodeName"))
    return Counter(
        p["spec"]["nodeSelector"]["bench/team"] for p in waiting if p["metadata"]["name"] in refused
    )


def test_explain_names_every_node_or_says_that_it_cannot_tell(new_cluster, monkeypatch, tmp_path):
    monkeypatch.setenv("BATCH_MAX_DURATION", "120s")  # `explain` is about pods that are pending together
    cluster, cases = new_cluster(overlay_gate=False), [placement(seed) for seed in SEEDS]
    prices, answers = price_file(cluster, tmp_path), []
    # A few at a time, as 120 nodes at once are too much for a small machine.
    for start in range(0, len(cases), len(KINDS)):
        answers += play(cluster, cases[start : start + len(KINDS)], prices)
    wait_until_settled(cluster, QUIET)

    pending, wrong, unsure, tied = left_pending(cluster.plane), [], [], 0
    for case, told in zip(cases, answers, strict=True):
        expected = foretold(case, told)
        actual = happened(case, cluster.account.instances, pending, expected.zones is not None)
        tied += actual.nodes.total() != 1 or actual.zones is not None
        if actual != expected:
            (unsure if told["cantTell"] else wrong).append(f"{case.name}: {expected}, but {actual}")
    doubting = sum(bool(told["cantTell"]) for told in answers)
    print(f"{len(cases) - len(wrong) - len(unsure)} of {len(cases)} agree, and {doubting} can't tell")
    print(*unsure, *wrong, sep="\n")
    assert not wrong
    assert len(unsure) <= 0.05 * len(cases)
    assert tied > len(cases) / 2, "too few cases in which the constraint matters"
