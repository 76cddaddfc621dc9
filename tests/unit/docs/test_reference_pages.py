"""The reference pages say what the code does."""

import json
import re
import shlex
from functools import reduce
from importlib import import_module
from pathlib import Path

import click
import pytest

from tests.builders import catalog, config
from tests.promises.observe import PUBLIC
from tests.reconciling import veneer
from veneer.cli.main import COMMANDS
from veneer.config import Config
from veneer.files.settings import keys, load_config
from veneer.publisher.service import Metrics as PublisherMetrics
from veneer.reconciler.gauges import Instruments
from veneer.reconciler.metrics import Metrics as ReconcilerMetrics
from veneer.reconciler.recorder import Recorder
from veneer.sources.aws import calls
from webhook.metrics import Metrics as WebhookMetrics

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def rows(text):
    return [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in text.splitlines()
        if line.startswith("| `")
    ]


def value_of(settings, key):
    return reduce(
        lambda section, name: getattr(section, re.sub("[A-Z]+", r"_\g<0>", name).lower(), None),
        key.split("."),
        settings,
    )


def test_settings_and_their_defaults():
    documented = {
        row[0].strip("`"): [cell.strip("`") for cell in row[1:-1]] for row in rows(page("settings"))
    }
    assert set(documented) == {key for key, _ in keys()}
    cautious, fill = Config(), load_config(None, {"overlays.preset": "fill"})
    for key, (default, *under_fill) in documented.items():
        for settings, shown in ((cautious, default), (fill, "".join(under_fill) or default)):
            if not shown:
                assert not value_of(settings, key), key
            elif (settings, key) != (fill, "overlays.preset"):
                assert value_of(load_config(None, {key: shown}), key) == value_of(settings, key), key


def test_commands_and_their_flags():
    commands = {f"veneer {name}": getattr(import_module(f"veneer.cli.{name}"), name) for name in COMMANDS}
    for package in ("webhook", "certs"):
        [commands[f"veneer-{package}"]] = [
            value
            for value in vars(import_module(f"{package}.main")).values()
            if isinstance(value, click.Command)
        ]
    documented = {row[0].strip("`"): row[1].replace("`", "").split() for row in rows(page("commands"))}
    assert {name for name in documented if name.startswith("veneer")} == set(commands)
    lacking = {row[0].strip("`"): row[2] for row in rows(page("commands")) if row[0].startswith("`--")}
    for name, command in commands.items():
        flags = {p.opts[0] for p in command.params if isinstance(p, click.Option) and not p.hidden}
        shared = {flag for flag, others in lacking.items() if f"`{name}`" not in others}
        assert {*documented[name], *shared} == flags - {"--version"}, name


def test_the_public_interface_is_there():
    names = re.findall(r"^- `(veneer\.[\w.]+)\.(\w+)`$", page("architecture"), re.MULTILINE)
    assert {name for module, name in names if hasattr(import_module(module), name)} == set(PUBLIC)


def test_the_iam_policy_is_the_calls_that_are_made():
    policy = json.loads(re.search(r"```json\n(.*?)```", page("aws"), re.DOTALL)[1])
    made = {call.action for call in vars(calls).values() if isinstance(call, calls.Call)}
    granted = [action for statement in policy["Statement"] for action in statement["Action"]]
    # AssumeRole needs TagSession too when the caller's credentials come from Pod Identity.
    assert sorted(granted) == sorted(made - {calls.IDENTITY.action} | {"sts:TagSession"})


def test_make_targets():
    targets = re.search(r"^\.PHONY: (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split()
    assert set(re.findall(r"`make ([-a-z]+)`", page("commands"))) == set(targets)


def test_metrics_and_their_labels():
    (webhook := WebhookMetrics(lambda: 0)).follow_watch(lambda: True)
    reconciler = ReconcilerMetrics(config()).registry
    Recorder(config().replacements, catalog(), None, None, Instruments(reconciler), lambda: True)
    registries = (reconciler, webhook._registry, PublisherMetrics().registry)
    exported = {
        metric._name + ("_total" if metric._type == "counter" else ""): set(metric._labelnames)
        for registry in registries
        for metric in registry._collector_to_names
        if hasattr(metric, "_name")
    }
    metrics = [row for row in rows(page("metrics")) if row[0].startswith("`veneer_")]
    assert {row[0].strip("`"): set(re.findall(r"`(\w+)`", row[1])) for row in metrics} == exported


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", ["commitments", "repositories"])
def test_printed_output_is_real(monkeypatch, name):
    monkeypatch.chdir(ROOT)
    command, output = re.search(r"```console\n\$ veneer (.*?)\n(.*?)```", page(name), re.DOTALL).groups()
    assert veneer(*shlex.split(command)).stdout.strip() == output.strip()


def test_the_readmes_offline_commands_work(monkeypatch):
    monkeypatch.chdir(ROOT)
    commands = re.findall(r"^\.venv/bin/veneer (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert commands
    for command in commands:
        words = [
            match for word in command.split() for match in (Path().glob(word) if "*" in word else [word])
        ]
        assert veneer(*words).returncode == 0, command
