"""/validate over keep-alive TLS, beside OPA and beside a handler that does nothing on the same path."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median

import orjson

from dev.bench.admission import opa
from dev.bench.admission.client import Client, latencies, message, throughput
from dev.bench.admission.noop import noop, stock_noop
from dev.bench.admission.pools import reviews
from dev.bench.admission.server import webhook
from dev.bench.report import Row
from veneer.files.catalog import load_catalog
from veneer.karpenter.fields import Json

ROUNDS = 15
SERIAL, PARALLEL, VERIFIED = 200, 400, 500  # pools
CONNECTIONS = 16


def run() -> list[Row]:
    catalog, stream = load_catalog(), reviews()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        starters = {"veneer": webhook(folder / "veneer"), "noop": noop(folder / "noop")}
        starters["stock"] = stock_noop(folder / "stock")
        starters |= {policy: opa.opa(folder / policy, catalog, policy) for policy in opa.POLICIES}
        servers = {name: stack.enter_context(starter) for name, starter in starters.items()}
        clients = {
            name: [stack.enter_context(server.connect()) for _ in range(CONNECTIONS)]
            for name, server in servers.items()
        }
        sample = list(islice(stream, VERIFIED))
        offending = min(opa.verify(clients[policy][0], catalog, sample) for policy in opa.POLICIES)
        _measure(clients, stream, rounds=1)  # warms up
        ms, rate = _measure(clients, stream, ROUNDS)
    rows = [Row("OPA finds the same offending types", f"in {VERIFIED} pools, {offending} with offenders")]
    for policy in opa.POLICIES:
        speed, volume = ms[policy] / ms["veneer"], rate["veneer"] / rate[policy]
        measure = f"`/validate` beside OPA with `{policy}.rego`"
        serial = f"{ms['veneer']:.3f} ms against {ms[policy]:.3f} ms: {speed:.2f}x its speed"
        parallel = f"{rate['veneer']:,.0f}/s against {rate[policy]:,.0f}/s: {volume:.2f}x"
        rows.append(Row(f"{measure}, 1 connection", serial, "at least 3x", speed >= 3))
        rows.append(Row(f"{measure}, {CONNECTIONS} connections", parallel, "at least 3x", volume >= 3))
    same, stock = (
        f"{ms['veneer']:.3f} ms against {ms[name]:.3f} ms: {ms['veneer'] / ms[name]:.2f}x"
        for name in ("noop", "stock")
    )
    return [
        *rows,
        Row(
            "`/validate` beside a no-op on the same path",
            same,
            "at most 1.25x",
            ms["veneer"] <= 1.25 * ms["noop"],
        ),
        Row("The same, with the no-op under gunicorn's stock threaded worker", stock),
    ]


def _measure(
    clients: dict[str, list[Client]], stream: Iterator[Json], rounds: int
) -> tuple[dict[str, float], dict[str, float]]:
    """Each server's median milliseconds, and its median rate. All get the same pools, each only once."""
    seconds, rates, names = defaultdict[str, list[float]](list), defaultdict(list), list(clients)
    for _ in range(rounds):
        bodies = [orjson.dumps(review) for review in islice(stream, SERIAL + PARALLEL)]
        for name in names:
            requests = [message(opa.PATH if name in opa.POLICIES else "/validate", body) for body in bodies]
            seconds[name] += latencies(clients[name][0], requests[:SERIAL])
            rates[name].append(throughput(clients[name], requests[SERIAL:]))
        names.append(names.pop(0))
    return {name: median(seconds[name]) * 1000 for name in names}, {n: median(rates[n]) for n in names}
