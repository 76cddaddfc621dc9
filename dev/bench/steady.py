"""A steady pass at the large size, side by side with the earlier releases. It needs the git history.

The releases take turns on the same Prometheus. A steady pass asks nothing of the API server, so the objects
are held in memory, which spares the minutes that `scale` takes to write them.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from dev.bench import fleet, scale
from dev.bench.report import Row
from dev.cluster.lumina import ACCOUNT, REGION, Lumina
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from dev.releases import FIRST, ROOT, SECOND, unpack
from veneer.times import format_timestamp

ROUNDS = 10  # the passes that follow each of Lumina's samples, at the default interval


class Pass(NamedTuple):
    reading: float
    planning: float
    overlays: int
    writes: int

    @property
    def seconds(self) -> float:
        return self.reading + self.planning

    def __str__(self) -> str:
        return (
            f"{self.seconds:.2f} s, of which {self.reading:.2f} s reading Lumina; "
            f"{self.overlays:,} overlays, {self.writes} writes"
        )


def run() -> list[Row]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        lumina = stack.enter_context(Lumina())
        lumina.show(fleet.commitments(scale.COMMITMENTS, scale.INSTANCES).sampled_at(time.time()))
        prometheus = stack.enter_context(Prometheus(folder, [lumina.port], interval="10s"))
        write_inputs(folder, prometheus.url)
        trees = [unpack(FIRST, folder), unpack(SECOND, folder), ROOT]
        wait_until(lambda: prometheus.query("savings_plan_remaining_capacity"), "a scrape", 120)
        reconcilers = [stack.enter_context(_reconciler(tree, folder)) for tree in trees]
        rounds = [[next(reconciler) for reconciler in reconcilers] for _ in range(ROUNDS)]
    first, second, today = map(_mean, zip(*rounds, strict=True))
    ratio = today.seconds / first.seconds
    return [
        Row("A steady pass at the large size, in the first release", str(first)),
        Row("The same, in the second release", str(second)),
        Row(
            "The same, today",
            f"{today}: {ratio:.2f}x the first",
            "at most 1x",
            ratio <= 1 and not today.writes,
        ),
    ]


def write_inputs(folder: Path, prometheus_url: str) -> None:
    aws = {"accountId": ACCOUNT, "region": REGION}
    settings = {"prometheusUrl": prometheus_url, "aws": aws, "overlays": {"preset": "fill"}}
    (folder / "config.json").write_text(json.dumps(settings))
    objects = {
        "nodepools": [fleet.pool(number) for number in range(scale.POOLS)],
        "nodeclaims": list(fleet.nodeclaims(scale.CLAIMS)),
        "nodeoverlays": [],
    }
    for item in (item for items in objects.values() for item in items):
        # Every NodeClaim is newer than the sample, so the ledger charges all that are on-demand.
        stored = {"resourceVersion": "1", "creationTimestamp": format_timestamp(time.time() + 1)}
        item["metadata"] |= stored | {"uid": item["metadata"]["name"]}
    (folder / "objects.json").write_text(json.dumps(objects))


@contextmanager
def _reconciler(tree: Path, folder: Path) -> Iterator[Iterator[Pass]]:
    """Each `next` has the reconciler of that source tree make one more pass."""
    argv = [sys.executable, "-P", str(Path(__file__).with_name("steady_reconciler.py")), str(folder)]
    env = os.environ | {"PYTHONPATH": str(tree)}
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def one_more() -> Pass:
            assert process.stdin
            assert process.stdout
            print(file=process.stdin, flush=True)
            return Pass(**json.loads(process.stdout.readline()))

        yield iter(one_more, None)


def _mean(passes: tuple[Pass, ...]) -> Pass:
    """The first pass creates the overlays, so only its reading counts, as that of a new sample."""
    steady = passes[1:]
    reading, planning = fmean(each.reading for each in passes), fmean(each.planning for each in steady)
    return Pass(reading, planning, passes[-1].overlays, sum(each.writes for each in steady))
