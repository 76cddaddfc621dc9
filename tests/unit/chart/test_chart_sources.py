"""The chart's schema, defaults and pages agree with each other and with the code."""

import json
import re
from pathlib import Path

import yaml

from dev.chart_schema import Values, schema
from veneer import __version__
from veneer.files.settings import keys

ROOT = Path(__file__).parents[3]
DEFAULTS = yaml.safe_load((ROOT / "chart/values.yaml").read_text())


def leaves(node, prefix=""):
    for key, value in node["properties"].items():
        if "properties" in value and key != "config":
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def default(key):
    value = DEFAULTS
    for part in key.split("."):
        value = value[part]
    return value


def documented():
    rows = re.findall(r"^\| (`.+?`) \|(.*?)\|", (ROOT / "docs/chart-values.md").read_text(), re.MULTILINE)
    return {
        key.replace("HALF", half): cell.strip()
        for names, cell in rows
        for key in re.findall("`(.+?)`", names)
        for half in ("webhook", "reconciler")
    }


def test_the_committed_schema_is_current():
    assert json.loads((ROOT / "chart/values.schema.json").read_text()) == schema(), "Run `make generate`."


def test_the_schema_has_every_setting():
    settings = schema()["properties"]["config"]
    for key, _ in keys():
        node = settings
        for part in key.split("."):
            node = node.get("anyOf", [node])[0]
            assert node["additionalProperties"] is False
            node = node["properties"][part]


def test_every_value_has_a_valid_default():
    assert not Values.model_validate(DEFAULTS | {"global": {}}).config.has_aws


def test_the_page_lists_every_value_with_its_default():
    page = documented()
    assert sorted(page) == sorted(leaves(schema()))
    for key, cell in page.items():
        if key != "global" and not key.endswith(".resources"):
            assert yaml.safe_load(cell.strip("`")) == default(key), key


def test_every_alert_has_a_runbook():
    groups = yaml.safe_load((ROOT / "chart/files/alerts.yaml").read_text())
    page = (ROOT / "docs/operations.md").read_text()
    assert dict(re.findall(r"^### (Veneer\w+)\n\n(.*?)\. \S", page, re.MULTILINE)) == {
        rule["alert"]: rule["labels"]["severity"].title() + (f" after {rule['for']}" if "for" in rule else "")
        for rules in groups.values()
        for rule in rules
    }


def test_the_package_the_chart_and_the_image_have_one_version():
    chart = yaml.safe_load((ROOT / "chart/Chart.yaml").read_text())
    [label] = re.findall(r"org\.opencontainers\.image\.version=(\S+)", (ROOT / "Dockerfile").read_text())
    assert {chart["version"], chart["appVersion"], label} == {__version__}
