import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import GUARDRAILS, pool
from tests.judging import as_yaml, run
from tests.repositories import in_a_scratch_folder, line_with  # noqa: F401
from veneer.cli import progress
from veneer.cli.check.sarif import RULES
from veneer.policy import rules

VENEER = Path(sys.executable).with_name("veneer")
EXAMPLES = Path(__file__).parents[3] / "examples"
SOUND, OPEN = pool("sound", *GUARDRAILS), pool("open")
DENIED = pool("denied", "arch In amd64", "type In m7a.medium", preferences={1: "arch=arm64"})


def write(name, *manifests):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(as_yaml(*manifests))
    return name


def reported(result):
    return json.loads(result.stdout)["nodePools"]


@pytest.mark.parametrize(("manifest", "plain", "strict"), [(SOUND, 0, 0), (OPEN, 0, 1), (DENIED, 1, 1)])
def test_exit_codes(manifest, plain, strict):
    write("a.yaml", manifest)
    assert (run("check", "a.yaml").exit_code, run("check", "--strict", "a.yaml").exit_code) == (plain, strict)


def test_text_points_at_the_line_of_each_finding():
    lines = run("check", write("a.yaml", SOUND, DENIED)).stdout.splitlines()
    assert lines[0].startswith('a.yaml:1: NodePool "sound": allow, ')
    assert lines[1] == f'a.yaml:{line_with("a.yaml", "---") + 1}: NodePool "denied": deny, 1 instance type'
    assert lines[2].startswith(f"  a.yaml:{line_with('a.yaml', 'instance-type')}: error [min-size] ")
    assert lines[3].startswith(f"  a.yaml:{line_with('a.yaml', 'preference.1')}: error [preference] ")
    assert lines[4:] == ["2 NodePools: 1 allowed, 0 to fix, 1 denied."]


def test_json():
    sound, fixed = reported(run("check", "-o", "json", write("a.yaml", SOUND), write("b.yaml", OPEN)))
    types = sound["instanceTypes"]
    assert sound == {
        "name": "sound",
        "source": "a.yaml:1",
        "verdict": "allow",
        "instanceTypes": types,
        "findings": [],
    }
    assert (fixed["verdict"], fixed["instanceTypes"]) == ("fix", types)
    assert [(f["rule"], f["severity"], f["path"], f["line"]) for f in fixed["findings"]] == [
        (rule, "fix", "spec.template.spec.requirements", line_with("b.yaml", "requirements"))
        for rule in ("nitro", "min-size")
    ]


@pytest.mark.parametrize(("flags", "fix_level"), [((), "warning"), (("--strict",), "error")])
def test_sarif(flags, fix_level):
    path = Path(write("my pools/a.yaml", OPEN, DENIED)).absolute()
    (only,) = json.loads(run("check", "-o", "sarif", *flags, path, "missing.yaml").stdout)["runs"]
    assert [r["level"] for r in only["results"]] == [fix_level, fix_level, "error", "error"]
    assert only["results"][-1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20pools/a.yaml"},
        "region": {"startLine": line_with(path, "preference.1")},
    }
    assert only["invocations"][0]["executionSuccessful"] is False


def test_sarif_and_the_manual_describe_every_rule():
    files = {path.stem.replace("_", "-") for path in Path(rules.__file__).parent.glob("[a-z]*.py")}
    assert set(RULES) == files - {"preference-effect", "autoscaler-habits"} | {"schema"}
    manual = (EXAMPLES.parent / "docs" / "guardrails.md").read_text()
    assert [rule for rule in RULES if f"| `{rule}` |" not in manual] == []


@pytest.mark.parametrize("arguments", [(), ("-",)])
def test_standard_input(arguments):
    (found,) = reported(run("check", "-o", "json", *arguments, stdin=as_yaml(OPEN)))
    assert (found["source"], found["verdict"]) == ("<stdin>:1", "fix")


