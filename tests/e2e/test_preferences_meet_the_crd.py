"""Whatever is admitted must give an overlay that the API server accepts."""

from itertools import islice

import pytest

from dev import fuzz
from tests.builders import pool
from tests.judging import AUTO_MODE, admit
from tests.preference_cases import ADMITTED
from veneer.clients.kubernetes import NODEOVERLAYS, NODEPOOLS, ApiError
from veneer.karpenter import labels
from veneer.karpenter.adjustment import format_percent
from veneer.karpenter.overlay import Overlay
from veneer.preferences.grammar import parse


def accepted(plane, text, provider=labels.EC2):
    matchers, percent, _ = parse(text, provider)
    manifest = Overlay("a", 1, matchers, format_percent(percent)).manifest()
    return plane.api.create(NODEOVERLAYS, manifest, dryRun="All")["spec"] == manifest["spec"]


def test_the_crd_is_a_real_judge(plane):
    with pytest.raises(ApiError, match="priceAdjustment"):
        plane.api.create(NODEOVERLAYS, Overlay("a", 1, (), "-100.0%").manifest(), dryRun="All")


def test_the_listed_cases(plane):
    extremes = [f"arch=arm64 adjust={amount}%" for amount in ("15", "-100.0", "-99.999999", "+999999")]
    for text in [*(case[0] for case in ADMITTED), *extremes]:
        assert accepted(plane, text), text


@pytest.mark.parametrize("provider", fuzz.PROVIDERS, ids=lambda provider: provider.domain)
def test_every_label_with_every_operator(plane, provider):
    for key, label in provider.labels.items():
        value = label.choices[0] if label.choices else "999999999"
        for operator in ("=", "!=", *((">", "<", ">=", "<=") if label.unit else ())):
            assert accepted(plane, f"{key}{operator}{value} adjust=-5%", provider), (key, operator)


def test_fuzzed_texts(plane):
    texts = (text for text, _ in fuzz.trials(seed=2) if fuzz.examine(text, labels.EC2))
    for text in islice(texts, 200):
        assert accepted(plane, text), text


@pytest.mark.parametrize("group", [labels.EC2.domain, AUTO_MODE])
def test_a_fixed_pool_is_accepted(plane, group):
    added = [fix.manifest() for fix in admit(pool(group=group)).fixes]
    created = plane.api.create(NODEPOOLS, pool("a", *added, group=group), dryRun="All")
    assert len(created["spec"]["template"]["spec"]["requirements"]) == 2
