"""Plays one scenario in real time: `python -m dev.karpenter_bench.run SCENARIO FOLDER`, in isolation."""

import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.processes import wait_until
from dev.cluster.reconciler import LocalReconciler
from dev.karpenter_bench.cluster import BenchCluster
from dev.karpenter_bench.manifests import node_pool
from dev.karpenter_bench.scenarios import COMMITMENTS, SCENARIOS, STEERING, Scenario, Step

POOL = "main"
_DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
# Many clusters share a few cores, so their programs shouldn't spin or tick more than they must.
_FRUGAL = {"GOMAXPROCS": "1", "ETCD_HEARTBEAT_INTERVAL": "1000", "ETCD_ELECTION_TIMEOUT": "5000"}


class Run:
    def __init__(self, cluster: BenchCluster, scenario: Scenario) -> None:
        self._cluster, self._scenario = cluster, scenario
        self._veneer: LocalReconciler | None = None
        self._load, self._version = 1.0, 1

    def play(self) -> None:
        self._prepare()
        self._cluster.record.add("start")
        start = time.monotonic()
        for app in self._scenario.apps:
            self._cluster.plane.request("POST", _DEPLOYMENTS, app.deployment()).raise_for_status()
        for minute, step in sorted(self._scenario.steps.items()):
            self._wait(start + 60 * minute)
            self._take(step)
        self._wait(start + 60 * self._scenario.minutes)
        self._cluster.record.add("end")

    def _prepare(self) -> None:
        """Veneer has had its say before the first pod is made, so every run begins with a burst."""
        plane, steering = self._cluster.plane, self._scenario.steering
        annotations = {"veneer.io/cover-cpu": "400"} if steering.startswith("cover") else {}
        pool = node_pool(POOL, self._scenario.requirements, annotations)
        plane.request("POST", NODEPOOLS, pool).raise_for_status()
        if steering != "none":
            settings = STEERING[steering]
            if "commitments" not in settings:
                settings = settings | {"prometheusUrl": self._cluster.start_lumina().url}
            self._veneer = self._cluster.start_veneer(settings)
            wait_until(lambda: plane.items(NODEOVERLAYS), "Veneer's first overlay", 180, every=1)
            time.sleep(2)  # for the rest of that pass
        self._cluster.karpenter.wait_for_prices()

    def _take(self, step: Step) -> None:
        self._cluster.record.add("step", step=step)
        if step == "commitment ends":
            self._cluster.account.end_commitment()
        elif step == "kill Veneer":
            assert self._veneer
            self._veneer.signal(signal.SIGKILL)
            self._veneer = None
        elif step == "rollout":
            self._version += 1
            self._deploy()
        else:
            self._load = step
            self._deploy()

    def _deploy(self) -> None:
        for app in self._scenario.apps:
            deployment = app.deployment(self._load, self._version)
            self._cluster.plane.request("PATCH", f"{_DEPLOYMENTS}/{app.name}", deployment).raise_for_status()

    def _wait(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 30))
            self._cluster.check(*filter(None, [self._veneer]))
            self._save_objects()
            self._cluster.record.add("alive")

    def _save_objects(self) -> None:
        """For looking into a run, whose API server can't be reached from outside."""
        paths = {
            "nodePools": NODEPOOLS,
            "nodeOverlays": NODEOVERLAYS,
            "events": "/api/v1/events?fieldSelector=involvedObject.kind=NodePool",
        }
        objects = {name: self._cluster.plane.items(path) for name, path in paths.items()}
        (self._cluster.folder / "objects.json").write_text(json.dumps(objects))


def main(name: str, folder: str) -> None:
    os.environ.update(_FRUGAL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    scenario = SCENARIOS[name]
    commitment = COMMITMENTS[scenario.commitments[0]]
    with contextlib.suppress(KeyboardInterrupt), BenchCluster(Path(folder), commitment) as cluster:
        Run(cluster, scenario).play()


if __name__ == "__main__":
    main(*sys.argv[1:])
