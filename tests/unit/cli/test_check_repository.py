"""`veneer check .` on files as people keep them. What needs kubectl or helm is in e2e/test_rendering.py."""

import builtins
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.builders import pool, requirement
from tests.judging import as_yaml, run
from tests.repositories import (
    FIXABLE,
    SOUND,
    XEN,
    Checked,
    deployment,
    in_a_scratch_folder,  # noqa: F401
    indented,
    lay_out,
    line_with,
    node_class,
    pdb,
    place_of,
    sarif_places,
    snapshot,
)

VENEER = Path(sys.executable).with_name("veneer")
HOSTS = {
    "main.tf": lambda m: (
        f'resource "kubectl_manifest" "a" {{\n  yaml_body = <<-YAML\n{indented(m)}  YAML\n}}\n'
    ),
    "setup.sh": lambda m: f"set -e\ncat <<'EOF' | kubectl apply -f -\n{as_yaml(m)}EOF\necho done\n",
    "pool.tpl": as_yaml,
    "pool.yaml.tftpl": lambda m: f"%{{ if enabled }}\n{as_yaml(m)}%{{ endif }}\n",
    "values.yaml": lambda m: as_yaml({"extraObjects": [m]}),
    "release.yaml": lambda m: f"values:\n  manifests:\n  - |\n{indented(m)}  replicas: 1\n",
    "ci.yml": lambda m: f"run: |\n    kubectl apply -f - <<EOF\n{indented(m)}    EOF\n",
}


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("named", [False, True])
def test_a_pool_is_judged_where_it_stands(name, named):
    lay_out({name: HOSTS[name](XEN)})
    checked = Checked(name if named else ".")
    assert (checked.code, checked.verdicts, checked.stderr) == (1, ["deny"], "")
    assert sarif_places(".") == [place_of(name, "instance-family")]


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_pool_is_fixed_where_it_stands(name, newline):
    before = HOSTS[name](FIXABLE).encode().replace(b"\n", newline)
    Path(name).write_bytes(before)
    result = run("fix", ".")
    assert (result.exit_code, Checked(".").verdicts) == (0, ["allow"]), result.output
    after = Path(name).read_bytes().split(newline)
    at = line_with(name, "instance-size") - 1
    assert newline.join(after[:at] + after[at + 3 :]) == before


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.tf", 'manifest = {\n  kind = "NodePool"\n  spec = var.spec\n}\n', 0),
        ("a.tf", 'manifest = {\n  kind = "NodePool"\n', 2),
        ("a.yaml", as_yaml(XEN) + "  oops: [\n", 2),
        ("a.yaml", "nodePools:\n  web:\n    requirements: []\n", 0),
        ("a.ts", "const pool = { kind: 'NodePool' };\n", 0),
        ("README.md", f"```\n{as_yaml(XEN)}```\n", 0),
        (".old/a.yaml", as_yaml(XEN), 0),
    ],
)
def test_a_pool_that_is_not_judged_is_named(name, text, code):
    lay_out({"web.yaml": SOUND, name: text})
    checked = Checked(".")
    assert (checked.code, [place.partition(":")[0] for place in checked.unjudged]) == (code, [name])
    assert name in checked.stderr
    assert Checked("--fail-on", "warning", ".").code == (code or 1)


@pytest.mark.parametrize(
    "content",
    [
        b"kind: Service\n{{- if .Values.open }}\nspec: {}\n{{- end }}\n",
        b"kind: Deployment\nspec: [\n",
        b"a: 1\na: 2\n",
        b"caf\xe9: \x00",
        b"kind: Pod\nspec: {nodeSelector: {karpenter.sh/nodepool: {{ .Values.pool }}}}",
    ],
)
def test_a_file_without_a_pool_never_fails_the_run(content):
    lay_out({"web.yaml": SOUND})
    Path("other.yaml").write_bytes(content)
    checked = Checked("--fail-on", "warning", ".")
    assert (checked.code, checked.verdicts, checked.stderr) == (0, ["allow"], "")


@pytest.mark.parametrize(
    "placeholder", ["__NODE_TYPE__", "$X", "${X}", "{{ .Values.x }}", "<type>", "$(cat type)", "m5.${size}"]
)
def test_a_placeholder_in_what_is_judged_is_named(placeholder):
    lay_out({"a.yaml": as_yaml(pool("a", "type In HERE")).replace("HERE", placeholder)})
    before, checked = snapshot(), Checked(".")
    assert (checked.code, checked.unjudged) == (2, [place_of("a.yaml", placeholder)])
    assert placeholder.removeprefix("m5.") in checked.stderr
    assert (run("fix", ".").exit_code, snapshot()) == (2, before)


