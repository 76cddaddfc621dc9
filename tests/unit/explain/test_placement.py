"""Spread, affinity, host ports, volumes and pod ENIs, as `explain` shows them."""

import pytest

from tests.builders import node_class, pool
from tests.launches import explain, explained, note, pack
from tests.placing import CAPACITY, HOST, ZONE, apart, app, near, pod_of, spread, volume
from veneer.explain.notes import refusals
from veneer.karpenter.labels import MANAGED_BY, SOURCE_POOL
from veneer.karpenter.requirements import allowed

SMALL = ("family In c6i m6i", "capacity In on-demand")
ZONAL = pool("p", *SMALL, "zone In a b c")


def layout(*workloads, pools=(ZONAL,), **given):
    """Each new node as its zones and its number of pods, then the number of pending pods."""
    packing = pack(pools, *workloads, **given)
    nodes = ("".join(allowed(node.requirements, ZONE, "abc")) + str(node.pods) for node in packing.nodes)
    return " ".join(sorted(nodes)), sum(each.pods for each in packing.pending)


@pytest.mark.parametrize(
    ("replicas", "rules", "nodes", "pending"),
    [
        (3, [apart(HOST)], "abc1 abc1 abc1", 0),
        (2, [apart(HOST, soft=True)], "abc1 abc1", 0),
        (5, [spread(HOST, skew=2)], "abc1 abc2 abc2", 0),
        (7, [spread(ZONE)], "a3 b2 c2", 0),
        (4, [spread(ZONE, skew=2)], "a2 b2", 0),
        (4, [spread(ZONE), apart(HOST)], "a1 a1 b1 c1", 0),
        (5, [spread(ZONE, minDomains=4)], "a1 b1 c1", 2),
        (5, [spread(ZONE, minDomains=4, soft=True)], "a2 b2 c1", 0),
        (4, [apart(ZONE)], "abc1 bc1 c1", 1),  # one for each round, as a zone is open until the launch
        (3, [near(ZONE), apart(HOST)], "a1 a1 a1", 0),
        (3, [near(HOST)], "abc3", 0),
        (3, [spread(ZONE, "another")], "a3", 0),
        (2, [spread("rack")], "", 2),
        (2, [spread("rack", soft=True)], "abc2", 0),
    ],
)
def test_a_workloads_own_rules(replicas, rules, nodes, pending):
    assert layout(app("web", replicas, *rules)) == (nodes, pending)


def test_anti_affinity_binds_the_pods_that_it_selects_too():
    assert layout(app("db", 1, apart(HOST), cpu="2"), app("web", 2)) == ("abc1 abc2", 0)


def test_a_pod_may_seek_one_that_is_packed_after_it():
    assert layout(app("web", 1, near(HOST, "cache"), cpu="2"), app("cache")) == ("abc2", 0)


def test_a_pool_that_the_pod_cannot_use_still_adds_zones_to_its_spread():
    pools = [pool("ours", *SMALL, "zone In a"), pool("full", *SMALL, "zone In b", limits={"cpu": "0"})]
    [pending] = pack(pools, app("web", 3, spread(ZONE))).pending
    assert pending.pods == 2
    assert "a has 1, b has 0" in pending.refusals["ours"]


def test_a_pods_own_selector_narrows_its_spread():
    assert layout(app("web", 3, spread(ZONE), nodeSelector={ZONE: "b"})) == ("b3", 0)


def test_a_spread_by_capacity_type(tmp_path):
    report = explained(tmp_path, pool("p", SMALL[0]), app("web", 4, spread(CAPACITY)), flags="")
    assert [(n["capacityType"], n["pods"]) for n in report["nodes"]] == [("on-demand", 2), ("spot", 2)]


def test_host_ports():
    assert layout(app("a", 2, ports=[80]), app("b", 1, ports=[443])) == ("abc1 abc2", 0)
    daemon = app("ingress", ports=[80], kind="DaemonSet")
    [pending] = pack([ZONAL], app(ports=[80]), daemons=[daemon]).pending
    assert pending.refusals == {"p": "DaemonSet ingress takes host port 80/TCP on each of its nodes"}


def test_every_node_is_shown(tmp_path):
    given = (pool("p", *SMALL), node_class(), app("web", 6, apart(HOST)))
    assert "6 1 p c6i.large on-demand any" in " ".join(explain(tmp_path, *given, flags="").stdout.split())


def test_running_pods_in_a_dump_count(tmp_path):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n", "labels": {ZONE: "a"}}}
    rows = [f"c6i.large on-demand {price} {zone}" for price, zone in enumerate("abc", 1)]

    def zones(running, waiting):
        report = explained(tmp_path, ZONAL, node, pod_of(running, "db-0", "n"), waiting, flags="", rows=rows)
        return report["candidates"][0]["zone"], report["cantTell"]

    assert zones(app("db"), app("web")) == ("a", [])
    assert zones(app("db"), app("web", 1, apart(ZONE, "db"))) == ("b", [])
    assert zones(app("db", 1, apart(ZONE, "web")), app("web")) == ("b", [])


def test_a_volume_picks_the_zone(tmp_path):
    report = explained(tmp_path, ZONAL, *volume("data", "b"), app(claims=["data"]), flags="")
    assert (report["candidates"][0]["zone"], report["cantTell"]) == ("b", [])


