"""Whatever the release offered still works. tests/promises/record.py recorded it."""

import json
import re
from importlib import import_module

import pytest

from tests.promises import observe
from tests.promises.observe import EXAMPLES, leaves, recorded
from veneer.files.settings import load_config

PRESETS = ("cautious", "fill")
# Inner workings that a correction replaced: the damping by zone, RIs without size flexibility, two tables.
RETIRED = {
    "veneer.policy.engine": ["CHECKS"],
    "veneer.reconciler.report": ["STALE_DATA"],
    "veneer.savings.damping": [
        *("CALM", "ROUNDS_BEFORE_REST", "PULL_ABOVE", "PULL_UNTIL"),
        *("Loop", "note_withdrawal", "choose_zone", "damp"),
    ],
    "veneer.savings.overlays": ["LEFT_OUT"],
    "veneer.savings.usage": ["open_zones"],
}


@pytest.fixture(autouse=True)
def _among_the_released_examples(monkeypatch):
    monkeypatch.chdir(EXAMPLES)


def lost(released, current):
    assert released
    current = list(current)
    return [each for each in released if each not in current]


def test_every_module_imports_with_its_public_names():
    missing = {}
    for name, names in recorded("modules").items():
        module = import_module(name)
        if gone := [each for each in names.split() if not hasattr(module, each)]:
            missing[name] = gone
    assert missing == RETIRED


def test_the_public_functions_take_the_same_arguments():
    current = observe.signatures()
    for name, released in recorded("library")["signatures"].items():
        kept, added = current[name][: len(released)], current[name][len(released) :]
        assert all(now in (then, f"{then}?") for then, now in zip(released, kept, strict=True)), (name, kept)
        assert all(each.endswith("?") for each in added), name


def test_a_program_that_calls_them_gets_the_same_results():
    assert observe.library_results() == recorded("library")["results"]


def test_every_command_and_flag_is_there():
    assert lost(recorded("flags"), observe.flags()) == []


def test_every_json_field_is_there_with_its_type():
    current = observe.json_fields()
    for arguments, fields in recorded("json").items():
        assert lost(fields, current[arguments]) == [], arguments


@pytest.mark.parametrize("preset", PRESETS)
def test_every_setting_keeps_its_default(preset):
    assert lost(list(leaves(recorded("settings")[preset])), leaves(observe.settings(preset))) == []


@pytest.mark.parametrize("preset", PRESETS)
def test_a_file_with_every_setting_opens_whole(preset, tmp_path):
    released = recorded("settings")[preset]
    # The record has bare numbers where a file has units.
    text = re.sub(r'((?:Interval|timeout|Grace|Duration)": )([0-9.]+)', r'\1"\2s"', json.dumps(released))
    (path := tmp_path / "config.yaml").write_text(re.sub(r'(Adjustment": "-[0-9]+)', r"\1%", text))
    loaded = load_config(str(path)).model_dump(mode="json", by_alias=True, warnings=False)
    assert lost(list(leaves(released)), leaves(loaded)) == []


def test_every_variable_sets_what_it_did():
    assert lost(recorded("variables").items(), observe.variables().items()) == []


def test_the_examples_pass_with_their_config_file():
    result = observe.run("check --strict -o json --config config.yaml spot.yaml on-demand.yaml explain")
    assert [pool["verdict"] for pool in json.loads(result.stdout)["nodePools"]] == ["allow"] * 4
    assert result.exit_code == 0
