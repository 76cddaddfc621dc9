"""A discount rests only on data that is fresh, and means what it seems to."""

import socket

import pytest

from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import direct_session
from tests.builders import pool
from tests.lumina_cases import CASES, verify
from tests.planning import M5, Simulated, requirements


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_saved_scrape(case):
    cluster = Simulated(overlays={"preset": "fill"}, **case.settings)
    cluster.reconcile(usage := cluster.read(case.page))
    verify(case, cluster, usage)


def test_each_kind_of_pool_gets_its_own_keys():
    cluster = Simulated([pool("ec2"), pool("auto", group="eks.amazonaws.com")])
    overlays = cluster.reconcile(Scrape().plan("m5", 10, 5))
    assert "karpenter.k8s.aws/instance-family In [m5]" in requirements(overlays[M5])
    assert "eks.amazonaws.com/instance-family In [m5]" in requirements(overlays[f"{M5}-auto"])


def test_a_plan_that_ends_between_readings_loses_its_overlay_on_time():
    page = Scrape().plan("m5", 10, 5)
    page.add("savings_plan_remaining_hours", 0.1, **page.series[-1][1])
    cluster = Simulated()
    usage, ends = cluster.read(page), cluster.now + 300  # its list of plans is a minute old
    assert M5 in cluster.reconcile(usage)
    assert cluster.plan.valid_until == ends
    assert M5 in cluster.reconcile(usage, after=299)
    assert not cluster.reconcile(usage, after=1)


def test_a_known_end_cuts_the_grace_short():
    page = Scrape().plan("m5", 10, 5)
    page.add("savings_plan_remaining_hours", 0.1, **page.series[-1][1])
    cluster = Simulated()
    cluster.reconcile(usage := cluster.read(page))
    down = type(usage)(error="Prometheus is down")
    assert M5 in cluster.reconcile(down, after=200)
    assert not cluster.reconcile(down, after=100)


def test_the_stand_in_takes_a_client_that_hangs_up_for_no_error(capfd):
    with Lumina() as lumina:
        lumina.show("#" * 20_000_000)
        with socket.create_connection(("127.0.0.1", lumina.port)) as client:
            client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            client.recv(1)
        assert direct_session().get(f"http://127.0.0.1:{lumina.port}/metrics").ok
    assert capfd.readouterr().err == ""
