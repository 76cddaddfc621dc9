"""Whatever the release offered still works. tests/promises/record.py recorded it."""

import json
import re
from functools import partial
from importlib import import_module

import pytest

from tests.promises import observe, shapes
from tests.promises.observe import FIRST, RELEASED, RELEASES, SECOND, leaves
from tests.promises.programs import PROGRAMS
from veneer.files.settings import load_config

PRESETS = ("cautious", "fill")
# Inner workings that a correction replaced: the damping by zone, RIs without size flexibility, two tables,
# and the steps of the two steering engines that the allocator took over. `plan` is the way in to all of them.
RETIRED = {
    FIRST: {
        "veneer.policy.engine": ["CHECKS"],
        "veneer.reconciler.report": ["STALE_DATA"],
        "veneer.savings.commitments": ["decide_all"],
        "veneer.savings.damping": [
            *("CALM", "ROUNDS_BEFORE_REST", "PULL_ABOVE", "PULL_UNTIL"),
            *("note_withdrawal", "choose_zone", "damp"),
        ],
        "veneer.savings.decisions": ["decide"],
        "veneer.savings.overlays": ["LEFT_OUT"],
    },
    SECOND: {
        "veneer.reconciler.diff": ["waits_for"],
        "veneer.savings.steering.choices": ["decide_all"],
        "veneer.savings.steering.cover.decision": ["Covers", "decide_covers"],
        "veneer.savings.steering.cover.parents": ["launchable", "why_not"],
        "veneer.savings.steering.cover.pools": ["narrowing", "template_for"],
        "veneer.savings.steering.cover.sharing": ["Shares", "share_out"],
        "veneer.savings.steering.cover.sizing": [
            "Candidate",
            "candidate",
            "over_their_share",
            "limits",
            "steady",
        ],
        "veneer.savings.steering.decisions": ["decide"],
    },
}


@pytest.fixture(autouse=True, params=RELEASES)
def release(request, monkeypatch):
    """Every test runs for each release, among that release's examples."""
    monkeypatch.chdir(RELEASED / request.param / "examples")
    return request.param


@pytest.fixture
def recorded(release):
    return partial(observe.recorded, release)


def lost(released, current):
    assert released
    current = list(current)
    return [each for each in released if each not in current]


def test_every_module_imports_with_its_public_names(release, recorded):
    missing = {}
    for name, names in recorded("modules").items():
        module = import_module(name)
        if gone := [each for each in names.split() if not hasattr(module, each)]:
            missing[name] = gone
    assert missing == RETIRED[release]


def test_the_public_functions_take_the_same_arguments(recorded):
    current = observe.signatures()
    for name, released in recorded("library")["signatures"].items():
        assert shapes.still_fits(released, current[name]), name


def test_the_types_that_they_take_and_return_are_built_and_read_as_they_were(recorded):
    for path, released in recorded("types").items():
        current = shapes.shape(shapes.named(path))
        assert shapes.still_fits(released["built"], current["built"]), path
        assert set(released["values"]) - set(current["values"]) == set(), path
        for name, parameters in released["methods"].items():
            assert shapes.still_fits(parameters, current["methods"].get(name, ["gone"])), (path, name)


def test_a_program_that_calls_them_gets_the_same_results(recorded):
    assert observe.library_results() == recorded("library")["results"]


@pytest.mark.parametrize("release", [FIRST], indirect=True)
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_that_builds_their_inputs_gets_the_same_results(recorded, program):
    assert program() == recorded("programs")[program.__name__]


def test_every_command_and_flag_is_there(recorded):
    assert lost(recorded("flags"), observe.flags()) == []


def test_every_json_field_is_there_with_its_type(recorded):
    current = observe.json_fields()
    for arguments, fields in recorded("json").items():
        assert lost(fields, current[arguments]) == [], arguments


@pytest.mark.parametrize("preset", PRESETS)
def test_every_setting_keeps_its_default(preset, recorded):
    assert lost(list(leaves(recorded("settings")[preset])), leaves(observe.settings(preset))) == []


@pytest.mark.parametrize("preset", PRESETS)
def test_a_file_with_every_setting_opens_whole(preset, tmp_path, recorded):
    released = recorded("settings")[preset]
    # The record has bare numbers where a file has units.
    text = re.sub(
        r'((?:Interval|timeout|Grace|Duration|Plans|[iI]nstances)": )([0-9.]+)',
        r'\1"\2s"',
        json.dumps(released),
    )
    (path := tmp_path / "config.yaml").write_text(re.sub(r'(Adjustment": "-[0-9]+)', r"\1%", text))
    loaded = load_config(str(path)).model_dump(mode="json", by_alias=True, warnings=False)
    assert lost(list(leaves(released)), leaves(loaded)) == []


def test_every_variable_sets_what_it_did(recorded):
    assert lost(recorded("variables").items(), observe.variables().items()) == []


def test_the_examples_pass_with_their_config_file():
    result = observe.run("check --strict -o json --config config.yaml spot.yaml on-demand.yaml explain")
    assert [pool["verdict"] for pool in json.loads(result.stdout)["nodePools"]] == ["allow"] * 4
    assert result.exit_code == 0
