"""What `check` must neither miss nor make up, if a pull request is to rest on it."""

import json
from pathlib import Path

import pytest

from tests.builders import node_class, overlay, pool
from tests.judging import run
from tests.repositories import (  # noqa: F401
    FIXABLE,
    SOUND,
    XEN,
    Checked,
    in_a_scratch_folder,
    lay_out,
    snapshot,
)
from veneer.repository import kustomization

CALICO = "kind: Installation\nspec:\n  cni: {type: Calico}\n"
EKS = 'module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n}\n'
PREFIXES = 'locals {\n  env = { ENABLE_PREFIX_DELEGATION = "true" }\n}\n'
ASSUMED = "(network.mode is unset, so cilium-prefix is assumed"


def cilium(**data):
    return {"kind": "ConfigMap", "metadata": {"name": "cilium-config"}, "data": data}


def with_reference(**reference):
    manifest = pool("web", "family In m6i")
    manifest["spec"]["template"]["spec"]["nodeClassRef"] = reference
    return manifest


@pytest.mark.parametrize(
    ("manifest", "path"),
    [
        (with_reference(kind="EC2NodeClass", name="a"), "spec.template.spec.nodeClassRef.group"),
        (pool("My Pool", "family In m6i"), "metadata.name"),
        (pool("a", "family In m6i", disruption={"budgets": []}), "spec.disruption.consolidateAfter"),
        (pool("a", "family In m6i", "capacity In SPOT"), "spec.template.spec.requirements[1].values"),
        (node_class(role=None), "spec"),
        (node_class(amiFamily="AL2"), "spec.amiFamily"),
        (node_class() | {"apiVersion": "karpenter.k8s.aws/v1beta1"}, "apiVersion"),
        (overlay("a", "family In m6i", priceAdjustment="15%"), "spec.priceAdjustment"),
    ],
)
def test_what_the_api_server_or_karpenter_would_refuse_is_an_error(manifest, path):
    lay_out({"a.yaml": manifest, "b/sound.yaml": SOUND})
    checked = Checked(".")
    findings = [finding for each in (*checked.pools, *checked.others) for finding in each["findings"]]
    assert (checked.code, [each["path"] for each in findings if each["severity"] == "error"]) == (1, [path])


def test_a_class_that_only_sketches_its_nodes_gets_warnings():
    lay_out({"a.yaml": [SOUND, node_class() | {"spec": {"kubelet": {"maxPods": 58}}}]})
    assert [Checked("--fail-on", severity, ".").code for severity in ("error", "warning")] == [0, 1]


def test_a_placeholder_in_a_class_is_no_finding():
    lay_out(
        {"a.yaml": [SOUND, node_class(amiSelectorTerms="${terms}", ipPrefixCount="${n}", tags="${tags}")]}
    )
    assert Checked("--fail-on", "warning", ".").code == 0


def test_rules_see_the_objects_beside_a_pool():
    job = {"kind": "Job", "metadata": {"name": "a"}, "spec": {"template": {"metadata": {}}}}
    job["spec"]["template"]["metadata"]["annotations"] = {
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false"
    }
    rivals = [overlay(name, "family In m6i", priceAdjustment="-5%") for name in "abc"]
    lay_out(
        {
            "nodes/pool.yaml": SOUND,
            "nodes/overlays.yaml": rivals[:2],
            "elsewhere/overlay.yaml": rivals[2],
            "cni/cilium.yaml": cilium(**{"set-cilium-node-taints": "true"}),
            "apps/job.yaml": job,
        }
    )
    checked = Checked(".")
    others = [(each["kind"], each["name"], each["findings"][0]["rule"]) for each in checked.others]
    assert (checked.code, checked.rules) == (0, ["startup-taint"])
    assert others == [("Job", "a", "values"), ("NodeOverlay", "a", "overlay")]


@pytest.mark.parametrize(
    "manifests",
    [
        [pool("web", "family In m6i", "arch In arm64")],
        [pool("web", "family In m6i", "kubernetes.io/os In windows"), node_class()],
    ],
)
def test_strict_fails_a_pool_that_can_launch_nothing(manifests):
    lay_out({"a.yaml": manifests})
    assert [Checked(*flags, ".").code for flags in ([], ["--strict"])] == [0, 1]


def test_a_mere_reference_to_pools_is_no_warning_to_fail_on():
    ignored = {
        "ignoreDifferences": [{"group": "karpenter.sh", "kind": "NodePool", "jsonPointers": ["/spec"]}]
    }
    application = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": ignored}
    lay_out({"pool.yaml": SOUND, "app.yaml": application})
    assert Checked("--fail-on", "warning", ".").code == 0