@pytest.mark.parametrize("placeholder", ["${CLUSTER}", "$CLUSTER", "__CLUSTER__", "{{ .Values.x }}"])
def test_a_placeholder_elsewhere_stops_nothing(placeholder):
    manifest = pool(
        "HERE-arm", "family In c7g", "zone In HERE", labels={"team": "HERE"}, limits={"cpu": "HERE"}
    )
    lay_out({"a.yaml": as_yaml(manifest).replace("default", "HERE").replace("HERE", placeholder)})
    checked = Checked(".")
    assert (checked.code, checked.verdicts, checked.rules) == (0, ["fix"], ["min-size"])
    assert (run("fix", ".").exit_code, Checked(".").verdicts) == (0, ["allow"])


def test_a_placeholder_in_the_name_matters_once_names_can_be_exempt():
    lay_out(
        {
            "a.yaml": pool("${NAME}", "family In m7a"),
            "c": "guardrails: {exempt: [{nodePools: a, rules: nitro}]}",
        }
    )
    assert Checked("--config", "c", "a.yaml").unjudged == [place_of("a.yaml", "NAME")]


def test_a_directive_among_the_requirements_is_named():
    lay_out({"a.tftpl": as_yaml(SOUND) + "%{ if old }\n      - {key: a/b, operator: Exists}\n%{ endif }\n"})
    assert Checked(".").unjudged == [place_of("a.tftpl", "if old")]


def test_links_are_followed_once():
    lay_out({"outside/a.yaml": XEN, "outside/deep/b.yaml": FIXABLE, "repo/web.yaml": SOUND})
    for link, target in {"a.yaml": "../outside/a.yaml", "deep": "../outside/deep", "loop": "."}.items():
        Path("repo", link).symlink_to(target)
    assert Checked("repo").verdicts == ["deny", "fix", "allow"]


@pytest.mark.parametrize(
    "make",
    [lambda path: path.symlink_to("gone"), lambda path: path.symlink_to(path.name), os.mkfifo],
    ids=["dangling", "loop", "fifo"],
)
def test_an_entry_that_cannot_be_read_is_named(make):
    lay_out({"web.yaml": SOUND})
    make(Path("a.yaml"))
    checked = Checked(".")
    assert (checked.code, checked.verdicts, checked.unjudged) == (2, ["allow"], ["a.yaml"])


@pytest.mark.parametrize(
    ("owner", "method", "name"), [(builtins, "open", "shut/a.yaml"), (Path, "iterdir", "shut")]
)
def test_an_entry_without_permission_is_named(monkeypatch, owner, method, name):
    lay_out({"web.yaml": SOUND, "shut/a.yaml": XEN})
    original = getattr(owner, method)

    def refusing(path, *arguments, **options):  # a mode would not stop root
        if str(path) == name:
            raise PermissionError(13, "Permission denied")
        return original(path, *arguments, **options)

    monkeypatch.setattr(owner, method, refusing)
    checked = Checked(".")
    assert (checked.code, checked.verdicts, checked.unjudged) == (2, ["allow"], [name])


@pytest.mark.parametrize("glob", ["old", "old/", "./apps/old", "apps/*/a.yaml", "**/old/**", "a.*"])
def test_exclude(glob):
    lay_out({"web.yaml": SOUND, "apps/old/a.yaml": XEN, "older/b.yaml": SOUND})
    for paths in (["."], [Path.cwd()], ["web.yaml", "apps/old/a.yaml", "older"]):
        assert Checked("--exclude", glob, *paths).verdicts == ["allow", "allow"]
    assert run("fix", "--exclude", glob, ".").exit_code == 0


@pytest.mark.parametrize(
    ("manifest", "codes"),
    [(SOUND, [0, 0, 0]), (pool("a" * 64, "family In m6i"), [0, 0, 1]), (FIXABLE, [0, 1, 1])],
)
def test_fail_on(manifest, codes):
    lay_out({"a.yaml": manifest})
    assert [Checked("--fail-on", level, ".").code for level in ("error", "fix", "warning")] == codes


