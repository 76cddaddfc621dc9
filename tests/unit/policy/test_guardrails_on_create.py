import pytest

from tests.builders import GUARDRAILS, pool, requirement
from tests.judging import AUTO_MODE, AZURE, NOT_SMALL, NOT_XEN, ONLY_NITRO, admit, fixes, policy, rules, said
from veneer.karpenter.nodepool import parse_nodepool

THREE_FAMILIES = requirement("family Exists", minValues=3)


@pytest.mark.parametrize(
    "requirements",
    [
        GUARDRAILS,
        ("category In c m", "generation Gte 6", "cpu Gt 3", "cpu Lte 16"),
        ("type In m5.large m5.xlarge m5.2xlarge",),
        ("family In r4 r5", "hypervisor In nitro"),
        ("size In metal metal-24xl", "category In m"),
        ("type In g4ad.xlarge",),
        ("type In m99q.2xlarge",),
        ("type In m99q.metal-96xl",),
        ("family In m99q", "size In large"),
        ("hypervisor NotIn xen", "size NotIn nano micro", "size NotIn small medium"),
    ],
    ids=str,
)
def test_a_pool_with_no_offender_is_left_alone(requirements):
    verdict = admit(pool("a", *requirements))
    assert (verdict.outcome, verdict.fixes) == ("allow", ())
    assert verdict.instance_types > 0


@pytest.mark.parametrize(
    ("requirements", "added"),
    [
        ((), [ONLY_NITRO, NOT_SMALL]),
        (("category In c m r", "generation Gt 2"), [ONLY_NITRO, NOT_SMALL]),
        (("category In t", "generation Gt 2", "cpu Gt 1"), [NOT_SMALL]),
        (("hypervisor In nitro", "size NotIn nano micro small"), [NOT_SMALL]),
        (("category In i m", "local-nvme Gt 200", "cpu Lt 17"), [ONLY_NITRO]),
        (("size In metal xlarge", "category In m"), [NOT_XEN]),
        (("family In m99q",), [NOT_SMALL]),
        # The only small type here is m3.medium, which the first fix already keeps out.
        (("category In m", "generation Lt 6"), [ONLY_NITRO]),
    ],
    ids=str,
)
def test_only_the_needed_fixes_are_added(requirements, added):
    verdict = admit(pool("a", *requirements))
    assert (verdict.outcome, fixes(verdict)) == ("fix", added)
    assert rules(verdict, "fix") == ["min-size" if fix == NOT_SMALL else "nitro" for fix in added]
    assert all(fix in message for fix, message in zip(added, said(verdict), strict=False))


@pytest.mark.parametrize(
    ("requirements", "broken", "reason"),
    [
        (("family In c4 c5",), ["nitro"], "requirements[0] asks for c4"),
        (("type In m7a.medium m7a.large",), ["min-size"], "asks for m7a.medium"),
        (("family In m7g", "size In medium large"), ["min-size"], "requirements[1] asks for medium"),
        (("hypervisor In xen nitro", "cpu Gt 3"), ["nitro"], "asks for xen"),
        (("beta.kubernetes.io/instance-type In m4.large",), ["nitro"], "asks for m4.large"),
        (("type In m99q.medium",), ["min-size"], "asks for m99q.medium"),
        (("memory Lt 1025",), ["nitro", "min-size"], "could launch nothing"),
        (("category In t", "generation In 2 3", "cpu Gt 3", THREE_FAMILIES), ["nitro"], "minValues 3"),
        ((*["cpu Gt 1"] * 99, "hypervisor In nitro"), ["min-size"], "already has 100 requirements"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_pool_that_no_fix_suits_is_denied_as_written(requirements, broken, reason):
    verdict = admit(pool("a", *requirements))
    assert (verdict.outcome, verdict.fixes, rules(verdict, "error")) == ("deny", (), broken)
    assert reason in verdict.denial("a")


def test_a_template_label_asks_for_a_type_too():
    (error,) = admit(pool("a", labels={"node.kubernetes.io/instance-type": "t3.small"})).errors
    assert error.rule == "min-size"
    assert error.path == "spec.template.metadata.labels[node.kubernetes.io/instance-type]"


def test_a_denial_gives_rule_field_consequence_and_remedy():
    assert admit(pool("batch", "type In m7a.medium m7a.large")).denial("batch") == (
        'NodePool "batch" has 1 problem:\n'
        "- [min-size] spec.template.spec.requirements[0] asks for m7a.medium, "
        'below the minimum size "large" (96 pod addresses; nodes need 110). Use m7a.large or bigger.'
    )


def test_a_pool_that_missed_the_mutation_is_denied_with_the_exact_fix():
    nitro, size = policy().validate(parse_nodepool(pool())).errors
    assert "{key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]}" in nitro.message
    assert "operator: NotIn, values: [nano, micro, small, medium]}" in size.message


def test_auto_mode_is_judged_and_fixed_in_its_own_domain():
    own = [f"{AUTO_MODE}/instance-category In m", f"{AUTO_MODE}/instance-generation Gt 5"]
    verdict = admit(pool("a", *own, group=AUTO_MODE))
    assert fixes(verdict) == [f"{AUTO_MODE}/instance-size NotIn [nano, micro, small, medium]"]
    assert rules(admit(pool("a", *GUARDRAILS, group=AUTO_MODE)), "fix") == ["nitro", "min-size"]


@pytest.mark.parametrize("text", ["arch In amd64", "type In Standard_B1s", "type In t2.nano"])
def test_other_clouds_get_no_guardrails(text):
    verdict = admit(pool("a", text, group=AZURE))
    assert (verdict.outcome, verdict.findings, verdict.instance_types) == ("allow", (), 0)


def test_the_audit_counts_offenders_by_rule():
    manifest = pool("a", "type In m4.large m4.xlarge m7a.medium m7a.large")
    assert policy().audit(parse_nodepool(manifest)) == {"nitro": 2, "min-size": 1, "pod-density": 1}
    assert policy().audit(parse_nodepool(pool("a", *GUARDRAILS))) == {}


def test_a_denial_blames_the_value_at_fault_and_not_its_neighbours():
    [named] = admit(pool("a", "hypervisor In nitro", "family In m7g", "size In medium")).errors
    assert "requirements[2] asks for medium" in named.message
    [unnamed] = admit(pool("a", "hypervisor In nitro", "memory Lt 1025")).errors
    assert "could launch nothing" in unnamed.message
