"""`check` and `fix` on kustomizations and charts, with the real kubectl and helm."""

import os
import socket
from pathlib import Path

import pytest
import yaml

from dev.cluster.programs import program
from tests.builders import pool, requirement
from tests.judging import as_yaml, run
from tests.repositories import (
    FIXABLE,
    SOUND,
    XEN,
    Checked,
    deployment,
    in_a_scratch_folder,  # noqa: F401
    lay_out,
    line_with,
    node_class,
    pdb,
    place_of,
    sarif_places,
    snapshot,
)

REQUIREMENTS = "/spec/template/spec/requirements"


@pytest.fixture(autouse=True)
def _programs(monkeypatch):
    monkeypatch.setenv("PATH", str(program("helm").parent))


def patch(**spec):
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "web"}, "spec": spec}


def base(*manifests):
    return {"base/kustomization.yaml": "resources: [pool.yaml]", "base/pool.yaml": list(manifests)}


def overlay(name, patched):
    kustomization = "resources: [../base]\npatches: [{path: patch.yaml, target: {kind: NodePool}}]"
    return {f"{name}/kustomization.yaml": kustomization, f"{name}/patch.yaml": patched}


def families(*names):
    return yaml.safe_dump([{"op": "replace", "path": f"{REQUIREMENTS}/0/values", "value": list(names)}])


LONGER = patch(template={"spec": {"expireAfter": "168h"}})


@pytest.mark.parametrize("patched", [LONGER, patch(limits={"cpu": 100})], ids=["template", "limits"])
@pytest.mark.parametrize("path", [".", "prod", "prod/patch.yaml"])
def test_a_patch_is_judged_as_rendered_and_never_written_to(patched, path):
    lay_out(base(SOUND) | overlay("prod", patched))
    before, checked = snapshot(), Checked("--strict", path)
    assert (checked.code, checked.stderr) == (0, "")
    assert [(each["source"], each["renderedBy"]) for each in checked.pools] == [("base/pool.yaml:1", "prod")]
    assert (run("fix", path).exit_code, snapshot()) == (0, before)


def test_the_fix_goes_into_the_base_once():
    lay_out(base(FIXABLE) | overlay("prod", LONGER) | overlay("test", patch(weight=5)))
    before = snapshot()
    assert run("fix", ".").exit_code == 0
    assert [name for name, data in snapshot().items() if data != before[name]] == ["base/pool.yaml"]
    assert Path("base/pool.yaml").read_text().count("instance-size") == 1
    assert Checked("--strict", ".").code == 0


@pytest.mark.parametrize(
    ("files", "path", "says"),
    [
        (base(FIXABLE) | overlay("prod", LONGER), "prod", "not among the PATHs"),
        (base(SOUND) | overlay("prod", families("m7a")), ".", "prod changes its requirements"),
        (base(SOUND) | overlay("prod", FIXABLE), "prod/patch.yaml", "prod changes its requirements"),
        (
            base(FIXABLE)
            | overlay("prod", LONGER)
            | overlay(
                "tiny",
                patch(template={"metadata": {"labels": {"karpenter.k8s.aws/instance-size": "medium"}}}),
            ),
            ".",
            'would also narrow "web" as tiny renders it',
        ),
    ],
    ids=["outside", "json patch", "whole patch", "another overlay"],
)
def test_a_fix_with_no_safe_home_is_left_to_the_user(files, path, says):
    lay_out(files)
    before, result = snapshot(), run("fix", path)
    assert (result.exit_code, snapshot()) == (2, before)
    assert says in result.stderr
    assert "instance-size" in result.stderr


def test_an_overlay_with_its_own_list_does_not_hold_back_the_base():
    own = patch(template={"spec": {"requirements": [requirement("type In m7a.medium")]}})
    lay_out(base(FIXABLE) | overlay("prod", LONGER) | overlay("tiny", own))
    assert run("fix", ".").exit_code == 1
    assert "instance-size" in Path("base/pool.yaml").read_text()


def test_an_inline_patch_is_seen_and_pointed_at():
    patches = [{"target": {"kind": "NodePool"}, "patch": families("t2")}]
    lay_out({"pool.yaml": SOUND, "kustomization.yaml": {"resources": ["pool.yaml"], "patches": patches}})
    checked = Checked(".")
    assert (checked.code, checked.verdicts, checked.stderr) == (1, ["deny"], "")
    assert set(sarif_places(".")) == {place_of("kustomization.yaml", REQUIREMENTS)}


def test_a_finding_points_at_the_file_that_gave_the_value():
    lay_out(base(SOUND) | overlay("prod", XEN))
    (finding,) = Checked(".").findings
    assert (finding["file"], finding["line"]) == ("prod/patch.yaml", line_with("prod/patch.yaml", "family"))
    lay_out(base(XEN) | {"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-"})
    os.remove("prod/patch.yaml")  # noqa: PTH107
    assert sarif_places(".") == [place_of("base/pool.yaml", "family")]


