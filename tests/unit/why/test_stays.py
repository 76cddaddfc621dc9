"""Why a node stays, and what that costs."""

import pytest

from tests.builders import overlay, pool
from tests.placing import HOST, apart
from tests.troubles import STARTED, ago, cover, event, finding, findings, general, machine, pods, said, why

HOLD = {"karpenter.sh/do-not-disrupt": "true"}
SPOT = ("family In m6i c6i", "capacity In spot on-demand")
GATE_OFF = "SpotToSpotConsolidation is disabled, can't replace a spot node with a spot node"


def pdb(**spec):
    selector = {"selector": {"matchLabels": {"app": "web"}}}
    return {
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "web", "namespace": "default"},
        "spec": selector | spec,
    }


def karpenter(gates):
    container = {"env": [{"name": "FEATURE_GATES", "value": gates}]}
    return {"kind": "Deployment", "spec": {"template": {"spec": {"containers": [container]}}}}


@pytest.mark.parametrize(
    ("objects", "cause", "words"),
    [
        ([general(consolidationPolicy="WhenEmpty"), *pods()], "policy", "any pod keeps a node"),
        ([general(consolidateAfter="Never")], "policy", "even an empty node"),
        ([general(consolidationPolicy="Balanced"), *pods()], "policy", "Balanced"),
        ([general(budgets=[{"nodes": "0"}]), *pods()], "budget", "no node go as Underutilized"),
        ([general(budgets=[{"nodes": "0", "reasons": ["Empty"]}])], "budget", "no node go as Empty"),
        ([general(), *pods(), pdb(maxUnavailable=0)], "pdb", "default/web protects"),
        ([general(), *pods(annotations=HOLD)], "do-not-disrupt", "default/web-0, default/web-1"),
        ([general(), *pods("web", 2, apart(HOST, soft=True))], "several-replacements", "preferred pod anti"),
        ([general(), *pods(nodeSelector={"team": "gone"})], "pods-cannot-move", "lack that label"),
        ([general(), cover(2), *pods(replicas=3, cpu="1500m")], "cover-room", "general--2-m5 first"),
        ([general("type In m6i.8xlarge", "capacity In on-demand"), *pods()], "no-cheaper-type", "No cheaper"),
        (
            [general(), overlay("cheap", "type In m6i.8xlarge", priceAdjustment="-99%"), *pods()],
            "no-cheaper-type",
            "NodeOverlay cheap lowers its price",
        ),
        (
            [general(), pool("big", "type In r6i.16xlarge", "capacity In on-demand", weight=5), *pods()],
            "no-cheaper-type",
            "NodePool big, which is tried first",
        ),
        ([general(budgets=[{"nodes": "0", "reasons": ["Drifted"]}]), *pods()], "unknown", "Nothing that"),
    ],
)
def test_each_cause(objects, cause, words):
    [found] = findings([*machine(), *objects])
    assert (found["about"], found["state"], found["cause"]) == ("NodeClaim/n0", "stays", cause)
    assert words in found["message"]
    assert found["dollarsPerMonth"] > 900


def test_the_cost_is_what_a_smaller_node_would_save(tmp_path):
    rows = "instance_type,capacity_type,price\nm6i.8xlarge,on-demand,1.5\nc6i.large,on-demand,0.1\n"
    (prices := tmp_path / "prices.csv").write_text(rows)
    objects = [general(consolidationPolicy="WhenEmpty"), *machine(), *pods()]
    [found] = findings(objects, f"--prices={prices}")
    assert found["dollarsPerMonth"] == pytest.approx(1.4 * 730)
    assert "under 1% requested, and one on-demand c6i.large would do" in found["message"]


def test_room_on_other_nodes_is_counted_once():
    nodes = [*machine("n0"), *machine("n1"), *pods("a", 1), *pods("b", 1, node="ip-n1")]
    first, second = findings([general(consolidationPolicy="WhenEmpty"), *nodes])
    assert "other nodes have room" in first["message"]
    assert "c6i.large would do" in second["message"]


def test_a_pool_at_its_limit_can_still_replace_a_node():
    full = general() | {"status": {"resources": {"cpu": "32"}}}
    full["spec"]["limits"] = {"cpu": "32"}
    assert finding(full, *machine(), *pods())["cause"] == "unknown"


def test_pods_that_cannot_move_are_told_of_the_pool_that_they_select():
    full = general() | {"status": {"resources": {"cpu": "32"}}}
    full["spec"]["limits"] = {"cpu": "0"}
    others = [general("family In r6i", name=f"other-{n}") for n in range(4)]
    found = finding(
        full, *others, *machine(), *pods(nodeSelector={"node.kubernetes.io/instance-type": "c6i.large"})
    )
    assert (found["cause"], found["cure"]) == ("pods-cannot-move", "Raise the pool's spec.limits.")


