"""The planner's cases again, with a real Prometheus between Lumina and the planner."""

import contextlib
import time

import pytest

from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from tests.lumina_cases import CASES, verify
from tests.planning import Simulated
from veneer.sources.lumina.queries import LuminaClient

REPLICAS = {
    "fresh": Scrape(),
    "old": Scrape().compute(400, 300).aged(savings_plans=90000, ec2_instances=90000),
    "spot": Scrape().compute(400, 400).instances(3, "m5.large", "spot", 0.04),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """One Prometheus scrapes every page, and a selector picks those to read."""
    with contextlib.ExitStack() as stack:
        ports = {}
        for name, page in ({name: case.page for name, case in CASES.items()} | REPLICAS).items():
            lumina = stack.enter_context(Lumina())
            lumina.show(page)
            ports[name] = lumina.port
        folder = tmp_path_factory.mktemp("prometheus")
        prometheus = stack.enter_context(Prometheus(folder, [*ports.values()], interval="1s"))
        wait_until(lambda: len(prometheus.query("sum_over_time(up[5m]) > 2")) == len(ports), "three scrapes")

        def read(*names, **settings):
            selector = f'instance=~".*:({"|".join(str(ports[name]) for name in names)})"'
            source = {"prometheusUrl": prometheus.url, "prometheus": {"selector": selector}}
            cluster = Simulated(overlays={"preset": "fill"}, **source, **settings)
            client = LuminaClient(cluster.config)
            usage, cluster.now = client.read(), time.time()
            cluster.reconcile(usage)
            return cluster, usage, client

        yield read


@pytest.mark.parametrize("name", CASES)
def test_live_series(read, name):
    cluster, usage, _ = read(name, **CASES[name].settings)
    verify(CASES[name], cluster, usage)


def test_a_series_is_as_old_as_its_own_replicas_data(read):
    cluster, usage, _ = read("fresh", "old")
    assert (cluster.overlays, usage.plans) == ({}, {})


@pytest.mark.parametrize(
    ("name", "status"),
    [("spot", "ok"), ("RIs copied from another region", "warning"), ("instances without a price", "failed")],
)
def test_what_doctor_makes_of_it(read, name, status):
    *_, client = read(name)
    assert [*client.check()][-1].status == status