def test_a_folder_is_read_once_in_order_without_hidden_folders_or_other_files():
    for name in ("d/b.YML", "d/a/a.yaml", "d/.git/c.yaml", "d/notes.txt"):
        write(name, SOUND)
    found = reported(run("check", "-o", "json", "d", "d/../d/b.YML"))
    assert [Path(each["source"]).name for each in found] == ["a.yaml:1", "b.YML:1"]


def test_a_wrong_type_is_a_denial():
    wrong = pool("a", {"key": "karpenter.k8s.aws/instance-cpu", "operator": "Gt", "values": [3]})
    result = run("check", "-o", "json", write("a.yaml", wrong))
    (finding,) = reported(result)[0]["findings"]
    assert (result.exit_code, finding["rule"], finding["line"]) == (
        1,
        "schema",
        line_with("a.yaml", "values"),
    )
    assert "put numbers in quotes" in finding["message"]


def test_a_pool_needs_a_name():
    result = run("check", stdin=as_yaml(SOUND | {"metadata": {}}))
    assert (result.exit_code, "[schema] metadata.name is required." in result.stdout) == (1, True)


def test_what_cannot_be_read_exits_2_and_hides_nothing_else():
    Path("broken.yaml").write_text("a: [")
    write("mixed.yaml", OPEN | {"apiVersion": "karpenter.sh/v1beta1"}, DENIED)
    result = run("check", "-o", "json", "broken.yaml", "missing.yaml", "mixed.yaml")
    assert (result.exit_code, [each["name"] for each in reported(result)]) == (2, ["denied"])
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == [
        " broken.yaml",
        " missing.yaml",
        " mixed.yaml",
    ]


def test_no_nodepool_is_an_error_unless_allowed():
    result = run("check", write("a.yaml", {"apiVersion": "v1", "kind": "ConfigMap"}))
    assert (result.exit_code, result.stderr) == (2, "error: no NodePool found in a.yaml.\n")
    assert run("check", stdin="").exit_code == 2
    Path("service.yaml").write_text("{{- if .Values.service }}\nkind: Service\n")
    result = run("check", "--allow-empty", "a.yaml", "service.yaml")
    assert (result.exit_code, result.output) == (0, "")
    Path("pool.yaml").write_text("{{- if .Values.pool }}\nkind: NodePool\n")
    assert run("check", "--allow-empty", "pool.yaml").exit_code == 2


def test_a_name_cannot_drive_the_terminal():
    stdout = run("check", write("a\nb.yaml", pool("[red]\x1b[2J", *GUARDRAILS))).stdout
    assert stdout.startswith(r'a\nb.yaml:1: NodePool "[red]\x1b[2J": deny')
    assert "\x1b" not in stdout


def test_the_examples_pass_with_no_warning():
    for flags in ((), ("--config", EXAMPLES / "config.yaml")):
        found = reported(run("check", "--strict", "-o", "json", *flags, *EXAMPLES.glob("*.yaml")))
        assert {each["name"]: each["findings"] for each in found} == {"on-demand": [], "spot": []}


def test_an_offline_check_loads_no_slow_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", VENEER, "check", EXAMPLES / "explain"],
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "yaml" in loaded) == (0, True)
    assert not loaded & {"rich", "kubernetes", "requests", "flask"}


def test_a_terminal_is_never_waited_on():
    master, terminal = pty.openpty()
    done = subprocess.run([VENEER, "check"], stdin=terminal, capture_output=True, text=True, timeout=60)
    os.close(master)
    os.close(terminal)
    assert done.returncode == 2
    assert "Give a file or folder" in done.stderr


def test_long_work_shows_on_a_terminal(monkeypatch):
    master, terminal = pty.openpty()
    with os.fdopen(terminal, "w") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        with progress.Progress() as shown:
            shown.text = "File 1 of 2"
            painted = b""
            while b"File" not in painted:
                painted += os.read(master, 100)
    os.close(master)
    assert b"\r\x1b[KFile 1 of 2" in painted
