import pytest

from tests.running import condition, pdb, pod
from veneer.scheduling.blockers import Tenants
from veneer.scheduling.pdbs import parse_pdb
from veneer.times import parse_timestamp

NOW = parse_timestamp("2026-03-02T12:00:00Z")
DB = {"app": "db"}


def tenants(*pods, pdbs=()):
    found = Tenants({"a"}, map(parse_pdb, pdbs), NOW)
    for each in pods:
        found.add(each)
    return found


def blockers(*pods, pdbs=()):
    return [blocker[:2] for blocker in tenants(*pods, pdbs=pdbs).blockers("a")]


@pytest.mark.parametrize(
    ("value", "blocks"),
    [("true", True), ("false", False), ("True", False), ("3h", True), ("1h", False), ("3 h", False)],
)
def test_do_not_disrupt_is_true_or_a_duration_from_the_pods_start(value, blocks):
    started = {"startTime": "2026-03-02T10:00:00Z"}
    job = pod("job", "a", annotations={"karpenter.sh/do-not-disrupt": value}, status=started)
    assert blockers(job) == [("do-not-disrupt", "shop/job")] * blocks


def test_a_pdb_blocks_only_the_nodes_of_its_own_pods():
    guards = [pdb("db", DB), pdb("web", {"app": "web"}, allowed=1)]
    assert blockers(pod("db-0", "a", labels=DB), pdbs=guards) == [("pdb", "shop/db")]
    assert blockers(pod("db-0", "b", labels=DB), pod("web", "a", labels={"app": "web"}), pdbs=guards) == []


def test_two_pdbs_block_a_pod_that_each_would_let_go():
    guards = [pdb("db", DB, allowed=1), pdb("all", {}, allowed=5)]
    first, second = tenants(pod("db-0", "a", labels=DB), pdbs=guards).blockers("a")
    assert (first.name, second.name) == ("shop/all", "shop/db")
    assert "overlaps shop/db" in first.why


@pytest.mark.parametrize(
    "given",
    [
        {"status": {"phase": "Succeeded"}},
        {"owner": "Node/a"},
        {"tolerations": [{"operator": "Exists"}]},
        {"status": {"conditions": [condition("Ready", "False")]}},
    ],
)
def test_pods_for_which_no_pdb_is_asked(given):
    guard = pdb("db", DB, maxUnavailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")
    assert blockers(pod("db-0", "a", labels=DB), pdbs=[guard])
    assert not blockers(pod("db-0", "a", labels=DB, **given), pdbs=[guard])


def test_a_singleton_has_no_controller_or_no_other_replica():
    found = tenants(
        pod("bare", "a"),
        pod("db-0", "a", "StatefulSet/db"),
        pod("db-old", "b", "StatefulSet/db", status={"phase": "Failed"}),
        pod("agent", "a", "DaemonSet/agent"),
        pod("web-1-x", "a", "ReplicaSet/web-1", {"pod-template-hash": "1"}),
        pod("web-2-x", "b", "ReplicaSet/web-2", {"pod-template-hash": "2"}),
    )
    assert found.singletons("a") == ["shop/bare", "shop/db-0"]
