"""No way back leaves a cover pool open. tests/upgrades goes back to the earlier releases."""

from dev.cluster.control_plane import NODECLAIMS
from dev.cluster.lumina import Scrape
from dev.cluster.release import Release
from tests.releases import (
    HASH,
    cover_limits,
    eager,
    marked_node,
    notes_of,
    open_two_cover_pools,
    render,
    veneer,
)


def test_a_rollback_closes_cover_pools_and_an_uninstall_names_those_with_nodes(plane, lumina, prometheus):
    lumina.show(Scrape().compute(400, 120))
    config = eager(prometheus) | {"leaseDuration": "8s"}
    values = {"config": config, "webhook": {"enabled": False}, "reconciler": {"replicas": 1}}
    with Release(plane, values) as release:
        notes = release.upgrade({"config": {"cover": {"enabled": True, "move": True}}}).stdout
        assert "veneer cleanup --covers" in notes
        busy = open_two_cover_pools(plane)
        marked_node(plane, "moving")

        result = release.rollback(1)
        assert cover_limits(plane) == {busy: 0}
        assert notes_of(plane, "moving") == {HASH: "true"}
        assert f"Cover pool {busy} still has nodes" in result.stderr
        assert "rollback" not in plane.kubectl("get", "clusterrolebindings,jobs", "-A", "-oname").stdout

        release.rollback(2)
        result = release.uninstall()
        assert (result.returncode, f"Cover pool {busy} still has nodes" in result.stderr) == (0, True)

        plane.request("DELETE", NODECLAIMS)
        result = veneer(plane, "cleanup")
        assert (result.returncode, cover_limits(plane)) == (0, {}), result.stderr


def test_the_hook_brings_no_right_to_write_pools_of_its_own():
    rendered = render()
    assert rendered["ClusterRoleBinding", "veneer-rollback"]["roleRef"]["name"] == "veneer-reconciler"
    rules = [rule for (kind, _), role in rendered.items() if kind == "ClusterRole" for rule in role["rules"]]
    assert not [rule for rule in rules if "nodepools" in rule["resources"] and "patch" in rule["verbs"]]


def test_the_hook_undoes_only_what_its_revision_would_not_keep():
    job = render(config={"cover": {"enabled": True}})["Job", "veneer-rollback"]
    assert job["spec"]["template"]["spec"]["containers"][0]["args"][-2:] == ["--marks", "--no-fail"]
    assert ("Job", "veneer-rollback") not in render(config={"cover": {"enabled": True, "move": True}})
