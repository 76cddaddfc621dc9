"""`veneer impact --base`, which needs no cluster."""

import json
from pathlib import Path

import pytest

from tests.builders import node_class, overlay, pool
from tests.judging import annotated, run
from tests.repositories import commit, in_a_scratch_folder, indented, lay_out, snapshot  # noqa: F401
from veneer.errors import InputError

FAMILIES = "family In c5 m5"
WEB, CLASS = pool("web", FAMILIES), node_class(ami="al2023@v20250601")
COVERED = annotated(WEB, {"veneer.io/cover-cpu": "64"})
HOLDING = pool("web", FAMILIES, disruption={"consolidationPolicy": "WhenEmpty", "consolidateAfter": "0s"})


def changing(before, after, flags=""):
    lay_out(before if "kind" not in before else {"web.yaml": before, "class.yaml": CLASS})
    commit()
    lay_out(after if "kind" not in after else {"web.yaml": after})
    return impact(flags)


def impact(flags=""):
    return run("impact", "--base", "HEAD", *flags.split())


def extents(result):
    pools = json.loads(result.stdout)["nodePools"]
    return [(found["name"], each["nodes"]) for found in pools for each in found["replaces"]]


@pytest.mark.parametrize(
    ("before", "after", "nodes"),
    [
        (WEB, pool("web", FAMILIES, labels={"team": "a"}), "all"),
        (WEB, {"class.yaml": node_class(ami="al2023@v20260101")}, "all"),
        (WEB, pool("web", "family In m5"), "those of c5"),
        (WEB, pool("web", "family In r5"), "all"),
        (WEB, pool("web", FAMILIES, "size NotIn large"), "those of 2 types: c5.large, m5.large"),
        (WEB, pool("web", FAMILIES, "capacity In spot"), "those of another capacity-type"),
        (COVERED, WEB, "those of its cover pools"),
    ],
)
def test_a_change_is_told_by_which_of_a_pools_nodes_it_replaces(before, after, nodes):
    result = changing(before, after, "-o json --max-replaced 10%")
    assert (result.exit_code, extents(result)) == (1, [("web", nodes)])


@pytest.mark.parametrize(
    "after",
    [WEB, pool("web", "family In c5 m5 r5"), pool("web", FAMILIES, weight=5), {"new.yaml": pool("new")}],
    ids=["nothing", "wider", "weight", "another pool"],
)
def test_a_change_that_replaces_nothing_passes(after):
    result = changing(WEB, after, "--max-replaced 0")
    assert (result.exit_code, "replaces nodes in none of 1 NodePool." in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HOLDING, WEB),
        (WEB, pool("web", FAMILIES, preferences={1: "instance-family=m5 adjust=-60%"})),
        (WEB, {"overlay.yaml": overlay("cheap", "family In m5", priceAdjustment="-60%")}),
    ],
    ids=["policy", "preference", "overlay"],
)
def test_what_may_be_consolidated_is_said_and_fails_nothing(before, after):
    result = changing(before, after, "--max-replaced 0")
    assert result.exit_code == 0
    assert "drifts nodes in none of 1 NodePool. Karpenter may consolidate nodes in 1." in result.stdout


@pytest.mark.parametrize(("limit", "code"), [("10", 0), ("9", 1), ("99%", 1), ("100%", 0)])
def test_a_pools_limit_bounds_what_could_be_replaced(limit, code):
    before, after = (pool("web", FAMILIES, limits={"cpu": 20}, labels={"v": each}) for each in "ab")
    assert changing(before, after, f"--max-replaced {limit}").exit_code == code


def test_a_removed_pool_is_named_and_counted_only_under_prune():
    changing(WEB, WEB)
    Path("web.yaml").unlink()
    assert "No longer in these files: NodePool web." in impact().stdout
    assert [impact(f"--max-replaced 0 {flag}").exit_code for flag in ("", "--prune")] == [0, 1]
    assert extents(impact("web.yaml --prune -o json")) == [("web", "all")]


