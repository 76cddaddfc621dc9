from itertools import islice

import pytest

from dev import fuzz
from tests.builders import GUARDRAILS, catalog, config, pool, requirement
from tests.judging import AUTO_MODE, AZURE, admit, annotated, rules
from tests.preference_cases import ADMITTED
from veneer.karpenter.adjustment import format_percent
from veneer.karpenter.nodepool import parse_nodepool
from veneer.policy.engine import Policy
from veneer.preferences.annotations import valid_preferences

ARM = "kubernetes.io/arch=arm64 adjust=-20%"


def preferring(text, number=1, **more):
    return pool("a", *GUARDRAILS, preferences={number: text}, **more)


def only_preference(manifest):
    (preference,) = valid_preferences(parse_nodepool(manifest))
    return preference


@pytest.mark.parametrize(("text", "matchers", "adjustment"), ADMITTED)
def test_admitted(text, matchers, adjustment):
    preference = only_preference(preferring(text))
    assert [matcher.manifest() for matcher in preference.matchers] == [requirement(m) for m in matchers]
    assert format_percent(preference.percent) == adjustment
    assert admit(preferring(text)).findings == ()


@pytest.mark.parametrize(
    ("number", "text", "adjustment", "says"),
    [
        (1, "arch=arm64 adjust=15%", "+15%", "dearer"),
        (1, "arch=arm64 adjust=-100%", "-100%", "cost 0"),
        (1, "arch=arm64 adjust=-100.0%", "-100%", "cost 0"),
        (1, "instance-family=m99q adjust=-10%", "-10%", '"m99q", which is no instance-family'),
        (1, "instance-size=nano adjust=-10%", "-10%", "matches nothing"),
        (50, "arch=arm64 adjust=-10%", "-10%", "outranks commitments"),
        (10_000, "arch=arm64 adjust=-10%", "-10%", "outranks commitments"),
    ],
)
def test_admitted_with_a_warning(number, text, adjustment, says):
    (finding,) = admit(preferring(text, number)).findings
    assert finding.severity == "warning"
    assert says in finding.message
    assert format_percent(only_preference(preferring(text, number)).percent) == adjustment


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "no adjust"),
        ("arch=arm64", "no adjust"),
        ("adjust=-20%", "no matcher"),
        ("arch=arm64 adjust=-20", "Write -20%"),
        ("arch=arm64 adjust=-150%", "-100%"),
        ("arch=arm64 adjust=+1,000%", "thousands or decimals"),
        ("arch=arm64 adjust=nan%", "not a percentage"),
        ("arch=arm64 adjust>5%", "adjust takes ="),
        ("arch=arm64 adjust=-20% adjust=-30%", "more than one adjust"),
        ("arch=arm64 adjsut=-20%", '"adjust"?'),
        ("prefer arch=arm64 adjust=-20%", '"prefer" is neither'),
        ("karpenter.k8s.aws/instance-famly!=t3 adjust=+20%", '"karpenter.k8s.aws/instance-family"?'),
        ("family=t3 adjust=+20%", '"karpenter.k8s.aws/instance-family"?'),
        ("arch=aarch64 adjust=-20%", '"arm64"?'),
        ("capacity-type=ondemand adjust=-20%", '"on-demand"?'),
        ("instance-size>large adjust=-20%", "instance-size is not a number"),
        ("instance-memory>16Gi adjust=-20%", "MiB"),
        ("instance-family=c7* adjust=-20%", '"c7*"'),
        ("instance-family=c7a c7g adjust=-20%", "commas"),
        ("instance-family= adjust=-20%", "no value"),
        ("instance-cpu>16 instance-cpu<4 adjust=-20%", "instance-cpu meets all"),
        ("instance-cpu<0 adjust=-20%", "instance-cpu meets all"),
        ("arch=arm64 arch=amd64 adjust=-20%", "arch meets all"),
        ("karpenter.sh/nodepool=other adjust=-20%", "karpenter.sh/nodepool"),
        ("eks.amazonaws.com/instance-category!=t adjust=+20%", '"karpenter.k8s.aws/instance-category"?'),
        ("karpenter.k8s.aws/instance-tenancy=dedicated adjust=-5%", "unknown label"),
        ("zone=a\x1b[2J adjust=-5%", r"a\x1b[2j"),
        ("arch!=arm64 " * 98 + "adjust=-5%", "room for 97"),
    ],
    ids=lambda value: value[:40],
)
def test_denied_text(text, says):
    (error,) = admit(preferring(text)).findings
    assert error[:3] == ("preference", "error", "metadata.annotations[veneer.io/preference.1]")
    assert says in error.message


@pytest.mark.parametrize(
    ("key", "says"),
    [
        ("preference.0", "preference.0: must end in a number"),
        ("preference.first", "preference.first: must end in a number"),
        ("preference.10001", "10000"),
        ("preferences.1", '"veneer.io/preference.1"?'),
        ("Preference-7", '"veneer.io/preference.7"?'),
        ("perference.2", '"veneer.io/preference.2"?'),
        *((f"preference.{number}", f"weight {number}") for number in (10, 11, 19, 20, 30)),
    ],
)
def test_denied_key(key, says):
    (error,) = admit(annotated(pool("a", *GUARDRAILS), {f"veneer.io/{key}": ARM})).errors
    assert says in error.message


def test_the_suggested_number_is_free():
    verdict = admit(pool("a", *GUARDRAILS, preferences={1: "nonsense", 2: ARM, 10: ARM}))
    assert verdict.errors[-1].message.endswith("Use veneer.io/preference.3.")


def test_other_annotations_are_none_of_our_business():
    others = {"veneer.io/reason": "x", "example.com/preference.1": "x"}
    assert admit(annotated(pool("a", *GUARDRAILS), others)).findings == ()


def test_refused_numbers_follow_the_configured_weights():
    weights = {"computeSavingsPlan": 100, "ec2InstanceSavingsPlan": 200, "reservedInstance": 300}
    policy = Policy(config(overlays={"weights": weights}), catalog())
    outcomes = [policy.admit(parse_nodepool(preferring(ARM, n))).outcome for n in (10, 100, 109, 110, 300)]
    assert outcomes == ["allow", "deny", "deny", "allow", "deny"]


def test_a_short_label_belongs_to_the_pools_kind_of_node():
    text = "instance-category=c adjust=-5%"
    assert (
        only_preference(preferring(text, group=AUTO_MODE)).matchers[0].key == f"{AUTO_MODE}/instance-category"
    )
    assert rules(admit(preferring(text, group=AZURE)), "error") == ["preference"]
    azure = preferring("instance-type=Standard_D4s_v5 adjust=-5%", group=AZURE)
    assert only_preference(azure).matchers[0].values == ("Standard_D4s_v5",)


def test_a_short_seeded_fuzz_run_finds_nothing():
    outcomes = dict(islice(fuzz.trials(seed=1), 3000))
    assert {text: error for text, error in outcomes.items() if isinstance(error, Exception)} == {}
    assert set(outcomes.values()) == {True, False}
