"""Lumina: the real one, from the binary that LUMINA names."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import yaml

from dev.cluster.control_plane import ControlPlane
from dev.cluster.lumina import ACCOUNT
from dev.cluster.processes import Process, answers, free_port
from dev.karpenter_bench.bill import RATE
from dev.karpenter_bench.cloud import Cloud
from dev.karpenter_bench.isolation import confined_program
from dev.karpenter_bench.kubelets import NODES
from dev.karpenter_bench.market import REGION
from veneer.karpenter.fields import Json


@contextlib.contextmanager
def real_lumina(plane: ControlPlane, account: Cloud, folder: Path) -> Iterator[int]:
    """Gives the port of its metrics."""
    binary, port = confined_program("LUMINA"), free_port()
    config = plane.folder / "lumina.yaml"
    config.write_text(yaml.safe_dump(_settings(account)))
    # It reads no instances until it has seen a Node.
    plane.request("POST", NODES, {"metadata": {"name": "system"}, "spec": {"unschedulable": True}})
    flags = [
        f"--config={config}",
        "--metrics-secure=false",
        f"--metrics-bind-address=127.0.0.1:{port}",
        f"--health-probe-bind-address=127.0.0.1:{free_port()}",
        "--zap-log-level=error",
    ]
    environment = account.environment | {"KUBECONFIG": str(plane.kubeconfig)}
    with Process("lumina", [binary, *flags], folder, environment) as process:
        process.wait_until(lambda: answers(f"http://127.0.0.1:{port}/metrics"), timeout=300)
        yield port


def _settings(account: Cloud) -> Json:
    role = account.holdings.role
    prices = {name: product.list_price for name, product in account.products.items()}
    # A rate that Lumina can't match to an instance, it silently replaces by an estimate.
    linux = {"region": REGION, "tenancy": "default", "productType": "Linux/UNIX"}
    rates = [{"instanceType": name, "rate": price * RATE, **linux} for name, price in prices.items()]
    return {
        "awsAccounts": [{"accountId": ACCOUNT, "name": "bench", "assumeRoleArn": role, "region": REGION}],
        "defaultRegion": REGION,
        "regions": [REGION],
        "reconciliation": {"risp": "1m"},  # not its hourly default, so that a run can see a plan end
        "testData": {
            "pricing": {f"{REGION}:{name}:linux": price for name, price in prices.items()},
            "savingsPlanRates": {plan["savingsPlanId"]: rates for plan in account.holdings.plans},
        },
    }
