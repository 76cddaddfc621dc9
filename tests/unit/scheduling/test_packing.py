import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import catalog, pool, requirement
from tests.launches import deployment, names, pack, tainted
from veneer.karpenter.nodeclass import NodeClass
from veneer.scheduling.allocatable import allocatable

M5 = "type In m5.large m5.xlarge m5.2xlarge"
GPU_TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}


def affinity(*required, preferred=()):
    terms = [{"matchExpressions": [requirement(text)]} for text in required]
    wishes = [{"weight": w, "preference": {"matchExpressions": [requirement(text)]}} for w, text in preferred]
    return {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms},
            "preferredDuringSchedulingIgnoredDuringExecution": wishes,
        }
    }


def layout(packing):
    return [(node.fit.pool.name, node.pods) for node in packing.nodes]


def test_pools_go_by_weight_then_by_descending_name():
    assert layout(pack([pool("a", M5, weight=2), pool("b", M5, weight=1)])) == [("a", 1)]
    assert layout(pack([pool("a", M5), pool("b", M5)])) == [("b", 1)]


@pytest.mark.parametrize(
    ("first", "pod", "reason"),
    [
        (tainted(pool("z"), GPU_TAINT), {}, "doesn't tolerate its taint gpu=yes:NoSchedule"),
        (pool("z", replicas=0), {}, "static"),
        (pool("z", group="karpenter.azure.com"), {}, "not AWS's"),
        (pool("z"), {"nodeSelector": {"tier": "web"}}, "its nodes lack that label"),
        (pool("z", labels={"tier": "db"}), {"nodeSelector": {"tier": "web"}}, "the pool has In [db]"),
        (pool("z"), {"nodeSelector": {"karpenter.sh/nodepool": "a"}}, "the pool has In [z]"),
        (pool("z", "capacity In spot"), {"affinity": affinity("capacity In on-demand")}, "has In [spot]"),
        (pool("z", "zone In a"), {"affinity": affinity("zone NotIn a")}, "has In [a]"),
        (pool("z", "arch In arm64"), {"nodeSelector": {"kubernetes.io/arch": "amd64"}}, "types meets"),
        (pool("z", "family In nope"), {}, "no instance type"),
        (pool("z", "capacity In reserved"), {}, "can't be seen from here"),
        (pool("z", "size In large"), {"cpu": "2"}, "room for 2 vCPUs, 1 GiB"),
        (pool("z", M5, limits={"cpu": 1}), {}, "limits leave 1 vCPU"),
        (pool("z", limits={"nodes": 0}), {}, "limits leave 0 nodes"),
        (pool("z", limits={"cpu": 100}) | {"status": {"resources": {"cpu": "100"}}}, {}, "leave 0 vCPUs"),
        (pool("z", requirement(M5, minValues=3)), {"cpu": "2"}, "minValues"),
    ],
)
def test_a_pool_that_refuses_says_why_and_the_next_takes_the_pod(first, pod, reason):
    (node,) = pack([first, pool("a", M5, labels={"tier": "web"})], deployment(**pod)).nodes
    assert node.fit.pool.name == "a"
    assert reason in node.passed_over["z"]


@pytest.mark.parametrize(
    ("toleration", "placed"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "gpu", "operator": "Exists"}, True),
        ({"key": "gpu", "value": "yes"}, True),
        ({"key": "gpu"}, False),
        ({"key": "gpu", "value": "yes", "effect": "NoExecute"}, False),
    ],
)
def test_tolerations(toleration, placed):
    assert (
        bool(pack([tainted(pool("a", M5), GPU_TAINT)], deployment(tolerations=[toleration])).nodes) == placed
    )


def test_prefer_no_schedule_is_a_last_resort():
    shy = tainted(pool("z", M5), {"key": "x", "effect": "PreferNoSchedule"})
    assert layout(pack([shy, pool("a", M5)])) == [("a", 1)]
    assert layout(pack([shy])) == [("z", 1)]


