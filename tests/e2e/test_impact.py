"""`veneer impact` against the real API server, with an account that can only list."""

import copy
import json
import os
import re

import pytest
import yaml
from click.testing import CliRunner

from dev.cluster.programs import program
from tests.builders import node_class, pool, requirement
from tests.judging import annotated, run
from tests.repositories import commit, in_a_scratch_folder, lay_out  # noqa: F401
from tests.running import claim, condition, cover_of, pdb, pod
from veneer.cli.impact import impact as command
from veneer.cli.replacements import Replacements, describe
from veneer.clients import kubernetes
from veneer.karpenter.requirements import parse_requirements
from veneer.preferences.cover import COVER_CPU

HOLD = {"karpenter.sh/do-not-disrupt": "true"}
DB = {"app": "db"}
CLASS = node_class(ami="al2023@v20250601")
FAMILIES = "family In c4 m5"
BATCH = pool("batch", disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "0"}]})
LISTED = {
    "karpenter.sh": ["nodepools", "nodeclaims"],
    "karpenter.k8s.aws": ["ec2nodeclasses"],
    "policy": ["poddisruptionbudgets"],
    "": ["nodes", "pods"],
}


def web(families=FAMILIES, cover="64", **more):
    made = pool("web", families, disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "2"}]}, **more)
    return annotated(made, made["metadata"].get("annotations", {}) | ({COVER_CPU: cover} if cover else {}))


def node(name, ready="True", annotations=None):
    metadata = {"name": name, "annotations": annotations or {}}
    status = {"conditions": [condition("Ready", ready)]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}


@pytest.fixture(scope="module")
def reader(session_plane):
    plane, cover = session_plane, cover_of(pool("web", FAMILIES))
    claims = [
        claim("w1", instance_type="c4.large"),
        claim("w2", terminationGracePeriod="1h"),
        claim("w3"),
        claim("c1", "web--1-compute", "c4.xlarge"),
        claim("b1", "batch"),
    ]
    others = [
        node("ip-w1"),
        node("ip-of-a-node-group"),
        node("ip-w3", ready="False", annotations=HOLD),
        pdb("db", DB, maxUnavailable=0),
        pod("db-0", "ip-w1", "StatefulSet/db", DB),
        pod("job", "ip-w2", annotations=HOLD),
        pod("web-a", "ip-w1", "ReplicaSet/web"),
        pod("web-b", "ip-elsewhere", "ReplicaSet/web"),
    ]
    plane.reset()
    plane.kubectl("create", "namespace", "shop")
    plane.kubectl("create", "serviceaccount", "default", "-n", "shop")
    rules = [{"apiGroups": [group], "resources": names, "verbs": ["list"]} for group, names in LISTED.items()]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": rules}
    others.append(role | {"metadata": {"name": "impact"}})
    plane.apply(CLASS, web(), cover, BATCH, *claims, *others)
    plane.kubectl(
        "create", "clusterrolebinding", "impact", "--clusterrole=impact", "--serviceaccount=shop:default"
    )
    for each in claims:
        path = kubernetes.NODECLAIMS.path(each["metadata"]["name"])
        plane.request("PATCH", f"{path}/status", {"status": each["status"]}).raise_for_status()
    yield plane.kubeconfig_for("shop", "default")
    plane.kubectl("delete", "--force", "-f", "-", input=yaml.safe_dump_all(others))


@pytest.fixture
def impact(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(kubernetes, "_PAGE", 2)

    def run(*manifests, flags=""):
        (path := tmp_path / "change.yaml").write_text(yaml.safe_dump_all(manifests))
        arguments = [*([str(path)] if manifests else []), "--kubeconfig", str(reader), *flags.split()]
        return CliRunner().invoke(command, arguments, catch_exceptions=False)

    return run


def replaced(result):
    pools = json.loads(result.stdout)["nodePools"]
    return {each["nodeClaim"]: each for found in pools for each in found["replaced"]}


def test_applying_what_is_stored_replaces_nothing_whatever_the_server_defaulted(impact):
    result = impact(CLASS, web(), BATCH, flags="--max-replaced 0")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "Applying this replaces none of 5 nodes.")


