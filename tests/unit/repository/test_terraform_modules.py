"""`veneer check` on Terraform as people write it."""

import json
from pathlib import Path

import pytest

from tests.builders import node_class, pool
from tests.judging import as_yaml, run
from tests.repositories import (  # noqa: F401
    SOUND,
    XEN,
    Checked,
    in_a_scratch_folder,
    indented,
    lay_out,
    place_of,
    sarif_places,
)

TEMPLATE = as_yaml(SOUND).replace("m6i", "${family}")
FAMILY = 'variable "family" {}\n'


def literal(families, name='"web"'):
    return f"""{{
      apiVersion = "karpenter.sh/v1"
      kind       = "NodePool"
      metadata   = {{ name = {name} }}
      spec = {{ template = {{ spec = {{
        nodeClassRef = {{ group = "karpenter.k8s.aws", kind = "EC2NodeClass", name = "default" }}
        requirements = [
          {{ key = "karpenter.k8s.aws/instance-family", operator = "In", values = {families} }},
        ]
      }} }} }}
    }}"""


def applied(body, more=""):
    return f'resource "kubectl_manifest" "pool" {{\n  {more}\n  yaml_body = {body}\n}}\n'


def encoded(families, more="", name='"web"'):
    return applied(f"yamlencode({literal(families, name)})", more)


def heredoc(text):
    return f"<<-YAML\n{indented(text)}  YAML"


def verdicts(*arguments):
    checked = Checked(*arguments)
    assert checked.stderr == ""
    return {(each["name"], each.get("renderedBy")): each["verdict"] for each in checked.pools}


