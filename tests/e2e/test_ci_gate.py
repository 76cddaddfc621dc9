"""The GitHub Action and the manual's GitLab job: linted, and run as their runners would run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from dev.cluster.programs import linter
from tests.builders import node_class, pool
from tests.repositories import SOUND, XEN, commit, in_a_scratch_folder, lay_out  # noqa: F401

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
MANUAL = (ROOT / "docs/repositories.md").read_text()
WORKFLOW, GITLAB, _ = re.findall("```yaml\n(.+?)```", MANUAL, re.DOTALL)
PROGRAMS = Path(sys.executable).parent
SETTINGS = "platform/veneer-values.yaml"
OLD_AMI, NEW_AMI = ({"node pools/class.yaml": node_class(ami=f"al2023@v{year}0101")} for year in (2025, 2026))


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout.strip()


def pull_request(files):
    """A branch with these files changed, whose target has since moved on. Returns where it forked."""
    lay_out({"node pools/web.yaml": SOUND, SETTINGS: "config: {network: {mode: cilium-prefix}}"} | OLD_AMI)
    commit()
    fork = git("rev-parse", "HEAD")
    lay_out({"node pools/landed-since.yaml": pool("other", "family In m6i")})
    commit()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    git("checkout", "-q", fork)
    lay_out(files)
    commit()
    return fork


class Job(NamedTuple):
    status: int
    summary: str
    outputs: dict


@pytest.fixture
def action(tmp_path_factory):
    def run(inputs=None, target="main", before=""):
        temp = tmp_path_factory.mktemp("runner")
        given = {name: each["default"] for name, each in ACTION["inputs"].items()}
        given |= {"veneer": str(PROGRAMS / "veneer")} | (inputs or {})
        context = {f"inputs.{name}": value for name, value in given.items()}
        context |= {"github.event.before": before, "github.event.repository.default_branch": "main"}

        def filled(text):
            either = lambda found: next(filter(None, map(context.get, found[1].split(" || "))), "")  # noqa: E731
            return re.sub(r"\$\{\{ (.+?) \}\}", either, text)

        runner = {"RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": temp / "summary", "GITHUB_BASE_REF": target}
        for number, step in enumerate(ACTION["runs"]["steps"]):
            (outputs := temp / f"outputs-{number}").touch()
            own = {name: filled(value) for name, value in step["env"].items()} | {"GITHUB_OUTPUT": outputs}
            shell = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            if status := subprocess.run(shell, env=os.environ | runner | own).returncode:
                break
            for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
                context[f"steps.{step['id']}.outputs.{name}"] = value
        outputs = {name: filled(each["value"]) for name, each in ACTION["outputs"].items()}
        return Job(status, (temp / "summary").read_text(), outputs)

    return run


def test_actionlint_passes_the_action_and_the_workflows():
    """It looks into the steps of a workflow only, so the Action's are given to it as one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    lay_out(
        {
            "veneer/action.yml": (ROOT / "action.yml").read_text(),
            ".github/workflows/steps.yaml": {
                "on": {"workflow_call": {"inputs": inputs}},
                "jobs": {"a": steps},
            },
            ".github/workflows/manual.yaml": WORKFLOW.replace("OWNER/veneer@main", "./veneer"),
            ".github/workflows/ci.yaml": (ROOT / ".github/workflows/ci.yaml").read_text(),
        }
    )
    commit()
    command = [linter("actionlint"), "-shellcheck", linter("shellcheck")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_manual_lists_the_inputs():
    rows = re.findall(r"^\| `([-a-z]+)` \| ?`?(.*?)`? \| ", MANUAL, re.MULTILINE)
    assert dict(rows) == {name: each["default"] for name, each in ACTION["inputs"].items()}


def test_a_harmless_change_passes_though_the_target_has_moved_on(action):
    pull_request({"node pools/web.yaml": pool("web", "family In m6i c6i")})
    job = action({"max-replaced": "0", "paths": "node pools\n", "args": "--exclude=old\n--exclude=*.tf"})
    assert (job.status, "1 allowed" in job.summary) == (0, True)
    assert "### This change replaces nodes in none of 1 NodePool." in job.summary


def test_a_new_ami_is_reported_and_fails_past_the_limit(action):
    fork = pull_request(NEW_AMI)
    reported, limited = action(target="", before=fork), action({"max-replaced": "10%"}, "", "0" * 40)
    assert (reported.status, limited.status) == (0, 1)
    assert all("| web | node pools/web.yaml | all |" in job.summary for job in (reported, limited))


def test_a_denial_fails_the_job_and_still_leaves_the_sarif_and_both_reports(action):
    pull_request({"node pools/web.yaml": XEN})
    job = action({"config": SETTINGS, "sarif": "out/$(touch x).sarif"})
    [result] = json.loads(Path(job.outputs["sarif"]).read_text())["runs"][0]["results"]
    assert (job.status, result["ruleId"], Path("x").exists()) == (1, "nitro", False)
    assert ("error [nitro]" in job.summary, "replaces nodes in 1 of 1" in job.summary) == (True, True)


def test_a_pool_that_can_launch_nothing_fails_and_a_missing_base_says_what_to_do(action):
    pull_request({"node pools/new.yaml": pool("new", "family In m6i", "arch In arm64")})
    assert action().status == 1
    job = action({"strict": "false"}, target="not-fetched")
    assert (job.status, "fetch-depth: 0" in job.summary) == (2, True)


@pytest.mark.parametrize(("files", "status"), [({"a.txt": "a"}, 0), (NEW_AMI, 1), ({"b.yaml": pool("b")}, 1)])
def test_the_gitlab_job(files, status):
    job, fork = yaml.safe_load(GITLAB)["veneer"], pull_request(files)
    runner = {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "CI_MERGE_REQUEST_DIFF_BASE_SHA": fork}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join(job["script"])], env=os.environ | runner
    )
    [report] = job["artifacts"]["paths"]
    assert (done.returncode, Path(report).read_text().startswith("### This change")) == (status, True)
