"""The cost bench's arithmetic and stand-ins, which every figure in docs/cost.md rests on."""

import json
from itertools import pairwise

import botocore.config
import botocore.session
import pytest

from dev.aws.fleets import ON_DEMAND, SPOT, Fleet, Offer
from dev.cluster.lumina import sample
from dev.karpenter_bench import record
from dev.karpenter_bench.bill import Commitment, Running, charge, reserved
from dev.karpenter_bench.chart import chart
from dev.karpenter_bench.cloud import Cloud
from dev.karpenter_bench.figures import figures
from dev.karpenter_bench.market import REGION, ZONES, BenchMarket
from dev.karpenter_bench.scenarios import SCENARIOS

A, B, _ = ZONES
CLUSTER = "eks:eks-cluster-name"


@pytest.fixture
def cloud(tmp_path):
    with Cloud(record.Record(tmp_path), BenchMarket()) as cloud:
        yield cloud


def client(cloud, service):
    given = cloud.environment
    return botocore.session.Session().create_client(
        service,
        REGION,
        endpoint_url=given["AWS_ENDPOINT_URL"],
        aws_access_key_id=given["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=given["AWS_SECRET_ACCESS_KEY"],
        config=botocore.config.Config(proxies={}),
    )


def launch(cloud, name, capacity=ON_DEMAND, cluster="a"):
    return cloud.fleets.launch(Fleet(capacity, [Offer(name, A)], tags={CLUSTER: cluster})).instance


def test_the_narrowest_commitment_is_applied_first():
    running = [Running("m5.xlarge", False, 1, A), Running("c5.xlarge", False, 2, A)]
    found = charge(running, [Commitment(1.4), Commitment(0.7, "m5")])
    assert found == pytest.approx((2.1, 2.1, 2.1, 0))


def test_a_zonal_ri_covers_neither_another_zone_nor_another_size_nor_spot():
    running = [Running("m5.xlarge", False, 1, B), Running("m5.large", False, 0.5, A)]
    found = charge([*running, Running("m5.xlarge", True, 0.3, A)], [reserved(1, "m5.xlarge", 1, A)])
    assert (found.total, found.used, found.beyond) == pytest.approx((2.5, 0, 0))


def test_what_a_plan_has_no_room_for_is_billed_at_list():
    found = charge([Running("m5.xlarge", False, 3), Running("c5.xlarge", False, 2)], [Commitment(0.7, "m5")])
    assert (found.total, found.used, found.beyond) == pytest.approx((4.7, 0.7, 2))


def test_spot_prices_span_28_to_51_percent_of_list():
    products = BenchMarket().products.values()
    shares = {round(100 * p.price(SPOT, zone) / p.list_price) for p in products for zone in ZONES}
    assert (min(shares), max(shares)) == (28, 51)


def test_a_sold_out_type_gives_way_to_the_next_cheapest(cloud):
    cheap, dear = Offer("c5.large", A), Offer("m5.large", A)
    cloud.sell_out("c5.*")
    outcome = cloud.fleets.launch(Fleet(ON_DEMAND, [dear, cheap]))
    assert (outcome.instance.offer, outcome.errors) == (dear, {cheap: "InsufficientInstanceCapacity"})


def test_each_karpenter_lists_only_its_own_instances(cloud):
    ours, _theirs = launch(cloud, "m5.large"), launch(cloud, "m5.large", cluster="b")
    listed = client(cloud, "ec2").describe_instances(Filters=[{"Name": f"tag:{CLUSTER}", "Values": ["a"]}])
    assert [each["Instances"][0]["InstanceId"] for each in listed["Reservations"]] == [ours.id]


def test_an_interruption_reaches_the_clusters_queue(cloud):
    spot, sqs = launch(cloud, "m5.large", SPOT), client(cloud, "sqs")
    cloud.interrupt()
    url = sqs.get_queue_url(QueueName="a")["QueueUrl"]
    [message] = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=1)["Messages"]
    assert json.loads(message["Body"])["detail"]["instance-id"] == spot.id


def test_the_stand_in_for_lumina_covers_an_ris_own_type_only(cloud):
    cloud.buy(reserved(2, "m5.xlarge", 0.192))
    cloud.buy(Commitment(1))
    launch(cloud, "m5.xlarge")
    launch(cloud, "m5.large")
    series = sample(cloud.holdings, REGION).series
    kinds = [labels["cost_type"] for name, labels, _ in series if name == "ec2_instance_hourly_cost"]
    assert kinds == ["reserved_instance", "compute_savings_plan"]
    [left] = [value for name, _, value in series if name == "savings_plan_remaining_capacity"]
    assert left == pytest.approx(1 - 0.7 * 0.096)


def node(name, pool, capacity, price):
    where = {"cluster": "a", "pool": pool, "zone": A}
    return {
        "event": "launch",
        "id": name,
        "type": "m5.large",
        "vcpus": 2,
        "capacity": capacity,
        "price": price,
    } | where


def pod(event, name, node, **more):
    return {"event": event, "cluster": "a", "name": name, "id": node, **more}


@pytest.fixture
def one_move(tmp_path):
    """A spot node moves in at minute 2. At minute 6, a node that nobody marked drifts."""
    by_minute = {
        -1: [
            {"event": "commitment", "number": 0, "terms": {"dollars": 1.4}},
            node("old", "web", SPOT, 0.5),
            pod("placed", "first", "old"),
        ],
        0: [{"event": "start"}],
        2: [
            {"event": "marked", "id": "old", "marked": True},
            node("new", "web--1-compute", ON_DEMAND, 1),
            {"event": "disrupted", "id": "old", "reason": "Drifted"},
            pod("evicted", "first", "old", protected=False),
            pod("left", "first", "old"),
            pod("placed", "second", "new"),
            {"event": "terminate", "id": "old"},
        ],
        6: [{"event": "disrupted", "id": "new", "reason": "Drifted"}],
        10: [{"event": "end"}],
    }
    (folder := tmp_path / "large.compute.move-1").mkdir()
    lines = [json.dumps({"time": 60 * minute, **each}) for minute, some in by_minute.items() for each in some]
    (folder / record.FILE).write_text("\n".join([*lines, ""]))
    return folder


def test_a_runs_figures(one_move):
    found = figures(record.read(one_move), measured_from=5)
    assert (found.bill, found.used, found.whole_bill) == pytest.approx((1.4, 0.5, 1.5))
    assert (found.moves, found.moved, found.on_cover, found.harmed) == (1, 1, 1, 1)


def test_each_phases_estimate_weighs_by_its_measured_minutes(one_move):
    *events, end = record.read(one_move)
    phases = [(0, 6, 730 * 6), (6, 10, 730)]
    told = [{"event": "estimate", "minute": b, "begins": b, "ends": e, "monthly": m} for b, e, m in phases]
    assert figures([*events, *told, end], measured_from=5).estimated == pytest.approx((6 + 4 * 1) / 5)


def test_the_chart_needs_nothing_from_outside(one_move):
    drawn = chart([one_move])
    assert "Cover pools with move" in drawn
    assert "<script" not in drawn


def test_a_world_is_the_same_under_each_steering_and_its_phases_outlast_karpenters_rest():
    for name in (name for name in SCENARIOS if name.startswith("world.") and name.endswith(".none")):
        world = SCENARIOS[name]
        assert SCENARIOS[name.replace(".none", ".move")] == world._replace(steering="move")
        changes = sorted({0, *map(round, world.steps), world.minutes})
        assert min(later - earlier for earlier, later in pairwise(changes)) > 5