def test_spot_needs_the_gate_and_then_fifteen_types():
    objects = [general(*SPOT), *machine(capacity="spot"), *pods()]
    off = finding(*objects)
    assert off["cause"] == "spot-to-spot-off"
    assert "also needs 15 cheaper types, and this pool has 9" in off["message"]
    on = karpenter("SpotToSpotConsolidation=true")
    assert finding(*objects, on)["cause"] == "spot-to-spot-types"
    assert finding(general("capacity In spot"), *objects[1:], on)["cause"] == "unknown"


def test_karpenters_event_comes_before_the_model_unless_pods_have_changed_since():
    claim, node = machine(capacity="spot")
    few = "SpotToSpotConsolidation requires 15 cheaper instance type options, got 4"
    objects = [general(*SPOT), claim, node, *pods(), event("NodeClaim/n0", "Unconsolidatable", few, age=300)]
    assert "and it has 4" in finding(*objects)["message"]
    claim["status"]["lastPodEventTime"] = ago(100)
    assert finding(*objects)["cause"] == "spot-to-spot-off"


def test_the_gate_is_not_blamed_for_a_node_that_has_no_cheaper_type():
    objects = [general(*SPOT), *machine(kind="c6i.large", capacity="spot"), *pods(cpu="900m")]
    objects.append(event("Node/ip-n0", "Unconsolidatable", GATE_OFF))
    assert finding(*objects)["cause"] == "no-cheaper-type"
    assert why(objects).stdout.startswith("Nothing is stuck.")


def test_a_node_that_could_not_cost_less_is_not_listed():
    objects = [general(consolidationPolicy="WhenEmpty"), *machine(kind="c6i.large"), *pods()]
    assert (finding(*objects)["cause"], findings(objects)) == ("policy", [])


def test_karpenters_prices_are_trusted_for_a_node_that_is_well_filled():
    objects = [
        general(),
        *machine(),
        event("Node/ip-n0", "Unconsolidatable", "Can't replace with a cheaper node"),
    ]
    assert findings([*objects, *pods(cpu="12")]) == []
    assert [each["cause"] for each in findings([*objects, *pods()])] == ["no-cheaper-type"]


def test_pods_that_keep_coming_restart_the_wait():
    claim, node = machine(true=STARTED[:3])
    claim["status"]["lastPodEventTime"] = ago(20)
    [found] = findings([general(consolidateAfter="5m"), claim, node, *pods()])
    assert found["cause"] == "consolidate-after"


def test_a_node_that_is_not_ready_uses_the_budget_up():
    claim, node = machine("sick")
    node["status"]["conditions"] = [said("Ready", "Unknown")]
    assert (
        "already has 1 node leaving or not Ready"
        in finding(general(), claim, node, *machine(), *pods())["message"]
    )


def test_a_cover_node_is_meant_to_stay():
    objects = [general(), cover(32), *machine(kind="m5.8xlarge", of="general--2-m5"), *pods()]
    assert (finding(*objects)["cause"], findings(objects)) == ("paid-for", [])


def test_an_event_stands_in_for_pdbs_that_cannot_be_read():
    objects = [
        general(),
        *machine(),
        *pods(),
        event("Node/ip-n0", "DisruptionBlocked", "Pdb prevents pod evictions"),
    ]
    assert finding(*objects, forbidden=["poddisruptionbudgets"])["cause"] == "pdb"
    assert finding(*objects)["cause"] == "unknown"  # that PDB is gone


def test_a_drain_that_cannot_finish():
    claim, node = machine()
    claim["metadata"]["deletionTimestamp"] = ago(900)
    [found] = findings([general(), claim, node, *pods(), pdb(minAvailable="100%")])
    assert (found["state"], found["cause"]) == ("stays", "pdb")
    assert "can't be drained" in found["message"]


def test_the_list_is_grouped_by_cause_with_the_dearest_first():
    objects = [
        general(consolidationPolicy="WhenEmpty"),
        *machine("small", "m6i.4xlarge"),
        *machine("big"),
        *machine("mid", "m6i.2xlarge"),
    ]
    for name, annotations in (("small", None), ("big", HOLD), ("mid", None)):
        objects += pods(name, 1, node=f"ip-{name}", annotations=annotations, ports=[80])
    assert [each["node"] for each in findings(objects)] == ["ip-big", "ip-small", "ip-mid"]
    headings = [
        line.partition(", ~$")[0] for line in why(objects).stdout.splitlines() if line.startswith("Stays")
    ]
    assert headings == ["Stays: do-not-disrupt (1 NodeClaim", "Stays: policy (2 NodeClaims"]
    assert findings(objects, "-n", "elsewhere") == []
