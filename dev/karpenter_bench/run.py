"""Plays one scenario in real time, in isolation. Its arguments are SCENARIO, FOLDER and MINUTES."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import requests

from dev.aws.fleets import Shortage
from dev.cluster.control_plane import NODECLAIMS, NODEOVERLAYS, NODEPOOLS
from dev.cluster.processes import wait_until
from dev.cluster.reconciler import LocalReconciler
from dev.karpenter_bench.cloud import Cloud
from dev.karpenter_bench.cluster import BenchCluster
from dev.karpenter_bench.market import BenchMarket
from dev.karpenter_bench.record import Record
from dev.karpenter_bench.scenarios import SCENARIOS
from dev.karpenter_bench.script import STEERING, Interrupt, Outside, Scenario, Step
from veneer.karpenter.fields import Json

# Many clusters share a few cores, so their programs trade some memory for fewer garbage collections.
_FRUGAL = {"GOMAXPROCS": "1", "GOGC": "150"}
_PATIENT = {"BATCH_IDLE_DURATION": "3s"}  # so that a slow machine doesn't split a burst of pods at random
_SHORTEST_PHASE = 2  # minutes. A shorter one gets no estimate
_SETTLING_SECONDS = 45  # past consolidateAfter, so that a running cluster has had Karpenter's first look


class Run:
    def __init__(self, scenario: Scenario, cloud: Cloud, clusters: Sequence[BenchCluster]) -> None:
        self._scenario, self._cloud, self._clusters = scenario, cloud, clusters
        self._settings = STEERING[scenario.steering]
        self._veneers: dict[str, LocalReconciler] = {}  # by cluster
        self._load, self._version = 1.0, 1

    def play(self) -> None:
        if self._scenario.running:
            self._begin_with_pods()
        else:
            self._begin_with_veneer()
        self._cloud.record.add("start")
        start = time.monotonic()
        for begins, ends in itertools.pairwise(sorted({0, *self._scenario.steps, self._scenario.minutes})):
            if begins in self._scenario.steps:
                self._take(self._scenario.steps[begins])
            if self._scenario.steering == "none" and ends - begins >= _SHORTEST_PHASE:
                self._wait(start + 60 * (begins + ends) / 2)
                self._estimate(begins, ends)
            self._wait(start + 60 * ends)
        self._cloud.record.add("end")

    def _add_pools(self) -> None:
        for cluster, site in zip(self._clusters, self._scenario.sites, strict=True):
            for pool in site.pools:
                cluster.add_pool(pool.manifest(covered="cover" in self._settings))

    def _begin_with_pods(self) -> None:
        """Karpenter sees all the pods at once, so that every run of a scenario starts from the same nodes."""
        self._deploy()
        for cluster in self._clusters:
            cluster.wait_until_unschedulable()
        self._add_pools()
        for cluster in self._clusters:
            cluster.wait_for_pods(timeout=600)
        settled = time.monotonic() + _SETTLING_SECONDS
        self._start_source()
        time.sleep(max(0, settled - time.monotonic()))
        self._start_veneers()

    def _begin_with_veneer(self) -> None:
        """Veneer has had its say before the first pod is made, so the run begins with a burst."""

        def steered(cluster: BenchCluster) -> bool:
            if self._scenario.uses_overlays:
                return bool(cluster.plane.items(NODEOVERLAYS))
            return any("--" in pool["metadata"]["name"] for pool in cluster.plane.items(NODEPOOLS))

        self._add_pools()
        self._start_source()
        self._start_veneers()
        if self._veneers:
            wait_until(lambda: all(map(steered, self._clusters)), "Veneer's first write", 300, every=1)
            time.sleep(2)  # for the rest of that pass
        self._wait_for_prices()
        self._deploy()

    def _wait_for_prices(self) -> None:
        for cluster in self._clusters:
            cluster.karpenter.wait_for_prices()

    def _start_source(self) -> None:
        if self._scenario.steering != "none" and "commitments" not in self._settings:
            self._settings = self._settings | {"prometheusUrl": self._clusters[0].start_lumina().url}

    def _start_veneers(self) -> None:
        if self._scenario.ends:
            self._cloud.end_commitment(seconds=60 * self._scenario.ends)
        if self._scenario.steering != "none":
            self._veneers = {cluster.name: cluster.reconciler(self._settings) for cluster in self._clusters}

    def _estimate(self, begins: float, ends: float) -> None:
        """What `veneer savings` says of a cluster that has no Veneer. It only reads.

        An estimate is for the load of the moment, so each phase of a run has its own.
        """
        if len(self._clusters) > 1:
            return  # each would estimate as if it were alone
        with contextlib.suppress(subprocess.TimeoutExpired):
            told = self._clusters[0].veneer(STEERING["move"], "savings", "--cluster", "--output=json")
            monthly = None if told.returncode else json.loads(told.stdout)["recoverableDollarsPerMonth"]
            self._cloud.record.add("estimate", begins=begins, ends=ends, monthly=monthly, error=told.stderr)

    def _take(self, step: Step) -> None:
        self._cloud.record.add("step", step=str(step))
        match step:
            case Interrupt():
                self._cloud.interrupt(step.share)
            case Outside():
                self._cloud.run_outside(step.machines, step.instance_type)
            case Shortage():
                self._cloud.fleets.shortages.append(step)
            case "kill Veneer":
                while self._veneers:
                    self._veneers.popitem()[1].signal(signal.SIGKILL)
            case "rollout":
                self._version += 1
                self._deploy()
            case _:
                self._load = step
                self._deploy()

    def _deploy(self) -> None:
        for cluster, site in zip(self._clusters, self._scenario.sites, strict=True):
            for app in site.apps:
                cluster.deploy(app, self._load, self._version)

    def _wait(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 60))
            for cluster in self._clusters:
                cluster.check(*self._veneers.values())
                _save_objects(cluster)
            # The delay shows whether the machine kept up: see docs/cost.md.
            asked = time.monotonic()
            self._clusters[0].plane.request("GET", "/livez/ping")
            self._cloud.record.add("alive", delay=round(time.monotonic() - asked, 3), saved=self._saved())

    def _saved(self) -> float | None:
        with contextlib.suppress(requests.RequestException):  # a reconciler that is still starting
            return sum(veneer.metric("veneer_saved_dollars_total") for veneer in self._veneers.values())
        return None


def _save_objects(cluster: BenchCluster) -> None:
    """For looking into a run, whose API server can't be reached from outside."""
    paths = {
        "nodePools": NODEPOOLS,
        "nodeClaims": NODECLAIMS,
        **({"nodeOverlays": NODEOVERLAYS} if cluster.overlay_crd else {}),
    }
    objects: Json = {name: cluster.plane.items(f"{path}?resourceVersion=0") for name, path in paths.items()}
    (cluster.folder / "objects.json").write_text(json.dumps(objects))


def main(name: str, folder: Path, minutes: float) -> None:
    os.environ.update(_FRUGAL | _PATIENT)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    scenario = SCENARIOS[name].cut(minutes)
    largest = max(max(pool.vcpus) for site in scenario.sites for pool in site.pools)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as running:
        cloud = running.enter_context(Cloud(Record(folder), BenchMarket(largest)))
        for commitment in scenario.commitments:
            cloud.buy(commitment)
        clusters = [
            BenchCluster(
                folder / site.name,
                overlay_gate=scenario.uses_overlays,
                overlay_crd=scenario.uses_overlays or scenario.overlay_crd,
                name=site.name,
                account=cloud,
            )
            for site in scenario.sites
        ]
        Run(scenario, cloud, [running.enter_context(cluster) for cluster in clusters]).play()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
