"""The reconciler at ten times a large cluster, beside the same at a tenth of that."""

import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from dev.bench import fleet
from dev.bench.report import Row
from dev.cluster.control_plane import ControlPlane
from dev.cluster.lumina import Lumina
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from dev.cluster.reconciler import LocalReconciler
from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, Cluster
from veneer.karpenter.overlay import parse_overlay

POOLS, COMMITMENTS, INSTANCES, CLAIMS = 2000, 500, 50_000, 10_000
_POLLS = 3


class Result(NamedTuple):
    overlays: int
    convergence: float
    bare: float
    planning: float  # a steady pass, without Prometheus's part
    queries: float
    steady_writes: int
    megabytes: float
    withdrawal: float

    @property
    def steady(self) -> float:
        return self.planning + self.queries


def run() -> list[Row]:
    tenth, full = _measure(10), _measure(1)
    growth = [getattr(full, name) / getattr(tenth, name) for name in ("convergence", "steady", "megabytes")]
    return [
        Row(
            f"First convergence on {full.overlays:,} overlays, start-up included",
            f"{full.convergence:.0f} s; bare writes {full.bare:.0f} s: {full.convergence / full.bare:.2f}x",
            "at most 2x",
            full.convergence <= 2 * full.bare,
        ),
        Row(
            "A steady pass at that size",
            f"{full.steady:.2f} s, of which {full.queries:.2f} s in Prometheus; {full.steady_writes} writes",
            "under 2 s, no writes",
            full.steady < 2 and not full.steady_writes,
        ),
        Row(
            "Reconciler's peak memory at that size",
            f"{full.megabytes:.0f} MB; at a tenth {tenth.megabytes:.0f} MB",
            "at most 300 MB",
            full.megabytes <= 300,
        ),
        Row(
            "Growth from a tenth of the size",
            "convergence {:.1f}x, steady pass {:.1f}x, memory {:.1f}x".format(*growth),
            "at most 12x",
            max(growth) <= 12,
        ),
        Row(
            "From a launch to its overlay's deletion, at that size",
            f"{full.withdrawal:.2f} s",
            "under 1 s",
            full.withdrawal < 1,
        ),
    ]


def _measure(divisor: int) -> Result:
    with (
        tempfile.TemporaryDirectory() as scratch,
        ControlPlane(Path(scratch)) as plane,
        Lumina() as lumina,
        Prometheus(Path(scratch), [lumina.port], interval="10s") as prometheus,
    ):
        # Every NodeClaim is newer than the sample, so the ledger charges all that are on-demand.
        lumina.show(fleet.commitments(COMMITMENTS // divisor, INSTANCES // divisor).sampled_at(time.time()))
        fleet.create_all(plane.api, NODEPOOLS, map(fleet.pool, range(POOLS // divisor)))
        fleet.create_all(plane.api, NODECLAIMS, fleet.nodeclaims(CLAIMS // divisor))
        wait_until(lambda: prometheus.query("savings_plan_remaining_capacity"), "a scrape", 60)
        settings = {
            "prometheusUrl": prometheus.url,
            "reconcileInterval": "10s",
            "overlays": {"preset": "fill"},
        }
        started = time.perf_counter()
        with LocalReconciler(Path(scratch), plane.kubeconfig, settings) as reconciler:
            reconciler.wait_until_ready()
            # The gauge is set only by a pass that left nothing to write.
            while not reconciler.metric("veneer_overlay_count", capacity_type="compute_savings_plan"):
                if time.perf_counter() - started > 900:
                    raise TimeoutError(reconciler.tail())
                time.sleep(0.5)
            convergence = time.perf_counter() - started
            writes = len(plane.overlay_writes())
            planning, queries = _steady_seconds(reconciler)
            writes = len(plane.overlay_writes()) - writes
            made = [parse_overlay(raw) for raw in plane.api.list(NODEOVERLAYS)]
            withdrawal = fleet.withdrawal_seconds(plane.api)
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{reconciler.pid}/status").read_text())[0]
        bare = _bare_seconds(
            plane.api, [overlay._replace(name=f"bare-{overlay.name}").manifest() for overlay in made]
        )
    return Result(len(made), convergence, bare, planning, queries, writes, int(peak) / 1024, withdrawal)


def _steady_seconds(reconciler: LocalReconciler) -> tuple[float, float]:
    """The mean pass, and the mean reading of Lumina."""

    def totals() -> list[float]:
        passes, queries = "veneer_reconciliation_duration_seconds", "veneer_prometheus_query_duration_seconds"
        polls = reconciler.metric(f"{queries}_count", query_type="sp_capacity")
        return [
            polls,
            *(reconciler.metric(name) for name in (f"{queries}_sum", f"{passes}_count", f"{passes}_sum")),
        ]

    def after_poll(number: float) -> list[float]:
        while totals()[0] < number:
            time.sleep(2)
        time.sleep(2)
        return totals()

    first = after_poll(totals()[0] + 1)
    polls, queries, passes, planning = (
        b - a for a, b in zip(first, after_poll(first[0] + _POLLS), strict=True)
    )
    return planning / passes, queries / polls


def _bare_seconds(api: Cluster, manifests: list[dict[str, object]]) -> float:
    started = time.perf_counter()
    for manifest in manifests:
        api.create(NODEOVERLAYS, manifest)
    return time.perf_counter() - started
