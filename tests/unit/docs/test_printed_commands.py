"""Commands on any page are real. Those that need a cluster are run by tests/e2e/test_walks.py and others."""

import re
import shlex
from importlib import import_module

import pytest

from dev.manual.playground import PAGES as WALKS
from dev.manual.playground import ROOT
from dev.manual.transcript import Shell, Step, differences, steps
from tests.reconciling import veneer
from veneer.cli.main import COMMANDS

PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
MENTION = re.compile(r"(?:^|[`/|] ?|\$ |=\S+ )veneer ([a-z]+)((?:\\\n|[^`|#>\n])*)", re.MULTILINE)
OFFLINE = [
    step
    for name, page in sorted(PAGES.items())
    for step in steps(page)
    if name not in WALKS and step.command.startswith("veneer ") and " examples/" in step.command
    if "|" not in step.command  # test_explain_docs.py runs those in a shell
]


@pytest.mark.parametrize("name", sorted(PAGES))
def test_every_command_and_flag_that_a_page_names_exists(name):
    for command, rest in MENTION.findall(PAGES[name]):
        assert command in COMMANDS
        options = getattr(import_module(f"veneer.cli.{command}"), command).params
        known = {"--help", *(spelling for option in options for spelling in option.opts)}
        assert set(re.findall(r"(?<= )--?[a-z][-a-z]*", rest)) <= known, f"veneer {command}{rest}"


@pytest.mark.parametrize("step", OFFLINE, ids=lambda step: step.command[:40])
def test_a_command_on_the_examples_prints_what_its_page_shows(step, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = veneer(*shlex.split(step.command.replace("\\\n", ""))[1:]).stdout
    assert step.is_shown(printed.rstrip() + "\n"), printed


def test_only_dots_and_dates_may_differ():
    step = Step("", "a\n...\nends 2027-06-29 (...)\n", 0)
    assert step.is_shown("a\nb\nc\nends 2030-01-01 (soon)\n")
    assert not step.is_shown("a\nends never (soon)\n")
    assert not step.is_shown("a\nends 2030-01-01 (soon)\nmore\n")


def test_a_wrong_output_is_found_and_the_shell_keeps_its_state(tmp_path):
    page = "```console\n$ export A=1; cd /; false\n$ echo $? $A $PWD\n1 1 /\n$ echo 2\n3\n```\n"
    found = differences(page, Shell("", tmp_path))
    assert [(step.command, printed) for step, printed in found] == [("echo 2", "2\n")]
