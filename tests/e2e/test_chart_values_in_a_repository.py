"""A chart is judged with the values that flags, Argo CD, Flux or Terraform give it. Helm is the real one."""

import json
import os

import pytest

from dev.cluster.programs import program
from tests.builders import node_class
from tests.judging import as_yaml, run
from tests.repositories import SOUND, Checked, commit, in_a_scratch_folder, lay_out  # noqa: F401
from veneer.errors import InputError

CHART = {
    "charts/nodes/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0",
    "charts/nodes/values.yaml": "family: m6i",
    "charts/nodes/templates/pool.yaml": as_yaml(SOUND).replace("m6i", "{{ .Values.family }}"),
}
XEN_VALUES = "family: c4"


@pytest.fixture(autouse=True)
def _programs(monkeypatch):
    monkeypatch.setenv("PATH", f"{program('helm').parent}{os.pathsep}{os.environ['PATH']}")


def argo(kind="Application", **helm):
    spec = {"source": {"repoURL": "https://example.com/a.git", "path": "charts/nodes", "helm": helm}}
    spec = spec if kind == "Application" else {"template": {"spec": spec}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": "prod"}, "spec": spec}


def flux(chart=(), **spec):
    source = {"chart": "./charts/nodes", "sourceRef": {"kind": "GitRepository", "name": "a"}, **dict(chart)}
    head = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "prod"}}
    return head | {"spec": {"chart": {"spec": source}, **spec}}


FROM_A_MAP = flux(valuesFrom=[{"kind": "ConfigMap", "name": "nodes"}])
WAYS = {
    "argo valuesObject": {"apps/a.yaml": argo(valuesObject={"family": "c4"})},
    "argo values": {"apps/a.yaml": argo(values=XEN_VALUES)},
    "argo parameters win": {
        "apps/a.yaml": argo(values="family: m5", parameters=[{"name": "family", "value": "c4"}])
    },
    "argo valueFiles": {"apps/a.yaml": argo(valueFiles=["../../envs/a.yaml"]), "envs/a.yaml": XEN_VALUES},
    "argo $values": {"apps/a.yaml": argo(valueFiles=["$values/envs/a.yaml"]), "envs/a.yaml": XEN_VALUES},
    "flux values": {"apps/a.yaml": flux(values={"family": "c4"})},
    "flux valuesFiles": {"apps/a.yaml": flux({"valuesFiles": ["envs/a.yaml"]}), "envs/a.yaml": XEN_VALUES},
    "flux valuesFrom": {
        "apps/a.yaml": FROM_A_MAP,
        "apps/b.yaml": {
            "kind": "ConfigMap",
            "metadata": {"name": "nodes"},
            "data": {"values.yaml": XEN_VALUES},
        },
    },
    "flux patched by kustomize": {
        "base/kustomization.yaml": "resources: [a.yaml]",
        "base/a.yaml": flux(values={"family": "m5"}),
        "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: a.yaml}]",
        "prod/a.yaml": flux(values={"family": "c4"}),
    },
    "terraform": {
        "main.tf": 'resource "helm_release" "prod" {\n  name = "prod"\n  chart = "./charts/nodes"\n'
        '  set {\n    name = "family"\n    value = "c4"\n  }\n}\n'
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_the_values_of_what_installs_a_chart_replace_its_defaults(way):
    lay_out(CHART | WAYS[way])
    checked = Checked(".")
    assert (checked.verdicts, checked.unjudged) == (["deny"], [])
    assert "prod" in checked.pools[0]["renderedBy"]


def test_an_application_set_is_judged_for_each_file_that_its_pattern_finds():
    files = {"envs/a.yaml": "family: m5", "envs/b.yaml": XEN_VALUES}
    lay_out(CHART | files | {"set.yaml": argo("ApplicationSet", valueFiles=["/envs/{{env}}.yaml"])})
    assert Checked(".").verdicts == ["allow", "deny"]


def test_values_that_are_not_in_the_repository_are_named():
    lay_out(CHART | {"a.yaml": FROM_A_MAP})
    assert 'also takes values from ConfigMap "nodes", which is not here' in Checked(".").stderr


def test_flags_go_on_top_in_helms_order():
    lay_out(CHART | {"xen.yaml": XEN_VALUES, "pool.yaml": SOUND})
    flags = ([], ["--values", "xen.yaml"], ["--set", "family=m7a", "--values", "xen.yaml"])
    assert [Checked("charts", *each).verdicts for each in flags] == [["allow"], ["deny"], ["fix"]]
    with pytest.raises(InputError, match="no PATH holds a Chart"):
        run("check", "pool.yaml", "--set", "a=b")


def test_another_template_that_lacks_a_value_hides_no_pool():
    lay_out(
        CHART | {"charts/nodes/templates/other.yaml": "kind: ConfigMap\ndata: {{ .Values.store.bucket }}"}
    )
    assert Checked(".", "--set", "family=c4").verdicts == ["deny"]


def test_a_value_in_an_application_reaches_impact():
    ami = {
        "charts/nodes/templates/class.yaml": as_yaml(node_class(ami="AMI")).replace(
            "AMI", "{{ .Values.ami }}"
        )
    }
    lay_out(CHART | ami | {"a.yaml": argo(valuesObject={"ami": "al2023@v20250101"})})
    commit()
    lay_out({"a.yaml": argo(valuesObject={"ami": "al2023@v20260101"})})
    result = run("impact", "--base", "HEAD", "--max-replaced", "10%", "-o", "json")
    [found] = json.loads(result.stdout)["nodePools"]
    assert (result.exit_code, found["replaces"][0]["nodes"]) == (1, "all")


@pytest.mark.parametrize("command", ["explain --cpu 1", "plan"])
def test_other_commands_read_an_overlays_folder_and_a_chart_as_check_does(command):
    preference = {
        "metadata": {"name": "web", "annotations": {"veneer.io/preference.1": "arch=amd64 adjust=-5%"}}
    }
    lay_out(
        CHART | {"base/kustomization.yaml": "resources: [pool.yaml]", "base/pool.yaml": SOUND | preference}
    )
    lay_out({"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-"})
    assert "prod-web" in run(*command.split(), "prod").stdout
    assert run(*command.split(), "charts", "--set", "family=r6i").exit_code == 0
