"""`veneer publish` on a large organization, and a reconciler that reads the result from S3.

PASSES=17 goes on until the plans, the RIs and the empty regions have all been asked again.
"""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import requests
from botocore.session import Session
from moto.server import ThreadedMotoServer
from prometheus_client.parser import text_string_to_metric_families

from dev.bench import fleet
from dev.bench.admission.server import megabytes
from dev.bench.organization.cloud import ACCOUNTS, INSTANCES, REGIONS, Cloud
from dev.bench.report import Row
from dev.cluster.control_plane import ControlPlane
from dev.cluster.processes import Process, direct_session, free_port, wait_until
from dev.cluster.reconciler import LocalReconciler
from veneer.clients.kubernetes import NODECLAIMS, NODEPOOLS

_BUCKET, _KEY = "bench", "veneer"
_URL = f"s3://{_BUCKET}/{_KEY}"
_POOLS, _NODES = 200, 1000
_RECONCILER_MB = 133  # its peak with Lumina in release 0.1, at the largest size that was measured


class _Pass(NamedTuple):
    seconds: float
    cpu: float
    listings: float


def run() -> Iterator[Row]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cloud = stack.enter_context(Cloud(folder))
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        (moto := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
        stack.callback(moto.stop)
        endpoint = "http://{}:{}".format(*moto.get_host_and_port())
        keys = {"aws_access_key_id": "bench", "aws_secret_access_key": "bench"}
        s3 = Session().create_client("s3", "us-east-1", endpoint_url=endpoint, **keys)
        s3.create_bucket(Bucket=_BUCKET)
        env = cloud.environment | {"AWS_ENDPOINT_URL_S3": endpoint, "XDG_CACHE_HOME": str(folder)}

        yield from _publisher(folder, env)
        smallest, largest = min(cloud.full_pages) / 1e6, max(cloud.full_pages) / 1e6
        yield Row("A full page of instances", f"{smallest:.1f} to {largest:.1f} MB")
        yield Row("The reading", f"{s3.head_object(Bucket=_BUCKET, Key=_KEY)['ContentLength'] / 1e6:.1f} MB")
        yield _reconciler(folder, env)


def _publisher(folder: Path, env: Mapping[str, str]) -> Iterator[Row]:
    address = f"127.0.0.1:{free_port()}"
    argv = [Path(sys.executable).with_name("veneer"), "publish", _URL]
    argv += ["--metrics-bind-address", address, "--health-probe-bind-address", address]
    with Process("publisher", argv, folder, {**env, "VENEER_COMMITMENTS_MEMBER_ROLE": "veneer"}) as process:
        first, *later = _passes(process, address, int(os.environ.get("PASSES", "2")))
        peak = megabytes(process.pid, "VmHWM")
    size = f"{ACCOUNTS} accounts, {len(REGIONS)} regions and {INSTANCES:,} instances"
    yield Row(f"The publisher's peak memory, for {size}", f"{peak:.0f} MB", "under 300 MB", peak < 300)
    yield Row("Its first pass", _described(first))
    slowest = _Pass(*map(max, zip(*later, strict=True)))
    name = f"The most that a later pass took, of {len(later)}"
    yield Row(name, _described(slowest), "under 60 s", slowest.seconds < 60)


def _described(each: _Pass) -> str:
    return f"{each.seconds:.0f} s, {each.cpu:.0f} s of CPU, {each.listings:,.0f} lists"


def _passes(process: Process, address: str, count: int) -> Iterator[_Pass]:
    before: Mapping[str, float] = {}
    while count:
        time.sleep(0.5)
        if not process.running:
            raise RuntimeError(process.log.read_text())
        now = _metrics(address)
        if now.get("reading_timestamp_seconds", 0) > before.get("reading_timestamp_seconds", 0):
            if now["reading_problems"]:
                raise RuntimeError(process.log.read_text())
            spent = (now[name] - before.get(name, 0) for name in ("cpu_seconds_total", "listings_total"))
            yield _Pass(now["pass_seconds"], *spent)
            before, count = now, count - 1


def _metrics(address: str) -> dict[str, float]:
    """Summed over their labels, and without their prefix."""
    found: dict[str, float] = {}
    with suppress(requests.ConnectionError):
        page = direct_session().get(f"http://{address}/metrics", timeout=60).text
        for sample in (s for family in text_string_to_metric_families(page) for s in family.samples):
            name = sample.name.removeprefix("veneer_publisher_").removeprefix("process_")
            found[name] = found.get(name, 0) + sample.value
    return found


def _reconciler(folder: Path, env: Mapping[str, str]) -> Row:
    settings = {
        "commitments": {"source": "published", "url": _URL},
        "overlays": {"preset": "fill"},
        "reconcileInterval": "1s",
    }
    with ControlPlane(folder) as plane:
        fleet.create_all(plane.api, NODEPOOLS, map(fleet.pool, range(_POOLS)))
        fleet.create_all(plane.api, NODECLAIMS, fleet.nodeclaims(_NODES))
        with LocalReconciler(folder, plane.kubeconfig, settings, env=env) as reconciler:
            reconciler.wait_until_ready()
            wait_until(lambda: reconciler.metric("veneer_lumina_data_available"), "a good reading", 300)
            wait_until(lambda: reconciler.metric("veneer_overlay_count") >= 3 * _POOLS, "its overlays", 300)
            peak = megabytes(reconciler.pid, "VmHWM")
    name = f"The peak memory of a reconciler that reads it, with {_POOLS} pools and {_NODES:,} nodes"
    return Row(name, f"{peak:.0f} MB", f"at most {_RECONCILER_MB} MB", peak <= _RECONCILER_MB)
