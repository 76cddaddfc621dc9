"""`veneer plan` and `veneer status` against a live cluster."""

import json
import re

import pytest
import yaml

from dev.cluster.lumina import Scrape
from dev.cluster.processes import free_port, wait_until
from tests.builders import GUARDRAILS, nodeclaim, overlay, pool, settings
from tests.planning import COMPUTE, M5
from tests.reconciling import veneer
from veneer.clients.kubernetes import CONFIGMAPS, NODEOVERLAYS

UNREADABLE = "cpu Gt many"


@pytest.fixture
def run(plane, lumina, prometheus, tmp_path):
    lumina.show(
        Scrape().compute(400, 120).plan("m5", 10, 0.2).instances(1, "c5.large", "compute_savings_plan", 2)
    )
    wait_until(lambda: prometheus.query("savings_plan_remaining_capacity"), "a scrape")
    preferences = {1: "arch=arm64 adjust=-30%", 2: "instance-size=nano adjust=-5%"}
    plane.apply(pool("web", *GUARDRAILS, preferences=preferences), pool("old", "family In m4 m5"))
    (config := tmp_path / "config.json").write_text(json.dumps(settings(prometheusUrl=prometheus.url)))
    return lambda *args: veneer(*args, "--config", config, "--kubeconfig", plane.kubeconfig)


def row(name, output):
    return re.search(rf"^{re.escape(name)} .*", output, re.MULTILINE)[0]


def test_plan_shows_the_difference_and_its_yaml_applies(run, rig, plane):
    before = run("plan", "--cluster").stdout
    assert row(COMPUTE, before).split()[1:5] == ["yes", "create", "10", "-50%"]
    assert "98.0% used" in row(M5, before)
    assert not rig.overlays
    plane.kubectl("apply", "-f", "-", input=run("plan", "--cluster", "-o", "yaml").stdout)
    overlays = run("plan", "--cluster").stdout.partition("Who has what")[0]
    assert {line.split()[2] for line in overlays.splitlines()[1:] if line} == {"-"}


def test_status_shows_commitments_overlays_and_pools(run, rig, plane, prometheus):
    plane.kubectl("apply", "-f", "-", input=run("plan", "--cluster", "-o", "json").stdout)
    plane.apply(nodeclaim("new", "c5.large"))
    rig.judge(COMPUTE, True)
    healthy = run("status")
    assert healthy.returncode == 0, healthy.stderr
    assert re.search(
        r"█{14}░{6} +70.0%, \$120.00/h left +70.5%, \$118.00/h left", row("Compute", healthy.stdout)
    )
    assert re.search(r"accepted +1\d\d\d", row(COMPUTE, healthy.stdout))
    assert "can't change any launch: it matches nothing" in row("pref-web-2", healthy.stdout)
    assert row("old", healthy.stdout).split() == ["old", "nitro", "6"]
    assert row("ec2_instances", healthy.stdout).split()[-1] == "15m"

    rig.judge("pref-web-1", False, "conflict with another overlay")
    prometheus.stop()
    sick = run("status")
    assert sick.returncode == 1
    assert "rejected: conflict" in row("pref-web-1", sick.stdout)
    assert "Problem: Prometheus at" in sick.stdout


def apply_plan(run, plane):
    plane.kubectl("apply", "-f", "-", input=run("plan", "--cluster", "-o", "json").stdout)


def test_status_compares_what_should_exist_with_what_does(run, plane, lumina, prometheus):
    apply_plan(run, plane)
    plane.api.patch(NODEOVERLAYS, "pref-web-1", {"metadata": {"finalizers": ["example.com/hold"]}})
    plane.api.delete(NODEOVERLAYS, "pref-web-1")
    lumina.show(Scrape().compute(400, 0))
    wait_until(
        lambda: prometheus.query("max_over_time(savings_plan_remaining_capacity[2s]) == 0"), "a scrape"
    )
    result = run("status", "-o", "json")
    plane.api.patch(NODEOVERLAYS, "pref-web-1", {"metadata": {"finalizers": None}})
    problems = "\n".join(json.loads(result.stdout)["problems"])
    assert result.returncode == 1
    assert f"NodeOverlay {COMPUTE} should be gone" in problems
    assert "pref-web-1 is deleted, but a finalizer holds it" in problems


