"""docs/upgrading.md, followed from each earlier release: its real chart, running its real code."""

import re

import pytest

from dev.cluster.control_plane import NODECLAIMS, NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from dev.cluster.release import CHART, NAMESPACE, Release
from dev.releases import SECOND
from tests.builders import pool
from tests.promises.running import page
from tests.releases import (
    ARM,
    COMPUTE,
    await_overlays,
    cover_limits,
    create,
    eager,
    leader,
    open_two_cover_pools,
    overlay_names,
    veneer,
)
from veneer import __version__

COVER = {"config": {"cover": {"enabled": True}}}
PAGE = (CHART.parent / "docs/upgrading.md").read_text()


@pytest.fixture
def release(released, plane, lumina, prometheus):
    lumina.show(Scrape().compute(400, 120))
    values = {"config": eager(prometheus), "webhook": {"replicas": 1}, "reconciler": {"replicas": 1}}
    with Release(plane, values, chart=released / "chart", images={"veneer:0.1.0": released}) as release:
        release.chart = CHART
        yield release


def specs(plane, path):
    """The generation counts every write to a spec."""
    return {i["metadata"]["uid"]: (i["metadata"]["generation"], i["spec"]) for i in plane.items(path)}


def stored(plane):
    authority = plane.request("GET", f"/api/v1/namespaces/{NAMESPACE}/secrets/veneer-ca").json()["data"]
    return specs(plane, NODEPOOLS), specs(plane, NODEOVERLAYS), authority


def templates(plane):
    """Of all pools but the cover pool that has no node to drift."""
    pools = (item for item in plane.items(NODEPOOLS) if item["metadata"]["name"] != "empty--1-compute")
    return {item["metadata"]["uid"]: item["spec"]["template"] for item in pools}


def await_passes(release, version):
    """Until the reconciler of that version leads, and has had the time to change whatever it would."""
    url = f"http://127.0.0.1:{leader(release).ports['metrics']}/metrics"
    assert f'version="{version}"' in page(url)

    def passes():
        counted = re.search(r'veneer_reconciliation_total{result="success"} (\S+)', page(url))
        return float(counted[1]) if counted else 0

    goal = passes() + 4
    wait_until(lambda: passes() >= goal, "more passes", 60)


def test_an_upgrade_and_a_rollback_change_no_pool_overlay_or_ca(release, plane):
    create(plane, pool("web", "category In m", preferences={1: ARM}))
    await_overlays(plane, [COMPUTE, "pref-web-1", "pref-web-1-compute-sp"])
    before = stored(plane)

    release.upgrade({})
    await_passes(release, __version__)
    assert stored(plane) == before
    assert release.test().returncode == 0, release.history("doctor")[-1].logs()

    release.rollback(1)
    await_passes(release, "0.1.0")
    assert stored(plane) == before


def test_the_documented_command_closes_the_cover_pools_that_a_rollback_leaves(release, plane):
    release.upgrade(COVER)
    busy = open_two_cover_pools(plane)

    release.rollback(1)
    [command] = re.findall(r"^\$ veneer (cleanup --covers.*)", PAGE, re.MULTILINE)
    result = veneer(plane, *command.split())
    assert (result.returncode, cover_limits(plane)) == (0, {busy: 0}), result.stderr
    assert "\n".join(result.stdout.splitlines()[-2:]) in PAGE
    assert len(plane.items(NODECLAIMS)) == 1
    wait_until(lambda: not any("cover" in name for name in overlay_names(plane)), "their discount to go", 90)


@pytest.mark.parametrize("released", [SECOND], indirect=True)
def test_cover_pools_pass_from_one_release_to_the_other_and_no_node_drifts(release, released, plane):
    release.chart = released / "chart"
    release.upgrade(COVER)
    open_two_cover_pools(plane)
    before = templates(plane)

    release.chart = CHART
    release.upgrade({})
    await_passes(release, __version__)
    assert (templates(plane), all(cover_limits(plane).values())) == (before, True)

    release.rollback(2)
    await_passes(release, "0.1.0")
    assert (templates(plane), all(cover_limits(plane).values())) == (before, True)
