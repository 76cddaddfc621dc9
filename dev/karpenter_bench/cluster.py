"""One whole cluster: the control plane, Karpenter, the stand-ins, and Veneer if it is asked for."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import Self

from dev.cluster.control_plane import ControlPlane
from dev.cluster.lumina import ACCOUNT
from dev.cluster.processes import Process, wait_until
from dev.cluster.prometheus import Prometheus
from dev.cluster.reconciler import LocalReconciler
from dev.karpenter_bench.account import Account
from dev.karpenter_bench.aws_server import serving
from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.karpenter import Karpenter
from dev.karpenter_bench.kubelets import Kubelets
from dev.karpenter_bench.lumina import real_lumina
from dev.karpenter_bench.lumina_stand_in import stand_in_lumina
from dev.karpenter_bench.market import REGION, products
from dev.karpenter_bench.record import Record
from dev.karpenter_bench.watching import Watches, Witness
from veneer.karpenter.fields import Json

SCRAPE_INTERVAL = "15s"
_KINDS = ("reservedInstance", "ec2InstanceSavingsPlan", "computeSavingsPlan")
NO_COMMITMENTS: Json = {kind: {"enabled": False} for kind in _KINDS}  # settings, under `overlays`


class BenchCluster:
    """The record, and the logs of Karpenter, Lumina and Veneer, stay in `folder`."""

    def __init__(self, folder: Path, commitment: Commitment | None = None, every_type: bool = False) -> None:
        self.folder = folder
        self.record = Record(folder)
        self.account = Account(products(every_type), commitment, self.record)
        self._running = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as running:
            scratch = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="veneer-bench-")))
            self.plane = running.enter_context(ControlPlane(scratch, workloads=True))
            self._aws = running.enter_context(serving(self.account))
            handlers = [*Witness(self.record).handlers, *Kubelets(self.plane).handlers]
            self._watches = running.enter_context(Watches(self.plane, handlers))
            self.karpenter = Karpenter(self.plane, self._aws, self.folder)
            running.callback(self.karpenter.stop, grace=0)
            self.karpenter.wait_until_ready()
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def start_lumina(self) -> Prometheus:
        """Returns once Prometheus has a scrape that shows the commitment."""
        if os.environ.get("LUMINA"):
            lumina = real_lumina(self.plane, self.account, self._aws, self.folder)
        else:
            lumina = stand_in_lumina(self.account)
        port = self._running.enter_context(lumina)
        prometheus = Prometheus(self.plane.folder / "prometheus", [port], interval=SCRAPE_INTERVAL)
        self._running.enter_context(prometheus)
        shown = (
            "(savings_plan_remaining_capacity or ec2_reserved_instance) "
            'and on() lumina_data_freshness_seconds{data_type="ec2_instances"}'
        )
        wait_until(lambda: prometheus.query(shown), "Lumina to show the commitment", 300, every=1)
        return prometheus

    def start_veneer(self, settings: Json) -> LocalReconciler:
        veneer = self._reconciler(settings)
        veneer.wait_until_ready()
        return veneer

    def reconcile_once(self, settings: Json) -> None:
        veneer = self._reconciler(settings, "--once")
        if veneer.wait(timeout=180):
            raise RuntimeError(f"The reconciler's pass failed:\n{veneer.tail()}")

    def _reconciler(self, settings: Json, *flags: str) -> LocalReconciler:
        aws = {"aws": {"accountId": ACCOUNT, "region": REGION}}
        veneer = LocalReconciler(self.folder, self.plane.kubeconfig, aws | settings, *flags, env=self._aws)
        self._running.callback(veneer.stop, grace=0)
        return veneer

    def check(self, *others: Process) -> None:
        """A run in which a part has died measures nothing."""
        for process in (self.karpenter, *others):
            if not process.running:
                raise RuntimeError(f"{process.name} has stopped. Its log ends:\n{process.tail()}")
        if broken := self._watches.broken:
            raise RuntimeError(f"The watch of {broken[0]} has stopped.")
