"""kubectl against an API server that calls both hooks."""

import json

import pytest

from dev.bench.admission.server import register, webhook
from dev.cluster.control_plane import NODEPOOLS
from tests.builders import GUARDRAILS, pool, requirement


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with webhook(tmp_path_factory.mktemp("webhook")) as server:
        yield server


@pytest.fixture
def hooked(plane, server):
    register(plane, server)
    return plane


def apply(plane, manifest, *flags):
    return plane.kubectl("apply", *flags, "-f", "-", input=json.dumps(manifest), check=False)


def stored(plane, name):
    return plane.request("GET", f"{NODEPOOLS}/{name}").json()


def requirements(manifest):
    return manifest["spec"]["template"]["spec"]["requirements"]


def test_a_pool_is_allowed_fixed_or_denied(hooked):
    sound = apply(hooked, pool("sound", *GUARDRAILS))
    assert (sound.returncode, sound.stderr) == (0, "")

    fixed = apply(hooked, pool("open"))
    assert "Warning: [nitro] added" in fixed.stderr
    assert requirements(stored(hooked, "open")) == [requirement(text) for text in GUARDRAILS]

    denied = apply(hooked, pool("batch", "type In m7a.medium", preferences={2: "famly=c5 adjust=-5%"}))
    assert denied.returncode == 1
    for part in ("(Forbidden)", 'NodePool "batch" has 2 problems:', "\n- [min-size] ", "\n- [preference] "):
        assert part in denied.stderr


def test_a_malformed_pool_is_left_to_the_schema(hooked):
    result = apply(hooked, pool("odd", requirement("cpu Near 4")))
    assert (result.returncode, "Unsupported value" in result.stderr) == (1, True)
    assert "veneer.io" not in result.stderr


POOLS = [
    (["type In m5.large c6g.xlarge"], "allow", []),
    (["family In m5 c5"], "allow", []),
    (["generation Gt 5", "cpu Gt 1", "category In c m r", "size NotIn medium"], "allow", []),
    (["generation Gt 2"], "fix", ["nitro", "min-size"]),
    (["category In m", "cpu Gt 1"], "fix", ["nitro"]),
    (["family In m7a"], "fix", ["min-size"]),
    (["family In m4 m5"], "deny", ["nitro"]),
    (["type In t3.micro m5.large"], "deny", ["min-size"]),
    (["type In t2.micro"], "deny", ["nitro", "min-size"]),
]


def test_pools_are_judged_by_what_they_can_launch(hooked):
    for asked, verdict, rules in POOLS:
        manifest = pool("judged", *asked)
        result = apply(hooked, manifest, "--dry-run=server", "-o", "json")
        if result.returncode:
            got = "deny" if "validate.veneer.io" in result.stderr else result.stderr
        else:
            got = "allow" if requirements(json.loads(result.stdout)) == requirements(manifest) else "fix"
        named = [rule for rule in ("nitro", "min-size") if f"[{rule}]" in result.stderr]
        assert (got, named) == (verdict, rules), asked


PREFERENCES = [
    ("preference.1", "kubernetes.io/arch=arm64 adjust=-20%", 0, ""),
    ("preference.9", "adjust=+12.5% instance-cpu>=8 instance-family!=m5,c5", 0, ""),
    ("preference.40", "arch=arm64 adjust=-20%", 0, "outranks"),
    ("preference.10", "arch=arm64 adjust=-20%", 1, "weight"),
    ("preference.1", "arch=aarch64 adjust=-20%", 1, "arm64"),
    ("preference.1", "arch=arm64", 1, "adjust"),
    ("preference.1", "arch=arm64 adjust=-120%", 1, "-100%"),
    ("preferences.1", "arch=arm64 adjust=-20%", 1, "veneer.io/preference.1"),
]


def test_preferences_are_admitted_warned_of_or_denied(hooked):
    for key, text, code, says in PREFERENCES:
        manifest = pool("preferring", *GUARDRAILS)
        manifest["metadata"]["annotations"] = {f"veneer.io/{key}": text}
        result = apply(hooked, manifest, "--dry-run=server")
        assert (result.returncode, "[preference]" in result.stderr) == (code, bool(says)), result.stderr
        assert says in result.stderr


@pytest.mark.parametrize("flags", [(), ("--server-side",)], ids=["client-side", "server-side"])
def test_applying_twice_leaves_the_generation_unchanged(hooked, flags):
    manifest = pool("open", "category In c m")
    for _ in range(2):
        result = apply(hooked, manifest, *flags)
        assert result.returncode == 0, result.stderr
        now = stored(hooked, "open")
        assert (now["metadata"]["generation"], len(requirements(now))) == (1, 3)


def test_an_old_pool_is_warned_of_but_neither_changed_nor_trapped(plane, server):
    old = pool("old", "family In m4 m5", preferences={1: "nonsense"})
    old["metadata"]["finalizers"] = ["example.com/hold"]
    plane.apply(old)
    register(plane, server)

    old["spec"]["limits"] = {"cpu": "10"}
    result = apply(plane, old)
    assert result.returncode == 0, result.stderr
    assert "Warning: [nitro]" in result.stderr
    assert "Warning: [preference]" in result.stderr
    assert requirements(stored(plane, "old")) == requirements(old)

    plane.kubectl("delete", "nodepool", "old", "--wait=false")
    plane.kubectl("patch", "nodepool", "old", "--type=merge", "-p", '{"metadata":{"finalizers":null}}')
    assert plane.items(NODEPOOLS) == []


def test_only_what_an_update_adds_is_judged(plane, server):
    plane.apply(pool("xen", "family In m4"), pool("metal", "family In m5"))
    register(plane, server)

    worse = apply(plane, pool("xen", "family In m4 c4"))
    assert (worse.returncode, "[nitro]" in worse.stderr) == (1, True)

    # `In [nitro]` would have Karpenter replace any m5.metal node.
    assert apply(plane, pool("metal", "category In m")).returncode == 0
    assert requirement("hypervisor NotIn xen") in requirements(stored(plane, "metal"))


def test_a_forced_apply_of_a_denied_change_does_not_delete_the_pool(hooked):
    hooked.apply(pool("kept", *GUARDRAILS))
    before = stored(hooked, "kept")
    assert apply(hooked, pool("kept", "type In m4.large"), "--force").returncode == 1
    assert stored(hooked, "kept") == before