def test_volumes_in_two_zones(tmp_path):
    given = (ZONAL, *volume("one", "a"), *volume("two", "b"), app(claims=["one", "two"]))
    result = explain(tmp_path, *given, flags="")
    assert result.exit_code == 1
    assert "its volumes are in different zones" in result.stdout


def test_a_volume_in_a_zone_without_a_subnet(tmp_path):
    subnets = node_class() | {"status": {"subnets": [{"id": "s", "zone": "a"}]}}
    report = explained(tmp_path, pool(), subnets, *volume("data", "b"), app(claims=["data"]), flags="")
    assert "for its volume, the pod needs" in note(report, "would stay pending")


def test_each_replica_of_a_stateful_set_follows_its_own_volume(tmp_path):
    manifest = app("db", 3, kind="StatefulSet")
    manifest["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}}]
    storage = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "gp3", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        "volumeBindingMode": "WaitForFirstConsumer",
        "allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE, "values": ["c"]}]}],
    }
    given = (ZONAL, manifest, storage, *volume("data-db-0", "a"), *volume("data-db-1", "a"))
    assert [(n["zone"], n["pods"]) for n in explained(tmp_path, *given, flags="")["nodes"]] == [
        ("a", 2),
        ("c", 1),
    ]


def test_pod_enis(tmp_path):
    pods = app("api", 10, cpu="10m", memory="10Mi", more={"vpc.amazonaws.com/pod-eni": "1"})
    result = explain(tmp_path, pool("p", "type In t3.large t3.xlarge"), pods, flags="")
    assert (result.exit_code, "trunk interface" in result.stdout) == (1, True)
    report = explained(tmp_path, pool("p", *SMALL), pods, flags="")
    assert report["candidates"][0]["instanceType"] == "c6i.xlarge"  # a large has 9


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        (app(claims=["data"]), "PersistentVolumeClaim data"),
        (app("web", 3, spread(ZONE)), "so 3 are assumed"),
        (app("web", 1, near(ZONE, "db")), "where pods with app In [db] run isn't known"),
        (app("web", 2, spread("topology.k8s.aws/zone-id")), "no node in sight has that label"),
        (app("web", 2, apart(HOST, namespaceSelector={"matchLabels": {"a": "b"}})), "selects namespaces"),
        (app(more={"vpc.amazonaws.com/efa": "1"}), "requests for vpc.amazonaws.com/efa"),
    ],
)
def test_what_it_cannot_tell_comes_first(tmp_path, workload, words):
    result = explain(tmp_path, pool("p", *SMALL), workload, flags="")
    opening, _ = result.stdout.split("First node")
    assert opening.startswith("Can't tell")
    assert words in " ".join(opening.split())


@pytest.mark.parametrize(
    ("workloads", "words"),
    [
        ([app("web", 2, near(ZONE), apart(HOST))], "start their nodes in different places"),
        ([app("web", 2, near(ZONE))], ""),
        ([app("web", 3), app("db", 1, apart(HOST, "web"))], "kube-scheduler may scatter"),
        ([app("web", 1), app("db", 1, apart(HOST, "web"))], ""),
    ],
)
def test_it_says_when_chance_may_add_nodes(tmp_path, workloads, words):
    doubts = explained(tmp_path, ZONAL, *workloads, flags="")["cantTell"]
    assert [words in doubt for doubt in doubts] == [True] * bool(words)


def test_a_class_that_reserves_more_disk_than_it_has(tmp_path):
    greedy = node_class(kubelet={"systemReserved": {"ephemeral-storage": "30Gi"}})
    result = explain(tmp_path, pool(), greedy)
    assert result.exit_code == 1
    assert "reserves 13 GiB of ephemeral-storage more than a node has" in result.stdout


def test_a_pending_pods_note_names_parents_before_cover_pools():
    covers = [pool(f"web--{n}-m5", *SMALL, weight=50) for n in (1, 2, 3)]
    for cover in covers:
        cover["metadata"]["labels"] = {MANAGED_BY: "veneer", SOURCE_POOL: "web"}
    packing = pack([*covers, pool("web", *SMALL)], app(cpu="999"))
    assert refusals(packing.pending[0], packing).startswith("web: ")


def test_a_spot_only_launch_may_be_far_too_large(tmp_path):
    rows = ["m6id.2xlarge spot 0.1", "r6id.16xlarge spot 1"]
    spot_only = explained(tmp_path, pool("p", "capacity In spot"), rows=rows)
    assert "any of the 2 candidates, up to r6id.16xlarge at 10 times" in note(
        spot_only, "allow on-demand too"
    )
    mixed = explained(tmp_path, pool("p"), rows=[*rows, "m6id.2xlarge on-demand 0.3"])
    assert not note(mixed, "EC2 may take any")


def test_without_veneer_there_is_no_fix(tmp_path):
    report = explained(
        tmp_path, pool("p", "category In r"), rows=["r4.xlarge spot 0.09", "r5.xlarge spot 0.1"]
    )
    assert report["candidates"][0]["instanceType"] == "r5.xlarge"
    assert report["withoutVeneer"]["candidates"][0]["instanceType"] == "r4.xlarge"
    assert "removes r4.xlarge" in note(report, "webhook's fix")