def test_config_may_be_the_charts_values():
    values = yaml.safe_load((Path(__file__).parents[3] / "chart/values.yaml").read_text())
    strict = {"guardrails": {"minSize": {"mode": "deny"}}}
    forms = {
        "whole": values | {"config": strict},
        "short": {"config": strict},
        "under": {"veneer": {"config": strict}},
    }
    lay_out({"a.yaml": FIXABLE, "defaults": values, "astray": values | strict} | forms)
    assert [Checked("--config", name, "a.yaml").verdicts for name in forms] == [["deny"]] * 3
    assert Checked("--config", "defaults", "a.yaml").verdicts == ["fix"]
    lay_out({"no config": {"webhook": values["webhook"]}})
    assert Checked("--config", "no config", "a.yaml").verdicts == ["fix"]
    refused = subprocess.run(
        [VENEER, "check", "--config", "astray", "a.yaml"], capture_output=True, text=True
    )
    assert (refused.returncode, "Move it under `config`" in refused.stderr) == (2, True)


def test_two_pools_of_one_name_in_one_input():
    checked = Checked(stdin=as_yaml(SOUND, pool("web", "family In c6i")))
    assert (checked.code, checked.rules) == (0, ["name"])
    assert "<stdin>:1" in checked.findings[0]["message"]
    assert Checked(stdin=as_yaml(SOUND, SOUND)).rules == []
    lay_out({"prod.yaml": SOUND, "test.yaml": pool("web", "family In c6i")})
    assert Checked(".").rules == []


def test_a_stream_of_json_values():
    checked = Checked(stdin=f"{json.dumps(SOUND)}\n{json.dumps(pool('b', 'family In c4'), indent=1)}")
    assert [(each["source"], each["verdict"]) for each in checked.pools] == [
        ("<stdin>:1", "allow"),
        ("<stdin>:2", "deny"),
    ]
    fixed = run("fix", "-", stdin=f"{json.dumps(FIXABLE)}\n" * 2).stdout.splitlines()
    assert [json.loads(line)["spec"]["template"]["spec"]["requirements"][-1] for line in fixed] == [
        requirement("size NotIn nano micro small medium")
    ] * 2


def test_the_nearest_class_of_its_name_is_a_pools_own():
    small, crowded = pool("web", "type In m5.large"), node_class(kubelet={"maxPods": 110})
    lay_out(
        {"c": "network: {mode: vpc-cni}", "a/pool.yaml": small, "b/pool.yaml": small, "a/class.yaml": crowded}
    )
    assert Checked("--config", "c", ".").rules == ["pod-density"] * 2
    lay_out({"b/class.yaml": node_class()})
    checked = Checked("--config", "c", ".")
    assert [(each["source"], len(each["findings"])) for each in checked.pools] == [
        ("a/pool.yaml:1", 1),
        ("b/pool.yaml:1", 0),
    ]


def test_findings_about_other_objects():
    lay_out({"web.yaml": SOUND, "db/app.yaml": deployment(1), "db/pdb.yaml": pdb(minAvailable=1)})
    checked, place = Checked("."), place_of("db/pdb.yaml", "minAvailable")
    (other,) = checked.others
    assert (checked.code, other["kind"], other["name"], other["source"]) == (
        0,
        "PodDisruptionBudget",
        "db",
        "db/pdb.yaml:1",
    )
    assert [(finding["rule"], finding["severity"]) for finding in other["findings"]] == [("pdb", "warning")]
    assert sarif_places(".") == [place]
    assert f"{place}: warning [pdb]" in run("check", ".").stdout
    lay_out({"c": "guardrails: {pdb: {mode: deny}}"})
    assert Checked("--config", "c", ".").code == Checked("--fail-on", "warning", ".").code == 1
    lay_out({"db/app.yaml": deployment(2)})
    assert Checked(".").others == []


def test_a_full_disk_is_no_verdict():
    lay_out({"a.yaml": XEN})
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([VENEER, "check", "."], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: Output: No space left on device.\n")


def test_running_out_of_memory_is_no_verdict():
    lay_out({"a.yaml": as_yaml(XEN) + "x:\n" + "- []\n" * 1_000_000})
    done = subprocess.run(
        ["sh", "-c", f'ulimit -d 150000; exec "{VENEER}" check .'], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n"), "Out of memory" in done.stderr) == (2, 1, True), (
        done.stderr
    )
