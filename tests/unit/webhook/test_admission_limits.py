import pytest

from tests.builders import GUARDRAILS, pool
from tests.judging import admit, annotated, rules, said
from veneer.policy.rules import limits

SOUND = pool("a", *GUARDRAILS)


def words(pattern, number):
    return " ".join(pattern.format(i) for i in range(number))


# Each builds a pool with that much of one thing.
BOUNDED = [
    (100, lambda n: pool("a", *GUARDRAILS, *["cpu Gt 1"] * (n - 2))),
    (100, lambda n: pool("a", *GUARDRAILS, labels={f"x.io/{i}": "a" for i in range(n)})),
    (limits.MAX_VALUES, lambda n: pool("a", *GUARDRAILS, f"zone In {words('z{}', n - 5)}")),
    (limits.MAX_UNKNOWN_NAMES, lambda n: pool("a", *GUARDRAILS, f"family In {words('q{}z', n)}")),
    (limits.MAX_ANNOTATIONS, lambda n: annotated(SOUND, {f"veneer.io/{i}": "" for i in range(n)})),
    (limits.MAX_ANNOTATION_BYTES, lambda n: annotated(SOUND, {"veneer.io/a": "x" * (n - 11)})),
]


@pytest.mark.parametrize(("limit", "build"), BOUNDED)
def test_a_pool_is_judged_up_to_a_limit_and_refused_past_it(limit, build):
    assert admit(build(limit)).outcome == "allow"
    (error,) = admit(build(limit + 1)).errors
    assert error.rule == "limits"
    assert f"the limit is {limit:,}" in error.message


@pytest.mark.parametrize(("limit", "build"), BOUNDED)
def test_a_stored_pool_past_a_limit_is_not_trapped(limit, build):
    stored = build(limit + 1)
    assert rules(admit(stored, stored), "warning") == ["limits"]
    assert admit(SOUND, stored).outcome == "allow"


def test_a_limit_is_no_way_around_a_guardrail():
    bulk = {f"veneer.io/{i}": "" for i in range(limits.MAX_ANNOTATIONS + 1)}
    assert admit(annotated(pool(), bulk), annotated(SOUND, bulk)).outcome == "deny"


def test_findings_stay_few_and_short():
    typos = [f"size NotIn {'x' * 5000}{i}" for i in range(90)]
    lines = said(
        admit(pool("a", *GUARDRAILS, *typos, preferences=dict.fromkeys(range(100, 200), "y" * 2000)))
    )
    assert len(lines) == 3 * limits.MAX_FINDINGS  # of preference, values and schema
    assert max(map(len, lines)) < 250
