import json

import pytest

from tests.builders import GUARDRAILS, nodeclaim, pool, requirement
from tests.judging import as_yaml, run
from tests.repositories import FIXABLE, Checked
from veneer.errors import UnavailableError


def verdicts(plane, *arguments, stdin=None):
    result = run(
        "check", "--cluster", "--kubeconfig", plane.kubeconfig, "-o", "json", *arguments, stdin=stdin
    )
    return result.exit_code, {
        each["name"]: each["verdict"] for each in json.loads(result.stdout)["nodePools"]
    }


def test_stored_pools_are_judged_as_if_created(plane):
    plane.apply(pool("sound", *GUARDRAILS), pool("open"), pool("xen", "type In m4.large"))
    expected = {"sound": "allow", "open": "fix", "xen": "deny"}
    assert verdicts(plane) == (1, expected)
    for form in ("yaml", "json"):
        dump = run("check", "-o", "json", stdin=plane.kubectl("get", "nodepools", "-o", form).stdout)
        assert {each["name"]: each["verdict"] for each in json.loads(dump.stdout)["nodePools"]} == expected


def test_files_are_judged_as_updates_of_pools_of_the_same_name(plane):
    plane.apply(pool("old", "type In m4.large"), pool("wider", "family In t3"), pool("absent"))
    files = as_yaml(
        pool("old", "type In m4.large"), pool("wider", "family In t3 t3a"), pool("new", "family In t3")
    )
    assert verdicts(plane, "-", stdin=files) == (1, {"old": "allow", "wider": "deny", "new": "fix"})


def _merged(first, second):
    return as_yaml(pool("a", first)) + f"      <<: {{requirements: [{json.dumps(requirement(second))}]}}\n"


AS_APPLIED = {
    "a whole number with a point": as_yaml(pool("a", requirement("family In m5 c5", minValues=2.0))),
    "a dump of a deleted pool": as_yaml(
        pool("a", "family In c4") | {"metadata": {"name": "a", "deletionTimestamp": "2026-01-01T00:00:00Z"}}
    ),
    "a merge key after its field": _merged("family In m5", "family In c4"),
}


@pytest.mark.parametrize(("form", "verdict"), [*zip(AS_APPLIED, ["allow", "deny", "deny"], strict=True)])
def test_a_file_gets_the_verdict_of_what_kubectl_stores(plane, form, verdict):
    plane.kubectl("apply", "-f", "-", input=AS_APPLIED[form])
    assert Checked(stdin=AS_APPLIED[form]).verdicts == [verdicts(plane)[1]["a"]] == [verdict]


def test_an_unreadable_stored_pool_is_named_and_its_repair_is_not_patched(plane):
    odd = pool("odd", "family In m7a", requirement("arch Exists", minValues=1.0000000001))
    plane.apply(odd, pool("sound", *GUARDRAILS))
    assert verdicts(plane) == (1, {"odd": "deny", "sound": "allow"})
    repair = as_yaml(pool("odd", "family In m7a"), pool("new", "family In m7a"))
    assert verdicts(plane, "-", stdin=repair) == (0, {"odd": "allow", "new": "fix"})


def test_the_installed_settings_count_unless_others_are_given(plane, tmp_path):
    metadata = {
        "name": "veneer-config",
        "namespace": "default",
        "labels": {"app.kubernetes.io/name": "veneer"},
    }
    data = {"config.yaml": "guardrails: {nitro: {mode: warn}}"}
    plane.apply(
        pool("xen", "type In m4.large"),
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data},
    )
    (tmp_path / "defaults").write_text("{}")
    try:
        assert verdicts(plane) == (0, {"xen": "allow"})
        assert verdicts(plane, "--config", tmp_path / "defaults") == (1, {"xen": "deny"})
    finally:
        plane.kubectl("delete", "configmap", "veneer-config", "--namespace=default")


def test_the_nodes_that_a_fix_would_replace_are_named(plane, tmp_path):
    claims = [nodeclaim(size, f"m7a.{size}") for size in ("medium", "large")]
    for claim in claims:
        size = claim["metadata"]["name"]
        claim["metadata"]["labels"] |= {
            "karpenter.sh/nodepool": "web",
            "karpenter.k8s.aws/instance-size": size,
        }
    plane.apply(FIXABLE, *claims)
    live = ("--cluster", "--kubeconfig", plane.kubeconfig)
    assert [node["nodeClaim"] for node in Checked(*live).pools[0]["replaced"]] == ["medium"]
    (file := tmp_path / "web.yaml").write_text(as_yaml(FIXABLE))
    assert "replaced" not in Checked(*live, file).pools[0]  # an update is never narrowed
    for result in (run("check", *live), run("fix", *live, file)):
        assert "Applying the fix replaces 1 running node: medium (m7a.medium)." in result.stdout
    assert "instance-size" in file.read_text()


def test_a_cluster_without_pools_is_no_silent_pass(plane):
    assert verdicts(plane) == (2, {})


def test_a_cluster_that_does_not_answer(tmp_path):
    (tmp_path / "kubeconfig").write_text(
        "current-context: a\n"
        "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
        "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}]\n"
        "users: [{name: a, user: {token: a}}]\n"
    )
    with pytest.raises(UnavailableError, match=r"127\.0\.0\.1:1"):
        run("check", "--cluster", "--kubeconfig", tmp_path / "kubeconfig")
