"""`make bench-overlays`: how long Karpenter takes to price every type again, by its own timer."""

import statistics
import tempfile
import time
from pathlib import Path

import click

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.karpenter_bench.cluster import NO_COMMITMENTS, BenchCluster
from dev.karpenter_bench.karpenter import OVERLAY_CONTROLLER, Karpenter
from dev.karpenter_bench.manifests import node_pool

PREFERENCES = {
    "veneer.io/preference.1": "instance-cpu-manufacturer=amd adjust=-10%",
    "veneer.io/preference.2": "instance-generation>=7 adjust=-20%",
    "veneer.io/preference.3": "instance-category=m adjust=-30%",
}
_EDITS = 3
_PATIENCE = 3600


@click.command()
@click.option("--merged", type=int, multiple=True, metavar="POOLS", help="With overlays.merge. Default: 50.")
@click.option("--unmerged", type=int, multiple=True, metavar="POOLS", help="Default: 5, 10 and 20.")
def main(merged: tuple[int, ...], unmerged: tuple[int, ...]) -> None:
    """Each pool has the same three preferences, and EC2 offers every type in the catalog."""
    if not (merged or unmerged):
        merged, unmerged = (50,), (5, 10, 20)
    click.echo("| Pools | Overlays | One pass | For each pool and overlay | From a write to its verdict |")
    click.echo("|---|---|---|---|---|")
    for merge, sizes in ((True, merged), (False, unmerged)):
        for pools in sizes:
            click.echo(_measure(pools, merge))


def _measure(pools: int, merge: bool) -> str:
    with tempfile.TemporaryDirectory() as folder, BenchCluster(Path(folder), every_type=True) as cluster:
        plane, karpenter = cluster.plane, cluster.karpenter
        for number in range(pools):
            plane.request("POST", NODEPOOLS, node_pool(f"pool-{number}", [], PREFERENCES)).raise_for_status()
        karpenter.wait_for_prices()  # each new pool queues a pass
        cluster.reconcile_once({"overlays": NO_COMMITMENTS | {"merge": merge}})
        overlays = karpenter.wait_for_verdicts(_PATIENCE)
        path = f"{NODEOVERLAYS}/{overlays[0]['metadata']['name']}"
        if merge:  # so does each new overlay, and unmerged they are too many to wait for
            karpenter.wait_for_prices()
        seconds_before, passes_before = _timer(karpenter)
        delays = []
        for edit in range(_EDITS):
            written = time.monotonic()
            plane.request("PATCH", path, {"spec": {"priceAdjustment": f"-4{edit}%"}}).raise_for_status()
            karpenter.wait_for_verdicts(_PATIENCE)
            delays.append(time.monotonic() - written)
        seconds, passes = _timer(karpenter)
    one_pass = (seconds - seconds_before) / (passes - passes_before)
    each_ms = 1000 * one_pass / pools / len(overlays)
    delay = statistics.median(delays)
    return f"| {pools} | {len(overlays)} | {one_pass:.1f} s | {each_ms:.0f} ms | {delay:.1f} s |"


def _timer(karpenter: Karpenter) -> tuple[float, float]:
    """The seconds and the number of its passes so far, from one scrape."""
    name = "controller_runtime_reconcile_time_seconds"
    ours = {s.name: s.value for s in karpenter.samples(name) if s.labels["controller"] == OVERLAY_CONTROLLER}
    return ours[f"{name}_sum"], ours[f"{name}_count"]


if __name__ == "__main__":
    main()
