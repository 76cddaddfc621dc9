"""What holds for any pool. The expected sets come from a plain scan, never from the index."""

import copy

import jsonpatch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import catalog, places, pool, requirement
from tests.judging import admit, policy, said
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.reach import Reach
from veneer.repository.verdicts import judge

SMALL = ("nano", "micro", "small", "medium")
WORDS = {
    "type": ["t2.micro", "t3.small", "m4.large", "m5.large", "m5.metal", "m7g.medium", "g4ad.xlarge"],
    "family": ["t2", "t3", "m4", "m5", "m7g", "c4", "c7g", "i3", "g4ad"],
    "size": [*SMALL, "large", "xlarge", "metal"],
    "category": ["c", "m", "t", "i", "g"],
    "hypervisor": ["nitro", "xen", ""],
    "arch": ["amd64", "arm64"],
    "gpu-manufacturer": ["nvidia", "amd"],
}
NUMBERS = {
    "cpu": [0, 1, 2, 3, 4, 64],
    "generation": [2, 4, 5, 7],
    "memory": [1024, 4096],
    "local-nvme": [0, 475],
}
COMPARE = {"Gt": int.__gt__, "Lt": int.__lt__, "Gte": int.__ge__, "Lte": int.__le__}


@st.composite
def requirements(draw, words):
    key = draw(st.sampled_from([*words, *NUMBERS]))
    values = st.sampled_from(words.get(key) or [str(number) for number in NUMBERS[key]])
    operators = ["In", "NotIn"] * 3 + ["Exists", "DoesNotExist"] + [*COMPARE] * 3 * (key in NUMBERS)
    made = requirement(f"{key} {draw(st.sampled_from(operators))}")
    if "Exist" not in made["operator"]:
        made["values"] = draw(st.lists(values, min_size=1, max_size=1 if made["operator"] in COMPARE else 4))
    too_few = made["operator"] == "In" and len(made["values"]) < 2  # for minValues, as the CRD has it
    return made | draw(st.sampled_from([{}] * 9 + [{} if too_few else {"minValues": 2}]))


def pools_of(words):
    return st.lists(requirements(words), max_size=4).map(lambda listed: pool("a", *listed))


pools = pools_of(WORDS)
future = {"type": ["m99q.nano", "m99q.large", "m99q"], "family": ["m99q", "z1.x"]}
any_pools = pools_of({key: values + future.get(key, []) for key, values in WORDS.items()})
modes = st.fixed_dictionaries({"mode": st.sampled_from(["fix", "fix", "fix", "deny", "warn", "off"])})
guardrails = st.fixed_dictionaries(
    {
        "nitro": st.builds(lambda mode, metal: mode | {"allowMetal": metal}, modes, st.booleans()),
        "minSize": modes,
        "podDensity": st.sampled_from([{"mode": "warn"}, {"mode": "deny"}]),
    }
)


def meets(value, operator, values):
    if value is None:
        return operator in ("NotIn", "DoesNotExist")
    if operator in COMPARE:
        return COMPARE[operator](int(value), int(values[0]))
    return {"In": value in values, "NotIn": value not in values}.get(operator, operator == "Exists")


def scan(manifest):
    types = catalog().types
    for r in manifest["spec"]["template"]["spec"]["requirements"]:
        label = EC2.in_catalog[r["key"]]
        types = [t for t in types if meets(t.labels.get(label), r["operator"], r.get("values", []))]
    return {t.name for t in types}


def offenders(names):
    labels = {name: catalog().by_name[name].labels for name in names}
    return {
        n for n, of in labels.items() if of["instance-hypervisor"] == "xen" or of["instance-size"] in SMALL
    }


def patched(manifest, verdict):
    path = "/spec/template/spec/requirements/-"
    return jsonpatch.apply_patch(
        manifest, [{"op": "add", "path": path, "value": f.manifest()} for f in verdict.fixes]
    )


@given(pools)
@settings(max_examples=300)
def test_the_index_agrees_with_a_scan(manifest):
    reach = Reach(parse_nodepool(manifest), catalog())
    assert {instance.name for instance in catalog().members(reach.types)} == scan(manifest)


@given(pools)
@settings(max_examples=300)
def test_a_created_pool_has_no_offender_and_a_sound_one_is_untouched(manifest):
    verdict = admit(manifest)
    assert (verdict.outcome == "allow") == (not offenders(scan(manifest)))
    if verdict.outcome == "fix":
        final = scan(patched(manifest, verdict))
        assert final
        assert not offenders(final)
        assert verdict.instance_types == len(final)


@given(any_pools, st.none() | any_pools)
@settings(max_examples=300)
def test_a_fix_passes_validation_is_idempotent_and_is_stable(manifest, stored):
    verdict = admit(manifest, stored)
    final = patched(manifest, verdict)
    if verdict.fixes:
        assert verdict.outcome == "fix"
        assert verdict.instance_types > 0
        assert admit(final, stored).outcome == "allow"
    if verdict.outcome != "deny":
        # The same manifest, applied again over what it stored.
        assert patched(manifest, admit(manifest, final)) == final


@given(pools, pools, guardrails)
@settings(max_examples=300)
def test_a_patch_never_replaces_a_node(manifest, stored, given_guardrails):
    verdict = admit(manifest, stored, **given_guardrails)
    assert scan(stored) & scan(manifest) <= scan(patched(manifest, verdict))


@given(pools, pools)
@settings(max_examples=300)
def test_an_admitted_update_gains_no_offender(manifest, stored):
    verdict = admit(manifest, stored)
    gained = offenders(scan(patched(manifest, verdict))) - scan(stored)
    assert bool(gained) == (verdict.outcome == "deny")


@given(any_pools, guardrails)
@settings(max_examples=200)
def test_an_unchanged_pool_is_never_patched_or_denied(manifest, given_guardrails):
    assert admit(manifest, manifest, **given_guardrails).outcome == "allow"


FULL = pool(
    "a",
    requirement("family In m5 t3", minValues=1),
    "cpu Gt 1",
    "capacity In spot",
    preferences={1: "arch=arm64 adjust=-5%"},
    labels={"node.kubernetes.io/instance-type": "m5.large"},
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(json_values)
@settings(max_examples=150)
def test_any_json_value_in_any_field_gets_a_printable_verdict(value):
    engine, stored = policy(), {"a": parse_nodepool(FULL)}
    for *parents, last in places(FULL):
        manifest = parent = copy.deepcopy(FULL)
        for step in parents:
            parent = parent[step]
        parent[last] = value
        for before in ({}, stored):
            assert all(line.isprintable() for line in said(judge(engine, manifest, before).verdict))