@pytest.mark.parametrize(
    ("files", "mode"),
    [
        ({"cni.yaml": CALICO}, "overlay"),
        ({"cni.yaml": cilium(ipam="cluster-pool"), "main.tf": EKS}, "overlay"),
        ({"main.tf": EKS + "# one day, cilium\n"}, "vpc-cni"),
    ],
)
def test_without_settings_a_pool_is_judged_for_the_network_in_the_files(files, mode):
    lay_out({"pool.yaml": XEN, "other.yaml": pool("other", "family In m7a")} | files)
    checked, before = Checked("--strict", "."), snapshot()
    assert (checked.code, checked.verdicts) == (0, ["allow", "allow"])
    said = checked.pools[1]["findings"][-1]["message"]
    assert said.startswith(f"judged for network.mode {mode}, which {next(iter(files))}:")
    assert said.endswith("the webhook assumes cilium-prefix, and would deny this pool.")
    assert (run("fix", ".").exit_code, snapshot()) == (0, before)


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({}, f"{ASSUMED})"),
        ({"main.tf": EKS, "cni.yaml": "chart: cilium"}, f"{ASSUMED})"),
        ({"cni.yaml": CALICO, "settings": "logLevel: debug"}, f"{ASSUMED}; cni.yaml:3 suggests overlay)"),
        ({"cni.yaml": CALICO, "settings": "network: {mode: cilium-prefix}"}, "large."),
        ({"cni.yaml": CALICO, "settings": "guardrails: {nitro: {mode: deny}}"}, "large."),
        ({"main.tf": EKS + PREFIXES}, "large."),
    ],
)
def test_a_denial_that_stands_names_the_network_if_it_is_only_assumed(files, ending):
    lay_out({"pool.yaml": XEN} | files)
    checked = Checked(*(["--config", "settings"] if "settings" in files else []), ".")
    assert (checked.code, checked.findings[0]["message"][-len(ending) :]) == (1, ending)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"a.ts": "import { NodePool } from './imports/karpenter.sh';\nnew NodePool(a)"},
            "cdk8s synth --stdout",
        ),
        ({"a.py": 'eks.add_manifest({"kind": "NodePool"})', "cdk.json": "{}"}, "cdk synth --json"),
        (
            {"a.go": 'import "pulumi/karpenter"\nkarpv1.NewNodePool(ctx)'},
            "pulumi preview --json --show-sames",
        ),
        ({"a.jsonnet": "{ kind: 'NodePool' }"}, "jsonnet a.jsonnet"),
    ],
)
def test_a_pool_in_program_code_is_named_with_the_command_that_renders_it(files, command):
    lay_out({"pool.yaml": SOUND, "gke.ts": "new gcp.container.NodePool(a)"} | files)
    checked = Checked(".")
    assert [place.partition(":")[0] for place in checked.unjudged] == [next(iter(files))]
    assert (checked.code, f"Run `{command} | veneer check -`" in checked.stderr) == (0, True)


def test_fix_does_not_follow_a_link_out_of_the_folder():
    lay_out({"outside/pool.yaml": FIXABLE, "repo/other.yaml": pool("other", "family In m6i")})
    Path("repo/pool.yaml").symlink_to("../outside/pool.yaml")
    before, result = snapshot(), run("fix", "repo")
    assert (result.exit_code, snapshot(), "a link that leads out" in result.stderr) == (2, before, True)


def test_a_name_makes_no_link_in_sarif():
    lay_out({"a.yaml": pool("[text](https://example.com)", "family In m6i")})
    [result] = json.loads(run("check", "-o", "sarif", ".").stdout)["runs"][0]["results"]
    assert ("](" in result["message"]["text"].replace(r"\](", ""), result["ruleId"]) == (False, "schema")


def nested(depth):
    inner = {f"{n}/kustomization.yaml": f"resources: [../{n + 1}]" for n in range(depth)}
    return inner | {f"{depth}/kustomization.yaml": "resources: [pool.yaml]", f"{depth}/pool.yaml": SOUND}


def test_kustomizations_nest_to_a_stated_limit():
    lay_out(nested(520))
    checked = Checked(".")
    assert (checked.code, "nested deeper than the limit of 100" in checked.stderr) == (2, True)


def test_each_kustomization_is_read_a_few_times_however_many_include_it(monkeypatch):
    lay_out(nested(90))
    reads, read_source = [], kustomization.read_source
    monkeypatch.setattr(kustomization, "read_source", lambda path: reads.append(path) or read_source(path))
    assert (Checked(".").verdicts, len(reads) <= 2 * 91) == (["allow"], True)