def test_affinity_terms_are_tried_in_order_before_pool_weight():
    pools = [pool("x86", M5, weight=9), pool("arm", "family In m6g")]
    assert layout(pack(pools, deployment(affinity=affinity("arch In arm64", "arch In amd64")))) == [
        ("arm", 1)
    ]
    assert layout(pack(pools, deployment(affinity=affinity("family In c5", "family In m5")))) == [("x86", 1)]


def test_preferred_affinity_is_required_until_it_fails():
    wishes = [(1, "size In large"), (50, "size In xlarge"), (99, "arch In arm64")]
    (node,) = pack([pool("a", M5)], deployment(affinity=affinity(preferred=wishes))).nodes
    assert names(node.types) == {"m5.xlarge"}


def test_a_node_fills_until_no_type_holds_one_pod_more():
    first, second = pack([pool("a", M5)], deployment(replicas=9)).nodes
    assert (first.pods, names(first.types)) == (7, {"m5.2xlarge"})
    assert (second.pods, names(second.types)) == (2, {"m5.xlarge", "m5.2xlarge"})


def test_the_largest_pods_go_first_and_small_ones_fill_the_gaps():
    packing = pack([pool("a", M5)], deployment("small", replicas=4), deployment("big", cpu="5", replicas=2))
    assert [[w.name for w, _ in node.tenants] for node in packing.nodes] == [["big", "small"]] * 2
    assert [node.pods for node in packing.nodes] == [3, 3]


def test_pods_that_want_different_zones_get_different_nodes():
    here, there = (deployment(affinity=affinity(f"zone In {zone}")) for zone in "ab")
    assert len(pack([pool("a", M5)], here, there).nodes) == 2
    assert len(pack([pool("a", M5)], here, here).nodes) == 1


def test_limits_count_the_largest_type_and_the_rest_spills_over():
    pools = [pool("z", M5, limits={"cpu": "12"}), pool("a", M5, limits={"nodes": 1})]
    packing = pack(pools, deployment(replicas=20))
    assert layout(packing) == [("z", 7), ("z", 3), ("a", 7)]
    assert [(each.pods, list(each.refusals)) for each in packing.pending] == [(3, ["z", "a"])]


def test_min_values_closes_a_node_early():
    assert layout(pack([pool("a", requirement(M5, minValues=2))], deployment(replicas=4))) == [
        ("a", 3),
        ("a", 1),
    ]


def test_pod_slots_run_out():
    assert layout(pack([pool("a", "type In m5.large")], deployment(cpu="1m", memory="1Mi", replicas=30)))[
        0
    ] == ("a", 29)


def test_a_daemon_set_takes_room_only_where_it_runs():
    daemon = deployment(kind="DaemonSet", nodeSelector={"kubernetes.io/arch": "amd64"})
    (node,) = pack([pool("a", "type In m5.large m6g.large")], daemons=[daemon]).nodes
    assert names(node.types) == {"m6g.large"}
    tolerant = deployment(tolerations=[{"operator": "Exists"}])
    assert pack([tainted(pool("a", "type In m5.large"), GPU_TAINT)], tolerant, daemons=[daemon]).nodes


def test_a_gpu_request_needs_a_gpu():
    (node,) = pack([pool("a", "type In m5.xlarge g5.xlarge")], deployment(more={"nvidia.com/gpu": 1})).nodes
    assert names(node.types) == {"g5.xlarge"}


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(0, 9000), st.integers(0, 40_000), st.integers(0, 40)), min_size=1, max_size=5
    )
)
def test_no_pod_is_lost_and_a_node_keeps_exactly_the_types_that_hold_it(shapes):
    workloads = [deployment(cpu=f"{cpu}m", memory=f"{mib}Mi", replicas=n) for cpu, mib, n in shapes]
    packing = pack([pool("a", M5)], *workloads)
    assert sum(each.pods for each in (*packing.nodes, *packing.pending)) == sum(n for _, _, n in shapes)
    room = {name: allocatable(catalog().by_name[name], NodeClass()) for name in M5.split()[2:]}
    for node in packing.nodes:
        holding = {name for name in room if all(room[name][k] >= v for k, v in node.requests.items())}
        assert names(node.types) == holding != set()
