"""The annotation that asks for cover pools, and how admission treats the pools that Veneer writes."""

import pytest

from tests.builders import catalog, config, pool
from tests.judging import annotated, judged, message, rules
from veneer.karpenter.nodepool import parse_nodepool
from veneer.policy.engine import Policy
from veneer.policy.known import Known

KEY = "veneer.io/cover-cpu"
WEB = pool("web", "family In m6i")


@pytest.mark.parametrize("annotation", [{KEY: "lots"}, {KEY: "-4"}, {"veneer.io/cover-cpus": "400"}])
def test_a_bad_annotation_is_denied_unless_it_is_stored(annotation):
    manifest = annotated(WEB, annotation)
    assert rules(judged(manifest), "error") == ["cover"]
    assert rules(judged(manifest, stored=manifest), "warning") == ["cover"]


@pytest.mark.parametrize(
    ("manifest", "why"),
    [
        (pool("web", "family In m6i", "capacity In spot"), "spot"),
        (pool("web", "family In m6i", replicas=3), "static"),
        (pool("web", "family In m6i", limits={"cpu": "0"}), "limit"),
        (pool("w" * 60, "family In m6i"), "63"),
    ],
)
def test_a_pool_that_cant_have_cover_is_told_why(manifest, why):
    verdict = judged(annotated(manifest, {KEY: "400"}))
    assert (why in message(verdict, "cover"), verdict.outcome) == (True, "allow")


def test_a_good_one_is_quiet():
    assert judged(annotated(WEB, {KEY: "400"})).findings == ()


def cover_of(*requirements):
    manifest = pool("old--1-compute", *requirements, "capacity In on-demand")
    manifest["metadata"]["labels"] = {
        "app.kubernetes.io/managed-by": "veneer",
        "veneer.io/source-nodepool": "old",
    }
    return parse_nodepool(manifest)


def test_a_cover_pool_has_its_parents_leave_and_no_more():
    policy, known = Policy(config(), catalog()), Known.of((), [pool("old", "family In c4 c5")])
    verdict = policy.admit(cover_of("family In c4 c5"), None, known)
    assert (verdict.outcome, verdict.findings) == ("allow", ())
    assert policy.admit(cover_of("family In c4 c5 t2"), None, known).outcome == "deny"
    assert policy.admit(cover_of("family In c4 c5")).outcome == "deny"