def test_narrowing_replaces_the_nodes_that_no_longer_match_in_cover_pools_too(impact):
    result = impact(web("family In m5"), flags="-o json")
    assert [(p["name"], p["nodes"], p["atOnce"]) for p in json.loads(result.stdout)["nodePools"]] == [
        ("web", 3, 1),
        ("web--1-compute", 1, 1),
    ]
    assert list(replaced(result)) == ["w1", "c1"]
    assert replaced(result)["w1"] == {
        "nodeClaim": "w1",
        "node": "ip-w1",
        "instanceType": "c4.large",
        "why": "it doesn't meet karpenter.k8s.aws/instance-family In [m5]",
        "certain": True,
        "blockers": [
            {"kind": "pdb", "name": "shop/db", "why": "it never allows an eviction: maxUnavailable is 0"}
        ],
        "overridden": [],
        "terminationGracePeriod": None,
        "singletons": ["shop/db-0"],
    }


def test_a_template_change_replaces_the_whole_pool_and_its_cover(impact):
    found = replaced(impact(web(labels={"team": "shop"}), flags="-o json"))
    assert list(found) == ["w1", "w2", "w3", "c1"]
    assert found["c1"]["why"] == "a change to spec.template.metadata.labels"


def test_a_class_change_replaces_the_nodes_of_every_pool_that_uses_it(impact):
    changed = copy.deepcopy(CLASS)
    changed["spec"]["kubelet"] = {"maxPods": 110}
    found = replaced(impact(changed, flags="-o json"))
    assert [each["why"] for each in found.values()] == [
        'a change to spec.kubelet of EC2NodeClass "default"'
    ] * 5


def test_without_a_path_it_tells_what_blocks_each_node_today(impact):
    found = replaced(impact(flags="-o json"))
    assert {name: [(b["kind"], b["name"]) for b in each["blockers"]] for name, each in found.items()} == {
        "b1": [("budget", "batch")],
        "c1": [],
        "w1": [("pdb", "shop/db")],
        "w2": [],
        "w3": [("do-not-disrupt", "ip-w3")],
    }
    assert ([b["name"] for b in found["w2"]["overridden"]], found["w2"]["terminationGracePeriod"]) == (
        ["shop/job"],
        "1h",
    )
    assert impact().stdout.startswith("3 of 5 nodes could not be replaced today.")


@pytest.mark.parametrize(("limit", "code"), [("2", 0), ("1", 1), ("40%", 0), ("39%", 1)])
def test_it_exits_1_past_the_limit(impact, limit, code):
    result = impact(web("family In m5"), flags=f"--max-replaced {limit}")
    assert (result.exit_code, "is past --max-replaced" in result.stdout) == (code, bool(code))


def test_a_pool_that_the_cluster_lacks_is_named(impact):
    assert "Not in the cluster yet: NodePool wbe." in impact(pool("wbe")).stdout


def test_the_manual_shows_its_markdown(impact, pytestconfig):
    [shown] = re.findall(
        "```markdown\n(.+?)```", (pytestconfig.rootpath / "docs/impact.md").read_text(), re.DOTALL
    )
    text = impact(web("family In m5"), flags="-o markdown").stdout
    assert text.startswith(shown)
    assert "| 1 | pdb | shop/db | it never allows an eviction: maxUnavailable is 0 |" in text
    assert "| shop/db-0 | ip-w1 |" in text


def test_the_nodes_that_a_fix_would_replace_are_named(reader):
    fix = parse_requirements([requirement("family NotIn c4")], "")
    nodes = Replacements(kubernetes.Cluster(reader))
    assert describe(nodes.of("web", fix)) == "2 running nodes: ip-c1 (c4.xlarge), ip-w1 (c4.large)"
    assert nodes.of("batch", fix) == []