def test_a_class_is_read_as_rendered():
    crowded = "- {op: add, path: /spec/kubelet, value: {maxPods: 110}}"
    patches = [{"target": {"kind": "EC2NodeClass"}, "patch": crowded}]
    lay_out(base(pool("web", "type In m5.large"), node_class()) | {"c": "network: {mode: vpc-cni}"})
    assert Checked("--config", "c", "base").rules == []
    lay_out({"prod/kustomization.yaml": {"resources": ["../base"], "patches": patches}})
    assert Checked("--config", "c", ".").rules == ["pod-density"]


def test_replicas_that_an_overlay_may_change_block_nothing():
    lay_out(base(deployment(1), pdb(minAvailable=1)) | {"pool.yaml": SOUND})
    assert len(Checked(".").others) == 1
    lay_out({"prod/kustomization.yaml": "resources: [../base]\nreplicas: [{name: db, count: 3}]"})
    assert Checked(".").others == []


def test_without_the_program_the_pools_are_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    lay_out(base(FIXABLE) | overlay("prod", LONGER))
    before, checked = snapshot(), Checked(".")
    assert (checked.code, checked.unjudged, checked.pools) == (2, ["base/pool.yaml:2"], [])
    assert "it takes kustomize or kubectl on PATH" in checked.stderr
    assert (run("fix", ".").exit_code, snapshot()) == (2, before)


def test_a_failed_rendering_names_its_pools_and_the_cause():
    lay_out(base(SOUND) | overlay("prod", "- {op: remove, path: /spec/nothing}") | {"other.yaml": XEN})
    checked = Checked(".")
    assert (checked.code, checked.unjudged, checked.verdicts) == (2, ["base/pool.yaml:2"], ["deny"])
    assert "kubectl says: error" in checked.stderr


@pytest.mark.parametrize(
    "field", ["resources: [pool.yaml, URL]", "resources: [pool.yaml]\npatches: [{path: URL}]"]
)
def test_nothing_remote_is_fetched(field):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f'"http://127.0.0.1:{server.getsockname()[1]}/a.yaml"'
        lay_out({"pool.yaml": SOUND, "kustomization.yaml": f"namePrefix: a-\n{field.replace('URL', url)}"})
        checked = Checked(".")
        assert (checked.code, checked.unjudged) == (2, ["pool.yaml:2"])
        assert "nothing is fetched" in checked.stderr
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_broken_kustomization_without_pools_fails_nothing():
    lay_out({"shop/kustomization.yaml": "resources: [gone.yaml]\nnamePrefix: a-", "pool.yaml": SOUND})
    checked = Checked(".")
    assert (checked.code, checked.stderr) == (0, "")


def chart(template, values):
    return {
        "chart/Chart.yaml": {"apiVersion": "v2", "name": "pools", "version": "1.0.0"},
        "chart/templates/pool.yaml": template,
        "chart/values.yaml": values,
    }


TEMPLATE = as_yaml(SOUND).replace("m6i", "{{ .Values.family }}")


def test_a_chart_is_judged_with_each_of_its_values_files():
    lay_out(chart(TEMPLATE, "family: m6i") | {"chart/values-old.yaml": "family: c4"})
    checked = Checked(".")
    assert [(each["renderedBy"], each["verdict"]) for each in checked.pools] == [
        ("chart", "allow"),
        ("chart with values-old.yaml", "deny"),
    ]
    assert (checked.code, checked.stderr) == (1, "")
    assert [place.partition(":")[0] for place in sarif_places(".")] == ["chart/templates/pool.yaml"]
    assert Checked("--exclude", "values-old.yaml", ".").code == 0


def test_a_pool_in_the_values_is_judged_once_and_fixed_there():
    lay_out(chart("{{ toYaml .Values.pool }}\n# kind: NodePool\n", {"pool": FIXABLE}))
    assert [each["source"] for each in Checked(".").pools] == ["chart/values.yaml:2"]
    assert run("fix", ".").exit_code == 0
    assert Checked(".").verdicts == ["allow"]


def test_a_template_is_not_fixed_for_one_set_of_values():
    lay_out(chart(TEMPLATE, "family: m7a"))
    before = snapshot()
    assert (Checked(".").verdicts, run("fix", ".").exit_code, snapshot()) == (["fix"], 2, before)


@pytest.mark.parametrize(
    ("template", "path", "says"),
    [
        (TEMPLATE, "", "it takes helm on PATH"),
        (TEMPLATE + '# {{ fail "give a role" }}', None, "give a role"),
        ("{{ if .Values.on }}\n" + TEMPLATE + "{{ end }}", None, "doesn't render it with the values"),
    ],
    ids=["no helm", "fails", "switched off"],
)
def test_a_pool_that_a_chart_does_not_render_is_named(monkeypatch, template, path, says):
    if path is not None:
        monkeypatch.setenv("PATH", path)
    lay_out(chart(template, "family: m6i"))
    checked = Checked(".")
    assert (checked.code, checked.unjudged) == (2, [place_of("chart/templates/pool.yaml", "Values.family")])
    assert says in checked.stderr