FORMS = {
    "yamlencode": {"main.tf": encoded('["c4"]')},
    "manifest": {"main.tf": f'resource "kubernetes_manifest" "a" {{\n manifest = {literal("[local.f]")}\n}}'},
    "heredoc": {"main.tf": applied(heredoc(TEMPLATE.replace("${family}", "${var.families[0]}")))},
    "templatefile": {"main.tf": applied('templatefile("${path.module}/p.tftpl", { family = local.f })')},
    "yamldecode": {"main.tf": applied('yamlencode(yamldecode(templatefile("p.tftpl", { family = "c4" })))')},
    "fileset": {
        "main.tf": applied(
            'templatefile(each.value, { family = "c4" })', 'for_each = fileset(".", "*.tftpl")'
        )
    },
    "documents": {
        "main.tf": 'data "kubectl_path_documents" "a" {\n pattern = "*.tftpl"\n vars = { family = "c4" }\n}\n'
        + applied("each.value", "for_each = data.kubectl_path_documents.a.manifests")
    },
    "remote chart": {
        "main.tf": 'resource "helm_release" "a" {\n chart = "raw"\n'
        f" values = [yamlencode({{ resources = [{literal('var.families')}] }})]\n}}"
    },
    "script": {
        "main.tf": 'resource "terraform_data" "a" {\n provisioner "local-exec" {\n command = <<E\n'
        f"kubectl apply -f - <<EOF\n{TEMPLATE.replace('family}', 'local.f}')}EOF\nE\n }}\n}}"
    },
    "unused local": {"main.tf": f"locals {{\n pool = {literal('var.families')}\n}}"},
    "switched off": {"main.tf": encoded("var.families", "count = 0")},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_pool_is_judged_once_and_at_its_line(form, newline):
    files = FORMS[form] | {"v.tf": 'locals { f = "c4" }\nvariable "families" { default = ["c4"] }'}
    files |= {"p.tftpl": TEMPLATE} if "tftpl" in files["main.tf"] else {}
    for name, text in files.items():
        Path(name).write_bytes(text.replace("\n", newline).encode())
    checked = Checked(".")
    assert (checked.code, checked.verdicts, checked.stderr) == (1, ["deny"], "")
    assert sarif_places(".") == [place_of("p.tftpl" if "p.tftpl" in files else "main.tf", "instance-family")]


def test_a_module_is_judged_with_each_callers_arguments():
    call = 'module "pools" {{\n source = "../../modules/pools"\n family = "{}"\n}}'.format
    lay_out(
        {
            "modules/pools/main.tf": FAMILY + encoded("[var.family]"),
            "envs/new/main.tf": call("m6i"),
            "envs/old/main.tf": call("c4"),
        }
    )
    assert verdicts(".") == {
        ("web", "Terraform in envs/new"): "allow",
        ("web", "Terraform in envs/old"): "deny",
    }
    assert verdicts("envs/new") == {("web", "Terraform in envs/new"): "allow"}


def test_each_tfvars_file_is_an_environment():
    lay_out({"main.tf": FAMILY + encoded("[var.family]"), "terraform.tfvars": 'family = "m6i"'})
    assert verdicts(".") == {("web", "Terraform"): "allow"}
    lay_out({"envs/old.tfvars": 'family = "c4"', "envs/new.tfvars": ""})
    assert verdicts(".") == {
        ("web", "Terraform with envs/new.tfvars"): "allow",
        ("web", "Terraform with envs/old.tfvars"): "deny",
    }


def test_for_each_takes_the_defaults_and_conversions_of_a_type():
    variable = """variable "pools" {
      type    = map(object({ families = optional(list(string), ["m6i"]) }))
      default = { a = {}, b = { families = ["c4"] }, c = { families = ["c5", 7] } }
    }\n"""
    lay_out({"main.tf": variable + encoded("each.value.families", "for_each = var.pools", "each.key")})
    assert [(name, verdict) for (name, _), verdict in verdicts(".").items()] == [
        ("a", "allow"),
        ("b", "deny"),
        ("c", "fix"),  # 7 became text, which the schema takes
    ]


def test_a_condition_that_cannot_be_known_is_judged_both_ways():
    branches = "%{if var.new}\n        - m6i\n%{else}\n        - c4\n%{endif}\n"
    lay_out({"main.tf": applied(heredoc(as_yaml(SOUND).replace("        - m6i\n", branches)))})
    assert verdicts(".") == {
        ("web", "Terraform"): "allow",
        ("web", "Terraform (if var.new is false)"): "deny",
    }
    lay_out({"v.tf": 'variable "new" { default = true }'})
    assert verdicts(".") == {("web", "Terraform"): "allow"}


def test_what_only_a_plan_knows_is_named_with_the_command():
    lay_out({"main.tf": encoded("data.external.a.result.families")})
    checked = Checked(".")
    assert (checked.code, checked.unjudged) == (2, [place_of("main.tf", "external")])
    assert "`terraform show -json PLAN | veneer check -`" in checked.stderr


def test_a_module_that_takes_its_whole_pool_from_a_variable_gets_no_made_up_verdict():
    manifest = """{
      apiVersion = "karpenter.sh/v1"
      kind       = "NodePool"
      spec = { template = { spec = merge(
        { nodeClassRef = { group = "karpenter.k8s.aws", kind = "EC2NodeClass", name = "a" } },
        length(var.pool.rules) == 0 ? {} : { requirements = var.pool.rules }
      ) } }
    }"""
    lay_out({"main.tf": applied(f"yamlencode({manifest})")})
    checked = Checked(".")
    assert (checked.code, checked.verdicts, len(checked.unjudged)) == (2, [], 1)


def test_an_unknown_role_or_zone_stops_nothing():
    manifests = as_yaml(pool("web", "family In m6i", "zone In ZONE"), node_class(role="${module.k.role}"))
    lay_out({"main.tf": applied(heredoc(manifests.replace("ZONE", "${var.zone}")))})
    assert verdicts("--fail-on", "warning", ".") == {("web", "Terraform"): "allow"}


def test_settings_for_a_remote_module_are_named():
    module = 'module "karpenter" {\n source = "a/b/aws"\n node_pools = { web = { requirements = [] } }\n}\n'
    lay_out({"main.tf": encoded('["m6i"]') + module})
    checked = Checked(".")
    assert (checked.verdicts, checked.unjudged) == (["allow"], [place_of("main.tf", "module")])


def test_a_literal_is_not_fixed_and_the_fix_is_named():
    lay_out({"main.tf": (text := encoded('["m7a"]'))})
    result = run("fix", ".")
    assert (result.exit_code, Path("main.tf").read_text(), "instance-size" in result.stderr) == (
        2,
        text,
        True,
    )


def test_no_file_outside_the_repository_is_read():
    lay_out({"secret": "c4", "repo/.git/HEAD": "", "repo/main.tf": encoded('[file("../secret")]')})
    assert (Checked("repo").code, Checked("repo").pools) == (2, [])


def test_endless_work_is_cut_short(monkeypatch):
    monkeypatch.setattr("veneer.repository.terraform.expressions.MAX_STEPS", 1000)
    lay_out({"main.tf": encoded('[for a in range(1000) : "m6i"]')})
    assert "too much work" in Checked(".").stderr


def change(kind, after, unknown=None):
    body = {"before": {"yaml_body": as_yaml(XEN)}, "after": after, "after_unknown": unknown or {}}
    return {"address": f"{kind}.a", "mode": "managed", "type": kind, "change": body}


def shown(**body):
    return json.dumps({"format_version": "1.2", "terraform_version": "1.9.0", **body})


def test_a_plan_is_judged_by_what_it_leaves():
    zoned = pool("zoned", "family In c4", {"key": "topology.kubernetes.io/zone", "operator": "In"})
    unknown = {"manifest": {"spec": {"template": {"spec": {"requirements": [{}, {"values": True}]}}}}}
    changes = [
        change("kubectl_manifest", {"yaml_body": as_yaml(SOUND), "yaml_body_parsed": as_yaml(SOUND)}),
        change("kubernetes_manifest", {"manifest": zoned}, unknown),
        change("kubectl_manifest", None),
    ]
    checked = Checked(stdin=shown(resource_changes=changes))
    assert [(each["renderedBy"], each["verdict"]) for each in checked.pools] == [
        ("kubectl_manifest.a", "allow"),
        ("kubernetes_manifest.a", "deny"),
    ]
    assert checked.rules == ["nitro"]
    checked = Checked(
        stdin=shown(resource_changes=[change("kubectl_manifest", {"a": 1}, {"yaml_body": True})])
    )
    assert "kubectl_manifest.a is known only after apply" in checked.stderr


def test_a_state_is_judged_too():
    resource = {"address": "a", "mode": "managed", "type": "kubernetes_manifest", "values": {"manifest": XEN}}
    state = {"root_module": {"child_modules": [{"resources": [resource]}]}}
    assert Checked(stdin=shown(values=state)).verdicts == ["deny"]
    assert "Save it again" in Checked(stdin=shown(values=state)[:-9]).stderr
