import json
import subprocess
import sys

import pytest

from dev.cluster.lumina import Scrape
from tests.builders import overlay, pool, requirement
from tests.launches import deployment, explain, explained, note, tainted
from veneer.cli.explain import explain as command
from veneer.errors import InputError
from veneer.sources.offerings import METRIC

ROWS = ("m5.large on-demand 0.10", "m6g.large on-demand 0.12")
PREFERS_ARM = pool("p", "capacity In on-demand", preferences={1: "kubernetes.io/arch=arm64 adjust=-30%"})


def test_json_has_the_candidates_cheapest_first(tmp_path):
    report = explained(tmp_path, PREFERS_ARM, rows=ROWS, scrape=Scrape().compute(400, 120))
    same = {"capacityType": "on-demand", "zone": None, "estimated": False}
    assert [report[key] for key in ("nodePool", "capacityType", "allocationStrategy")] == [
        "p",
        "on-demand",
        "prioritized",
    ]
    assert report["candidates"] == [
        {
            "instanceType": "m6g.large",
            "listPrice": 0.12,
            "price": 0.042,
            "overlay": "pref-p-1-compute-sp",
            **same,
        },
        {
            "instanceType": "m5.large",
            "listPrice": 0.1,
            "price": 0.05,
            "overlay": "cost-aware-compute-sp-global",
            **same,
        },
    ]
    without = report["withoutVeneer"]
    assert (without["allocationStrategy"], without["candidates"][0]["instanceType"]) == (
        "lowest-price",
        "m5.large",
    )


def test_a_type_shows_once_in_its_cheapest_zone(tmp_path):
    rows = ["m5.large spot 0.05 a", "m5.large spot 0.03 b"]
    assert [(c["zone"], c["price"]) for c in explained(tmp_path, pool(), rows=rows)["candidates"]] == [
        ("b", 0.03)
    ]


def test_every_estimate_is_marked(tmp_path):
    report = explained(tmp_path, PREFERS_ARM)
    assert report["priceSource"] == "estimate"
    assert {c["estimated"] for c in report["candidates"] + report["withoutVeneer"]["candidates"]} == {True}
    text = explain(tmp_path, PREFERS_ARM).stdout
    assert text.count("$") == text.count("~$") > 0
    assert "~" not in explain(tmp_path, PREFERS_ARM, rows=ROWS).stdout


def test_a_stored_overlay_is_not_counted_twice_in_karpenters_prices(tmp_path):
    scrape = f'{METRIC}{{instance_type="m5.large",capacity_type="on-demand",zone="a"}} 0.05'
    report = explained(tmp_path, pool(), overlay("half", priceAdjustment="-50%"), scrape=scrape)
    assert report["priceSource"] == "metric"
    assert [(c["listPrice"], c["price"], c["estimated"]) for c in report["candidates"]] == [
        (0.1, 0.05, False)
    ]


def test_each_pool_has_a_verdict(tmp_path):
    pools = (
        tainted(pool("gpu", weight=9), {"key": "gpu", "effect": "NoSchedule"}),
        *(
            pool(name, labels={"tier": "spot"}, weight=weight)
            for name, weight in (("b", 5), ("a", 5), ("low", 1))
        ),
        pool("other"),
    )
    report = explained(tmp_path, *pools, flags="--cpu 1 --selector tier=spot")
    assert [(verdict["name"], verdict["reason"]) for verdict in report["nodePools"]] == [
        ("gpu", "the pod doesn't tolerate its taint gpu:NoSchedule"),
        ("b", "starts the first node"),
        ("a", "b is tried first: same weight, later name"),
        ("low", "b is tried first: higher weight"),
        ("other", "the pod needs tier In [spot], and its nodes lack that label"),
    ]
    assert explained(tmp_path, *pools, flags="--cpu 1 --toleration gpu:NoSchedule")["nodePool"] == "gpu"


@pytest.mark.parametrize("selector", ["'a=b, c=d'", "a==b --selector c=d", "'a = b,c: d,'", "a=b,c!=x"])
def test_selectors_as_people_type_them(tmp_path, selector):
    pools = pool("a", labels={"a": "b", "c": "d"}), pool("z", labels={"a": "b", "c": "x"})
    assert explained(tmp_path, *pools, flags=f"--cpu 1 --selector {selector}")["nodePool"] == "a"