@pytest.fixture
def on_folder(reader, monkeypatch):
    monkeypatch.setenv("PATH", f"{program('kubectl').parent}{os.pathsep}{os.environ['PATH']}")
    return lambda flags: run("impact", *flags.split(), "--kubeconfig", reader)


def patched_class(ami):
    patch = {"apiVersion": CLASS["apiVersion"], "kind": CLASS["kind"], "metadata": CLASS["metadata"]}
    return {
        "base/kustomization.yaml": "resources: [nodes.yaml]",
        "base/nodes.yaml": [CLASS, web(), BATCH],
        "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: ami.yaml}]",
        "prod/ami.yaml": patch | {"spec": {"amiSelectorTerms": [{"alias": ami}]}},
    }


@pytest.mark.parametrize("path", [".", "prod"])
@pytest.mark.parametrize(
    ("ami", "code", "says"), [("v20260101", 1, "replaces 5 of 5"), ("v20250601", 0, "replaces none of 5")]
)
def test_a_kustomize_patch_counts_as_it_renders(on_folder, path, ami, code, says):
    lay_out(patched_class(f"al2023@{ami}"))
    result = on_folder(f"{path} --max-replaced 10%")
    assert (result.exit_code, says in result.stdout) == (code, True)


def test_what_can_not_be_rendered_is_never_called_none(on_folder):
    lay_out(patched_class("al2023@v20260101") | {"prod/ami.yaml": "kind: [", "more.yaml": pool("more")})
    result = on_folder(".")
    assert (result.exit_code, "none" in result.stdout) == (2, False)
    assert result.stdout.startswith("What this replaces can't be told")


def test_against_a_revision_only_its_changes_count_on_the_clusters_nodes(on_folder):
    lay_out({"nodes.yaml": [web(labels={"not": "applied yet"}), BATCH]})
    commit()
    lay_out({"nodes.yaml": [web("family In m5", labels={"not": "applied yet"}), BATCH]})
    assert list(replaced(on_folder("--base HEAD -o json"))) == ["w1", "c1"]


@pytest.mark.parametrize(
    ("changed", "certain"),
    [(web(cover=None), True), (web(limits={"cpu": 0}), True), (web(cover="2"), False)],
    ids=["removed", "the parent is closed", "lowered"],
)
def test_cover_nodes_that_would_be_shed_are_counted(impact, changed, certain):
    found = replaced(impact(changed, flags="-o json"))
    assert {name: each["certain"] for name, each in found.items()} == {"c1": certain}


def test_a_lower_cap_that_still_holds_the_cover_nodes_sheds_none(impact):
    assert replaced(impact(web(cover="4"), flags="-o json")) == {}


def test_a_pool_that_the_files_lack_is_named_and_counted_only_under_prune(impact):
    kept = impact(BATCH, flags="--max-replaced 0")
    assert (kept.exit_code, "In the cluster but not in these files: NodePool web." in kept.stdout) == (
        0,
        True,
    )
    pruned = impact(BATCH, flags="--prune --max-replaced 0 -o json")
    assert (pruned.exit_code, list(replaced(pruned))) == (1, ["w1", "w2", "w3", "c1"])


def test_a_new_preference_drifts_nothing_and_may_consolidate_the_other_nodes(impact):
    result = impact(web(preferences={1: "instance-family=m5 adjust=-60%"}), flags="--max-replaced 0")
    first = result.stdout.splitlines()[0]
    assert (result.exit_code, first) == (
        0,
        "Applying this drifts none of 5 nodes. Karpenter may consolidate 1.",
    )


def test_nodes_that_are_not_karpenters_are_counted_apart(impact):
    assert "Not counted, as not Karpenter's: 1 node" in impact(BATCH).stdout