def test_a_pool_that_moves_to_another_file_is_the_same_pool():
    changing(WEB, WEB)
    Path("web.yaml").rename("pools.yaml")
    assert impact("--prune --max-replaced 0").exit_code == 0


def test_each_cluster_of_a_repository_is_compared_by_itself():
    both = {f"{cluster}/nodes.yaml": [WEB, CLASS] for cluster in ("prod", "test")}
    result = changing(both, {"test/nodes.yaml": [WEB, node_class(ami="al2023@v20260101")]}, "-o json")
    pools = json.loads(result.stdout)["nodePools"]
    assert [each["definedIn"] for each in pools if each["replaces"]] == ["test/nodes.yaml"]


def test_a_class_whose_pools_are_elsewhere_still_counts():
    result = changing({"class.yaml": CLASS}, {"class.yaml": node_class(ami="al2023@v20260101")})
    assert 'any of EC2NodeClass "default"' in result.stdout


def test_a_terraform_variable_reaches_the_class_that_uses_it():
    body = indented(node_class(ami="${var.ami}"))
    module = {"main.tf": f'resource "kubectl_manifest" "c" {{\n  yaml_body = <<-Y\n{body}  Y\n}}\n'}
    before, after = ({"terraform.tfvars": f'ami = "al2023@v{year}0101"\n'} for year in (2025, 2026))
    assert extents(changing(module | before, after, "-o json")) == [(None, "all")]


@pytest.mark.parametrize(("changed", "code"), [("// v1", 0), ("// v2", 2)])
def test_what_can_not_be_read_is_never_called_none_and_fails_if_it_changed(changed, code):
    code_of = "new NodePool(karpenter, {}) %s".__mod__
    result = changing({"web.yaml": WEB, "a.ts": code_of("// v1")}, {"a.ts": code_of(changed)})
    assert (result.exit_code, "none" in result.stdout, "a.ts:1" in result.stdout) == (code, False, True)


@pytest.mark.parametrize(("changed", "code"), [("AMI: v1\nOTHER: b", 0), ("AMI: v2\nOTHER: a", 2)])
def test_a_placeholder_that_another_file_sets_anew_is_not_called_unchanged(changed, code):
    files = {"nodes.yaml": [WEB, node_class(ami="al2023@${AMI}")], "flux.yaml": "AMI: v1\nOTHER: a"}
    result = changing(files, {"flux.yaml": changed}, "-o markdown")
    assert (result.exit_code, "takes AMI, which flux.yaml sets anew" in result.stdout) == (code, bool(code))


@pytest.mark.parametrize(("role", "code"), [("a", 0), ("b", 2)])
def test_a_changed_auto_mode_class_is_not_called_harmless(role, code):
    def files(role):
        head = {"apiVersion": "eks.amazonaws.com/v1", "kind": "NodeClass", "metadata": {"name": "default"}}
        return {
            "web.yaml": pool("web", group="eks.amazonaws.com"),
            "class.yaml": head | {"spec": {"role": role}},
        }

    result = changing(files("a"), files(role))
    assert (result.exit_code, "none" in result.stdout) == (code, not code)


def test_it_works_from_a_subfolder_and_leaves_the_repository_as_it_was(monkeypatch):
    changing({"a/web.yaml": WEB}, {"a/web.yaml": pool("web", "family In m5")})
    monkeypatch.chdir("a")
    found = extents(impact("-o json"))
    monkeypatch.chdir("..")
    before = snapshot()
    assert found == extents(impact("a -o json")) == [("web", "those of c5")]
    assert snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--base", "origin/main"], "A shallow clone may lack it"),
        (["--base", "--output=x"], "git knows no revision"),
        (["--base", "HEAD", "-"], "standard input is not"),
        (["--base", "HEAD", ".", ".."], "outside the git repository"),
    ],
)
def test_what_can_not_be_compared_is_refused(arguments, says):
    changing(WEB, WEB)
    with pytest.raises(InputError, match=says):
        run("impact", *arguments)