def test_flags_and_a_manifest_describe_the_same_workload(tmp_path):
    by_flags = explained(tmp_path, pool(), flags="--cpu 1,5 --memory '3 GiB' --replicas 4")
    assert by_flags == explained(
        tmp_path, pool(), deployment(cpu="1500m", memory="3Gi", replicas=4), flags=""
    )
    assert by_flags == explained(tmp_path, pool(), deployment(cpu=1.5, memory="3Gi"), flags="--replicas 4")
    assert by_flags["batch"] == {"pods": 4, "cpu": 6, "memoryMiB": 12288}


def test_max_pods_and_daemon_sets_set_the_batch(tmp_path):
    node_class = {
        "kind": "EC2NodeClass",
        "metadata": {"name": "default"},
        "spec": {"kubelet": {"maxPods": 50}},
    }

    def pods(*more, flag=""):
        flags = f"--cpu 1m --replicas 200 {flag}"
        return explained(tmp_path, pool("p", "type In m5.large"), *more, flags=flags)["batch"]["pods"]

    assert (pods(), pods(node_class), pods(node_class, flag="--max-pods 60")) == (29, 50, 60)
    assert pods(node_class, deployment(kind="DaemonSet")) == 49


def test_a_pool_from_a_file_gets_the_webhooks_fix(tmp_path):
    report = explained(
        tmp_path, pool(), rows=["t3.medium spot 0.01", "m4.large spot 0.02", "m5.large spot 0.03"]
    )
    assert [candidate["instanceType"] for candidate in report["candidates"]] == ["m5.large"]


def test_ten_thousand_replicas_are_all_placed(tmp_path):
    report = explained(tmp_path, pool(), flags="--cpu 2 --memory 4Gi --replicas 10000")
    assert (report["nodePools"][0]["pods"], report["pendingPods"]) == (10_000, 0)
    counts = [step["instanceTypes"] for step in report["funnel"]]
    assert counts == sorted(counts, reverse=True)
    assert counts[-1] == len(report["candidates"])


def test_when_nothing_launches_it_says_why_and_exits_1(tmp_path):
    result = explain(tmp_path, pool(), flags="--cpu 5000 -o json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["nodePool"], report["candidates"]) == (1, None, [])
    assert "has room for 5,000 vCPUs" in note(report, "1 pod of the workload would stay pending")
    assert "No NodePool can take" in explain(tmp_path, pool(), flags="--cpu 5000").stdout


def test_a_launch_that_breaks_min_values_exits_1(tmp_path):
    rows = [f"{name} spot 1" for name in ("m5.large", "m5.xlarge")]
    assert explain(tmp_path, pool("p", requirement("type Exists", minValues=2)), rows=rows).exit_code == 0
    result = explain(tmp_path, pool("p", requirement("cpu Exists", minValues=12)))
    assert (result.exit_code, "This launch fails" in result.stdout) == (1, True)


def test_users_text_stays_text(tmp_path):
    odd = tainted(pool("z"), {"key": "[red]\x1b[2J", "effect": "NoSchedule"})
    text = explain(tmp_path, odd).stdout
    assert text.count("[red]\\x1b[2J") == 2
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("manifests", "flags", "error"),
    [
        ([pool()], "", "no workload"),
        ([deployment()], "", "no NodePool found"),
        ([pool(), deployment(replicas=0)], "", "have 0 pods"),
        ([deployment(kind="daemonset"), pool()], "--cpu 1", ':2: unknown kind .* Did you mean "DaemonSet"'),
        ([pool()], "--cpu lots", '--cpu: "lots" is not a quantity'),
        ([pool()], "--memory 8", "--memory: .* Write 8Mi or 8Gi"),
        ([pool()], "--cpu 1 --selector spot", "--selector: .* like workload-tier=spot"),
        ([pool()], "--cpu 1 --toleration a:Never", "--toleration: .* is not a taint"),
        ([pool()], "--cpu 1 --prices missing.csv", "missing.csv: can't read it"),
        ([deployment(memory="4GB"), pool()], "", r'objects.yaml:14: .*requests\[memory\] .*"4GB"'),
        ([pool(limits={"cpu": "many"})], "--cpu 1", r"objects.yaml:7: spec.limits\[cpu\]"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, manifests, flags, error):
    with pytest.raises(InputError, match=error):
        explain(tmp_path, *manifests, flags=flags)


def test_without_a_path_or_a_cluster_it_asks_for_one():
    with pytest.raises(InputError, match="Give a PATH"):
        command(["--cpu", "1"], standalone_mode=False)


def test_without_aws_settings_it_opens_no_socket(pytestconfig):
    script = """
import sys
def refuse(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
from veneer.cli.main import main
main()
"""
    argv = [sys.executable, "-c", script, "explain", "examples/explain"]
    result = subprocess.run(argv, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Commitments were not read" in result.stdout
