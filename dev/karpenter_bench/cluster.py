"""One whole cluster: the control plane, Karpenter, the stand-ins, and Veneer if it is asked for."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import ACCOUNT, Lumina
from dev.cluster.processes import Process, wait_until
from dev.cluster.prometheus import Prometheus
from dev.cluster.reconciler import LocalReconciler
from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.cloud import Cloud
from dev.karpenter_bench.frugal_plane import FrugalPlane
from dev.karpenter_bench.karpenter import Karpenter
from dev.karpenter_bench.kubelets import Kubelets
from dev.karpenter_bench.manifests import App
from dev.karpenter_bench.market import REGION, BenchMarket
from dev.karpenter_bench.real_lumina import real_lumina
from dev.karpenter_bench.record import Record
from dev.karpenter_bench.watching import PODS, Watches, Witness
from veneer.karpenter.fields import Json

SCRAPE_INTERVAL = "15s"
_KINDS = ("reservedInstance", "ec2InstanceSavingsPlan", "computeSavingsPlan")
NO_COMMITMENTS: Json = {kind: {"enabled": False} for kind in _KINDS}  # settings, under `overlays`
_HERE = {"aws": {"accountId": ACCOUNT, "region": REGION}}
_DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
_BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
_OVERLAY_CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodeoverlays.karpenter.sh"


class BenchCluster:
    """The record, and the logs of Karpenter, Lumina and Veneer, stay in `folder`.

    A cluster has an account of its own, where EC2 sells types of up to `largest` vCPUs, unless it is
    given one to share. `gates` are further feature gates of Karpenter, as FEATURE_GATES spells them.
    """

    def __init__(
        self,
        folder: Path,
        *commitments: Commitment,
        largest: int = 32,
        every_type: bool = False,
        overlay_gate: bool = True,
        overlay_crd: bool = True,
        gates: str = "",
        name: str = "bench",
        account: Cloud | None = None,
    ) -> None:
        self.folder, self.name, self.overlay_crd = folder, name, overlay_crd
        self.account = account or Cloud(Record(folder), BenchMarket(largest, every_type))
        self.record = self.account.record
        for commitment in commitments:
            self.account.buy(commitment)
        self._shares_account = account is not None
        self._gates = f"NodeOverlay={str(overlay_gate and overlay_crd).lower()},{gates}".rstrip(",")
        self._replicas: dict[str, int] = {}
        self._running = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as running:
            if not self._shares_account:
                running.enter_context(self.account)
            scratch = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="veneer-bench-")))
            self.plane = running.enter_context(FrugalPlane(scratch, workloads=True))
            if not self.overlay_crd:
                self.plane.request("DELETE", _OVERLAY_CRD).raise_for_status()
            self.witness = Witness(self.record, self.name)
            self.kubelets = Kubelets(self.plane, self.account.fleets)
            handlers = [*self.witness.handlers, *self.kubelets.handlers]
            handlers = [(path, each) for path, each in handlers if self.overlay_crd or path != NODEOVERLAYS]
            self._watches = running.enter_context(Watches(self.plane, handlers))
            environment = self.account.environment
            self.karpenter = Karpenter(self.plane, environment, self.folder, self.name, self._gates)
            running.callback(self.karpenter.stop, grace=0)
            self.karpenter.wait_until_ready()
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def add_pool(self, manifest: Json) -> None:
        self.plane.request("POST", NODEPOOLS, manifest).raise_for_status()

    def deploy(self, app: App, load: float = 1, version: int = 1) -> None:
        """Makes the app's Deployment and its PDB, or scales it by `load`. A new `version` rolls it out."""
        deployment = app.deployment(load, version)
        if app.name in self._replicas:
            self.plane.request("PATCH", f"{_DEPLOYMENTS}/{app.name}", deployment).raise_for_status()
        else:
            if app.pdb is not None:
                self.plane.request("POST", _BUDGETS, app.disruption_budget()).raise_for_status()
            self.plane.request("POST", _DEPLOYMENTS, deployment).raise_for_status()
        self._replicas[app.name] = deployment["spec"]["replicas"]

    def remove_apps(self) -> None:
        for path in (_DEPLOYMENTS, _BUDGETS):
            self.plane.request("DELETE", path).raise_for_status()
        self._replicas.clear()

    def wait_for_pods(self, timeout: float = 300) -> None:
        """Until every pod of the deployed apps has a node."""
        wanted = sum(self._replicas.values())
        wait_until(lambda: len(self.witness.placed) >= wanted, "every pod to have a node", timeout, 0.5)

    def wait_until_unschedulable(self) -> None:
        """Until the scheduler has given up on every pod, which is when Karpenter takes notice of one."""

        def tried() -> int:
            return sum("conditions" in pod["status"] for pod in self.plane.items(f"{PODS}?resourceVersion=0"))

        wait_until(lambda: tried() >= sum(self._replicas.values()), "the scheduler to try every pod", 600, 3)

    def start_lumina(self) -> Prometheus:
        """Returns once Prometheus has a scrape that shows a commitment."""
        if os.environ.get("LUMINA"):
            port = self._running.enter_context(real_lumina(self.plane, self.account, self.folder))
        else:
            lumina = self._running.enter_context(Lumina())
            lumina.follow(self.account.holdings, REGION)
            port = lumina.port
        prometheus = Prometheus(self.plane.folder / "prometheus", [port], interval=SCRAPE_INTERVAL)
        self._running.enter_context(prometheus)
        shown = (
            "(savings_plan_remaining_capacity or ec2_reserved_instance) "
            'and on() lumina_data_freshness_seconds{data_type="ec2_instances"}'
        )
        wait_until(lambda: prometheus.query(shown), "Lumina to show the commitment", 300, every=1)
        return prometheus

    def start_veneer(self, settings: Json) -> LocalReconciler:
        veneer = self.reconciler(settings)
        veneer.wait_until_ready()
        return veneer

    def reconcile_once(self, settings: Json) -> None:
        veneer = self.reconciler(settings, "--once")
        if veneer.wait(timeout=180):
            raise RuntimeError(f"The reconciler's pass failed:\n{veneer.tail()}")

    def reconciler(self, settings: Json, *flags: str) -> LocalReconciler:
        """Starts one, and doesn't wait for it."""
        environment = self.account.environment
        veneer = LocalReconciler(
            self.folder, self.plane.kubeconfig, _HERE | settings, *flags, env=environment
        )
        self._running.callback(veneer.stop, grace=0)
        return veneer

    def veneer(self, settings: Json, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs a command, such as `status`, against this cluster and its account."""
        config = self.folder / "settings.json"
        config.write_text(json.dumps(_HERE | settings))
        return self.command(*arguments, f"--config={config}")

    def command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """For one that takes no settings, such as `pause`."""
        command = [str(Path(sys.executable).with_name("veneer")), *arguments]
        command += [f"--kubeconfig={self.plane.kubeconfig}"]
        environment = os.environ | self.account.environment
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    def check(self, *others: Process) -> None:
        """A run in which a part has died measures nothing."""
        for process in (self.karpenter, *others):
            if not process.running:
                raise RuntimeError(f"{process.name} has stopped. Its log ends:\n{process.tail()}")
        if broken := self._watches.broken:
            raise RuntimeError(f"The watch of {broken[0]} has stopped.")
