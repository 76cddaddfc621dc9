"""Small repositories in a scratch folder, and what `veneer check` says about them."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest

from tests.builders import node_class as node_class
from tests.builders import pool
from tests.judging import as_yaml, run

SOUND, FIXABLE, XEN = (pool("web", f"family In {family}") for family in ("m6i", "m7a", "c4"))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lay_out(files):
    """Each value is text, a manifest, or a list of manifests."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        manifests = content if isinstance(content, list) else [content]
        Path(name).write_text(content if isinstance(content, str) else as_yaml(*manifests))


def commit():
    """Everything in the working folder, which becomes a git repository if it is none."""
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"]
    for arguments in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "change", "--no-verify"]):
        subprocess.run(["git", *arguments], check=True, capture_output=True)


def snapshot():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def indented(manifest, margin="    "):
    return textwrap.indent(manifest if isinstance(manifest, str) else as_yaml(manifest), margin)


def line_with(name, text):
    return next(n for n, line in enumerate(Path(name).read_text().splitlines(), 1) if text in line)


def place_of(name, text):
    return f"{name}:{line_with(name, text)}"


class Checked:
    def __init__(self, *arguments, stdin=None):
        result = run("check", "-o", "json", *arguments, stdin=stdin)
        report = json.loads(result.stdout)
        self.code, self.stderr = result.exit_code, result.stderr
        self.pools, self.others = report["nodePools"], report["others"]
        self.verdicts = [each["verdict"] for each in self.pools]
        self.findings = [finding for each in self.pools for finding in each["findings"]]
        self.rules = [finding["rule"] for finding in self.findings]
        self.unjudged = [each["source"] for each in report["unjudged"]]


def sarif_places(*arguments):
    (only,) = json.loads(run("check", "-o", "sarif", *arguments).stdout)["runs"]
    found = (result["locations"][0]["physicalLocation"] for result in only["results"])
    return [f"{each['artifactLocation']['uri']}:{each['region']['startLine']}" for each in found]


def deployment(replicas):
    spec = {"replicas": replicas, "template": {"metadata": {"labels": {"app": "db"}}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "db"}, "spec": spec}


def pdb(**spec):
    spec = {"selector": {"matchLabels": {"app": "db"}}, **spec}
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "db"},
        "spec": spec,
    }
