"""After each fault, the overlays are exactly those that should exist."""

import signal
import time

import pytest

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from dev.cluster.release import Release
from tests.builders import GUARDRAILS, pool
from tests.releases import (
    ARM,
    COMPUTE,
    annotate,
    await_overlays,
    create,
    eager,
    leader,
    overlay_names,
)

QUICK = {"leaseDuration": "8s"}


@pytest.fixture(scope="module")
def running(session_plane, tmp_path_factory):
    session_plane.reset()
    with (
        Lumina() as lumina,
        Prometheus(tmp_path_factory.mktemp("prometheus"), [lumina.port]) as prometheus,
        Release(
            session_plane, {"webhook": {"enabled": False}, "config": eager(prometheus) | QUICK}
        ) as release,
    ):
        yield release, lumina, prometheus


@pytest.fixture
def world(running):
    release, lumina, _ = running
    lumina.show(Scrape())
    release.plane.request("DELETE", NODEPOOLS)
    await_overlays(release.plane, [])
    return running


def orphan(plane, name):
    """Delete a pool so that the garbage collector leaves its overlays to Veneer."""
    assert plane.request("DELETE", f"{NODEPOOLS}/{name}", {"propagationPolicy": "Orphan"}).ok


def test_kill_9_in_mid_pass(world, report):
    release, _, _ = world
    plane, numbers, names = release.plane, range(1, 10), [f"pool-{n}" for n in range(30)]
    victim = leader(release).process
    victim.signal(signal.SIGSTOP)  # so that it meets all the work at once
    for name in names:
        create(plane, pool(name, *GUARDRAILS, preferences=dict.fromkeys(numbers, ARM)))
    victim.signal(signal.SIGCONT)
    while len(made := overlay_names(plane)) < 20 and victim.running:
        time.sleep(0.01)
    victim.signal(signal.SIGKILL)
    assert len(overlay_names(plane)) < len(names) * len(numbers)

    gone = {name.removeprefix("pref-").rpartition("-")[0] for name in made}
    for name in gone:
        orphan(plane, name)
    expected = {f"pref-{name}-{n}" for name in names if name not in gone for n in numbers}
    await_overlays(plane, expected)
    report(
        f"killed after {len(made)} of {len(names) * len(numbers)} overlays, and {len(gone)} pools deleted: "
        f"converged on {len(expected)}, with no orphan",
    )


def test_an_api_server_outage(world):
    release, lumina, _ = world
    plane = release.plane
    create(plane, pool("old", *GUARDRAILS, preferences={1: ARM}))
    lumina.show(Scrape().compute(400, 120))
    await_overlays(plane, [COMPUTE, "pref-old-1", "pref-old-1-compute-sp"])
    processes = [pod.process for pod in release.pods("reconciler")]

    plane.stop_apiserver()
    lumina.show(Scrape().compute(400, 0))
    plane.start_apiserver()
    create(plane, pool("new", *GUARDRAILS, preferences={1: ARM}))
    annotate(plane, "old", {"veneer.io/preference.1": None})

    await_overlays(plane, ["pref-new-1"])
    assert all(process.running for process in processes)


def test_a_prometheus_outage(world):
    release, lumina, prometheus = world
    plane = release.plane
    lumina.show(Scrape().compute(400, 120))
    await_overlays(plane, [COMPUTE])
    uid = plane.items(NODEOVERLAYS)[0]["metadata"]["uid"]

    prometheus.stop()
    lumina.show(Scrape().compute(400, 0))
    wait_until(lambda: "can't connect" in leader(release).logs(), "the outage to be noticed")
    create(plane, pool("web", *GUARDRAILS, preferences={1: ARM}))
    await_overlays(plane, [COMPUTE, "pref-web-1", "pref-web-1-compute-sp"])
    assert plane.request("GET", f"{NODEOVERLAYS}/{COMPUTE}").json()["metadata"]["uid"] == uid
    assert all(pod.passes("livenessProbe") for pod in release.pods("reconciler"))

    prometheus.start()
    await_overlays(plane, ["pref-web-1"])