def test_several_contexts_get_a_line_each_and_one_that_is_down_hides_none(run, plane, tmp_path):
    apply_plan(run, plane)
    kubeconfig = yaml.safe_load(plane.kubeconfig.read_text())
    [cluster], [context] = kubeconfig["clusters"], kubeconfig["contexts"]
    down = cluster["cluster"] | {"server": f"https://127.0.0.1:{free_port()}"}
    kubeconfig["clusters"].append({"name": "down", "cluster": down})
    kubeconfig["contexts"] = [
        {"name": "down", "context": context["context"] | {"cluster": "down"}},
        context | {"name": "up"},
    ]
    (path := tmp_path / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    flags = ["--kubeconfig", path, "--config", tmp_path / "config.json"]

    table = veneer("status", "--all-contexts", *flags)
    assert table.returncode == 1
    assert "Can't reach" in row("down", table.stdout)
    assert row("up", table.stdout).split()[1:4] == ["ok", "2", "commitments,"]
    named = ["--context", "up", "--context", "down", "--context", "typo"]
    up, *others = json.loads(veneer("doctor", *named, "-o", "json", *flags).stdout)["clusters"]
    assert {"check": "prometheus", "status": "ok"}.items() <= next(
        each for each in up["checks"] if each["check"] == "prometheus"
    ).items()
    assert [(each["context"], "error" in each) for each in others] == [("down", True), ("typo", True)]


def test_live_commands_read_the_installed_settings_unless_given_others(run, plane, tmp_path):
    installed = json.loads((tmp_path / "config.json").read_text()) | {"overlays": {"merge": True}}
    metadata = {"name": "veneer", "labels": {"app.kubernetes.io/name": "veneer"}}
    maps = CONFIGMAPS.within("default")
    plane.api.create(maps, {"metadata": metadata, "data": {"config.yaml": json.dumps(installed)}})
    bare, given = veneer("plan", "--cluster", "--kubeconfig", plane.kubeconfig), run("plan", "--cluster")
    plane.api.delete(maps, "veneer")
    assert (COMPUTE in bare.stdout, "prefs-1-" in bare.stdout, "prefs-1-" in given.stdout) == (
        True,
        True,
        False,
    )


@pytest.fixture
def lax_crds(plane):
    """Those of a Karpenter that accepts more than Veneer knows."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    patch = [{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": schema}]
    names = ["nodepools.karpenter.sh", "nodeoverlays.karpenter.sh"]
    plane.kubectl("patch", "crd", *names, "--type=json", "-p", json.dumps(patch))
    wait_until(
        lambda: plane.request("POST", f"{NODEOVERLAYS.path()}?dryRun=All", overlay("a", UNREADABLE)).ok,
        "CRDs",
    )
    yield
    plane.kubectl("delete", "crd", *names)
    plane.install_crds()


def test_a_number_of_64_zeros_is_read_and_our_overlay_with_it_is_withdrawn(rig, plane):
    ours, zeros = {"app.kubernetes.io/managed-by": "veneer"}, f"cpu Gt {'0' * 64}"
    plane.apply(pool("web", zeros, preferences={1: "arch=arm64 adjust=-5%"}))
    plane.request(
        "POST", NODEOVERLAYS.path(), overlay("stray", zeros, labels=ours, price="1")
    ).raise_for_status()
    rig.start()
    rig.expect("pref-web-1")


@pytest.mark.usefixtures("lax_crds")
def test_objects_that_cannot_be_read_are_named_and_stop_nothing(run, rig, plane):
    ours = {"app.kubernetes.io/managed-by": "veneer"}
    plane.apply(
        pool("odd", UNREADABLE),
        overlay("theirs", UNREADABLE, priceAdjustment="-1%"),
        *(overlay(name, UNREADABLE, labels=ours, priceAdjustment="-1%") for name in ("stray", "pref-web-1")),
    )
    for command in (["plan", "--cluster"], ["status"], ["doctor", "--skip", "webhook"]):
        result = run(*command)
        said = result.stdout + result.stderr
        assert (result.returncode < 2, "odd" in said, "theirs" in said) == (True, True, True), said

    rig.start()
    mended = rig.expect("theirs", "pref-web-1", "pref-web-2")["pref-web-1"]
    wait_until(lambda: rig.overlays["pref-web-1"]["spec"]["priceAdjustment"] == "-30%", f"{mended} put back")
    rig.reconciler.stop()
    plane.apply(overlay("stray", UNREADABLE, labels=ours, priceAdjustment="-1%"))
    assert run("cleanup").returncode == 0
    assert set(rig.overlays) == {"theirs"}
