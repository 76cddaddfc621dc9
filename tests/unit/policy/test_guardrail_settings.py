import pytest

from tests.builders import GUARDRAILS, pool
from tests.judging import NOT_SMALL, ONLY_NITRO, admit, fixes, rules, said

OFF, WARN, DENY = ({"mode": mode} for mode in ("off", "warn", "deny"))


@pytest.mark.parametrize(
    ("mode", "outcome", "severities"),
    [
        ("fix", "fix", ["fix"]),
        ("deny", "deny", ["error"]),
        ("warn", "allow", ["warning"]),
        ("off", "allow", []),
    ],
)
@pytest.mark.parametrize(("setting", "other"), [("nitro", GUARDRAILS[1]), ("minSize", GUARDRAILS[0])])
def test_modes(setting, other, mode, outcome, severities):
    verdict = admit(pool("a", other), **{setting: {"mode": mode}}, podDensity=OFF)
    assert verdict.outcome == outcome
    assert [finding.severity for finding in verdict.findings] == severities
    assert bool(verdict.fixes) == (mode == "fix")


def test_warn_mode_admits_even_a_type_asked_for_by_name():
    verdict = admit(pool("a", "type In m4.large"), nitro=WARN)
    assert (verdict.outcome, rules(verdict, "warning")) == ("allow", ["nitro"])


def test_one_rule_warns_while_another_fixes():
    verdict = admit(pool(), nitro=WARN)
    assert (fixes(verdict), rules(verdict, "warning")) == ([NOT_SMALL], ["nitro"])


def test_a_pool_that_one_rule_denies_is_not_patched_by_another():
    verdict = admit(pool(), minSize=DENY)
    assert (verdict.outcome, verdict.fixes) == ("deny", ())


def test_a_deny_rule_does_not_block_the_fixes_that_satisfy_it():
    verdict = admit(pool(), podDensity=DENY)
    assert (verdict.outcome, fixes(verdict)) == ("fix", [ONLY_NITRO, NOT_SMALL])


@pytest.mark.parametrize(
    ("floor", "excluded"),
    [
        ("micro", "nano"),
        ("medium", "nano micro small"),
        ("xlarge", "nano micro small medium large"),
        ("4xlarge", "nano micro small medium large xlarge 2xlarge 3xlarge"),
    ],
)
def test_the_floor_decides_the_fix(floor, excluded):
    (fix,) = admit(pool("a", GUARDRAILS[0]), minSize={"size": floor}).fixes
    assert fix.values == tuple(excluded.split())


def test_no_floor_excludes_metal_and_the_lowest_excludes_nothing():
    assert admit(pool("a", "type In m5.metal"), minSize={"size": "48xlarge"}).outcome == "allow"
    assert admit(pool("a", "type In t3.nano"), minSize={"size": "nano"}).outcome == "allow"


def test_metal_can_be_refused():
    no_metal = {"allowMetal": False}
    assert admit(pool("a", "family In m5")).outcome == "allow"
    assert fixes(admit(pool("a", "family In m5"), nitro=no_metal)) == [ONLY_NITRO]
    for name in ("m5.metal", "m99q.metal"):
        assert "allowMetal is false" in admit(pool("a", f"type In {name} m5.large"), nitro=no_metal).denial(
            "a"
        )


@pytest.mark.parametrize(
    ("requirements", "counted"),
    [
        (GUARDRAILS, False),
        (("category In g m", *GUARDRAILS), False),
        (("type In g4ad.xlarge m5.large",), True),
        (("family In g4ad m5",), True),
        (("gpu-manufacturer In amd",), True),
    ],
    ids=str,
)
def test_pod_density_counts_special_types_only_on_request(requirements, counted):
    assert rules(admit(pool("a", *requirements)), "warning") == ["pod-density"] * counted
    assert rules(admit(pool("a", *requirements), podDensity=DENY), "error") == ["pod-density"] * counted


@pytest.mark.parametrize(("max_pods", "outcome"), [(96, "allow"), (97, "deny")])
def test_pod_density_compares_addresses_with_max_pods(max_pods, outcome):
    verdict = admit(pool("a", "type In m7a.medium"), minSize=OFF, podDensity=DENY | {"maxPods": max_pods})
    assert verdict.outcome == outcome


def test_pod_density_never_judges_an_unknown_type():
    assert admit(pool("a", "type In m99q.large"), podDensity=DENY | {"maxPods": 5000}).outcome == "allow"


def test_an_exemption_covers_its_pools_and_rules_only():
    exempt = [{"nodePools": ["kata-*"], "rules": ["nitro"]}]
    verdict = admit(pool("kata-1"), exempt=exempt)
    assert (fixes(verdict), verdict.exempted) == ([NOT_SMALL], ("nitro",))
    assert said(admit(pool("kata-1", "type In m4.large"), exempt=exempt)) == []
    assert admit(pool("kata-1", *GUARDRAILS), exempt=exempt).exempted == ()
    assert admit(pool("my-kata-1", "type In m4.large"), exempt=exempt).outcome == "deny"
