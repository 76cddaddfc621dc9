"""`veneer why` against the real API server, and the reconciler's record of the nodes that have gone."""

import json
from functools import partial

import pytest

from dev.cluster.control_plane import NODECLAIMS
from dev.cluster.processes import wait_until
from dev.cluster.release import NAMESPACE, Release
from tests.builders import node_class
from tests.placing import ZONE, apart, store, volume
from tests.reconciling import NO_COMMITMENTS, Rig, veneer
from tests.releases import render
from tests.troubles import event, general, machine, pods, said
from veneer.clients.kubernetes import CONFIGMAPS, Cluster
from veneer.reconciler import logbook
from veneer.why.departures import CONFIGMAP, KEY, Departure

REMEMBER = {"remember": True}


@pytest.fixture
def load(plane):
    """Stores objects with their statuses, for the length of a test."""
    stored = []

    plane.request("POST", "/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "default"}})
    yield lambda *objects: stored.extend(store(plane, each) for each in objects)
    for path in (*stored, CONFIGMAPS.within("default").path(CONFIGMAP)):
        plane.request("DELETE", path, {"gracePeriodSeconds": 0})
        plane.request("PATCH", path, {"metadata": {"finalizers": None}})


def ask(kubeconfig, *arguments):
    result = veneer("why", *arguments, "--kubeconfig", kubeconfig)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout) if "-ojson" in arguments else " ".join(result.stdout.split())


def test_claims_that_never_register_under_the_wrong_ami(plane, load):
    bottlerocket = {"id": "ami-0a", "name": "bottlerocket-aws-k8s-1.33-x86_64-v1.40.0", "requirements": []}
    wrong = node_class(amiFamily="AL2023", amiSelectorTerms=[{"name": "*1.33*"}])
    claims = [machine(f"n{number}", "m6i.large", true=["Launched"])[0] for number in range(3)]
    load(general(), wrong | {"status": {"amis": [bottlerocket]}}, *claims)
    text = ask(plane.kubeconfig)
    assert text.startswith("Never ready: ami-family (3 NodeClaims, ~$")
    assert "NodeClaim/n0, NodeClaim/n1, NodeClaim/n2 The instance was launched, and never registered" in text
    assert "resolved a Bottlerocket AMI" in text


def test_an_account_that_can_list_only_the_essentials_gets_an_answer(plane, load):
    listed = {"karpenter.sh": ["nodepools", "nodeclaims"], "": ["nodes", "pods"]}
    rules = [{"apiGroups": [group], "resources": names, "verbs": ["list"]} for group, names in listed.items()]
    load(general("family In m6i c6i"), *machine(capacity="spot"), *pods())
    load({"kind": "ClusterRole", "metadata": {"name": "why"}, "rules": rules})
    plane.kubectl(
        "create", "clusterrolebinding", "why", "--clusterrole=why", "--serviceaccount=default:default"
    )
    try:
        kubeconfig = plane.kubeconfig_for("default", "default")
        result = veneer("why", "-ojson", "--kubeconfig", kubeconfig)
    finally:
        plane.kubectl("delete", "clusterrolebinding", "why")
    report = json.loads(result.stdout)
    [found] = report["findings"]
    assert found["cause"] == "spot-to-spot-off"
    assert "under 1% requested" in found["message"]
    assert any(note.startswith("Its poddisruptionbudgets are left out") for note in report["notes"])


def test_why_and_explain_go_by_live_volumes_and_pods(plane, load, tmp_path):
    [waiting] = pods("web", 1, apart(ZONE, "db"), node="", claims=["data"])
    load(general("zone In us-west-2a us-west-2b"), *machine(), *pods("db", 1), *volume("data", "us-west-2a"))
    (path := tmp_path / "pod.json").write_text(json.dumps(waiting))
    explained = veneer("explain", path, "--cluster", "--kubeconfig", plane.kubeconfig)
    load(waiting)
    [found] = ask(plane.kubeconfig, "pod/web-0", "-ojson")["findings"]
    reason = "wherever the pool can launch has pods with app In [db]: us-west-2a"
    assert (found["cause"], reason in found["message"]) == ("topology", True)
    assert (explained.returncode, reason in explained.stdout) == (1, True)


def told_of(rig, name):
    return any(each["message"].startswith(f"NodeClaim {name}: ") for each in rig.events("NodeReplaced"))


def test_the_reconciler_tells_of_nodes_that_go_and_remembers_them_across_a_restart(plane, load, tmp_path):
    chosen, _ = machine("chosen", conditions=[said("DisruptionReason", reason="Underutilized")])
    taken, _ = machine("taken", capacity="spot")
    load(general(), chosen, taken, event("NodeClaim/taken", "SpotInterrupted", "A warning"))
    for name, cause in (("chosen", "underutilized"), ("taken", "interrupted")):
        with Rig(plane, tmp_path) as rig:
            reconciler = rig.start(replacements=REMEMBER)
            rig.passes(2)
            plane.request("DELETE", f"{NODECLAIMS}/{name}").raise_for_status()
            wait_until(partial(told_of, rig, name), "an Event")
            assert reconciler.metric("veneer_node_replacements_total", cause=cause, veneer="none") == 1
            assert f'"nodeclaim": "{name}"' in reconciler.tail()
    plane.request("DELETE", "/api/v1/namespaces/default/events")
    assert "Karpenter consolidated it" in ask(plane.kubeconfig, "ip-chosen")
    assert "EC2 took the spot instance back. No write of Veneer's led to it." in ask(
        plane.kubeconfig, "taken"
    )


@pytest.mark.usefixtures("load")
def test_the_last_thousand_fit_and_none_is_kept_twice(plane):
    def records(numbers):
        long = {"node": "n" * 63, "pool": "p" * 63, "successors": "s" * 170, "veneer": "v" * 220}
        return [
            Departure(f"{n:063}", "2026-01-01T00:00:00Z", "Underutilized", f"{n:036}", **long)
            for n in numbers
        ]

    logbook.append(plane.api, records(range(900)))
    logbook.append(plane.api, records(range(850, 1100)))
    lines = plane.api.get(CONFIGMAPS.within("default"), CONFIGMAP)["data"][KEY].splitlines()
    assert [int(json.loads(line)["claim"]) for line in lines] == list(range(100, 1100))


def test_the_chart_grants_the_record_only_when_asked():
    def rules(**values):
        roles = (item for (kind, _), item in render(**values).items() if kind.endswith("Role"))
        return {
            (*rule["resources"], *rule.get("resourceNames", ()), verb)
            for role in roles
            for rule in role["rules"]
            for verb in rule["verbs"]
        }

    config = {"replacements": REMEMBER}
    added = {("configmaps", CONFIGMAP, "get"), ("configmaps", CONFIGMAP, "update"), ("events", "list")}
    assert rules(config=config) - rules() == added
    assert "data" not in render(config=config)["ConfigMap", CONFIGMAP]


def test_the_charts_account_can_write_the_record_and_an_upgrade_keeps_it(plane):
    config = {"overlays": NO_COMMITMENTS, "replacements": REMEMBER}
    values = {"config": config, "webhook": {"enabled": False}, "reconciler": {"replicas": 1}}
    with Release(plane, values) as release:
        account = Cluster(plane.kubeconfig_for(NAMESPACE, "veneer-reconciler"))
        logbook.append(account, [Departure("old", "2026-01-01T00:00:00Z", "Empty")])
        release.upgrade({"config": {"reconcileInterval": "7s"}})
        assert "began to go at 2026-01-01T00:00:00Z. Karpenter removed it" in ask(plane.kubeconfig, "old")
