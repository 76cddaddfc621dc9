"""The rules `budget`, `pdb` and `drift`."""

import re

import pytest
import yaml

from tests.builders import GUARDRAILS, catalog, config, pool
from tests.judging import judged, message, rules
from veneer.policy.engine import Policy
from veneer.policy.known import Known
from veneer.scheduling.budgets import allowed, parse_budgets

ALWAYS = {"nodes": "10%"}


def budgeted(*budgets):
    return pool("web", "family In m6i", disruption={"consolidateAfter": "1m", "budgets": list(budgets)})


def window(nodes, schedule, duration, **more):
    return {"nodes": nodes, "schedule": schedule, "duration": duration, **more}


@pytest.mark.parametrize(
    ("budgets", "said"),
    [
        ([ALWAYS, window("0", "0 9 * * fri-sun", "8h")], "can't read budgets[1].schedule"),
        ([window("0", "0 9 * * mon-fri", "8h")], "outside the windows nothing limits"),
        ([ALWAYS, window("0", "@daily", "24h")], "nodes never drift or consolidate"),
        ([{"nodes": "0"}, window("5", "0 2 * * *", "2h")], "the window of budgets[1] never opens"),
        ([{"nodes": "0"}], "never drift, consolidate or go when empty"),
    ],
)
def test_budgets_that_do_harm(budgets, said):
    verdict = judged(budgeted(*budgets))
    assert (said in message(verdict, "budget"), verdict.outcome) == (True, "allow")
    assert judged(budgeted(*budgets), guardrails={"budgets": {"mode": "off"}}).findings == ()


@pytest.mark.parametrize(
    "budgets",
    [
        [ALWAYS],
        [ALWAYS, window("0", "0 9 * * mon-fri", "8h")],
        [ALWAYS, {"nodes": "0", "reasons": ["Drifted"]}],
        [window("1", "0 0 * * *", "12h"), window("5", "0 12 * * *", "12h")],
    ],
)
def test_budgets_that_are_meant(budgets):
    assert judged(budgeted(*budgets)).findings == ()


@pytest.mark.parametrize(
    ("budgets", "first"),
    [
        (
            [window("50%", "0 20 * * *", "3h"), window("30%", "0 23 * * *", "21h") | {"reasons": ["Empty"]}],
            "0 23 * * *",
        ),
        ([window("5", "30 9 * * mon-fri", "8h")], "30 17 * * 1,2,3,4"),
        ([window("5", "0 0 * * sat", "24h")], "0 0 * * 0"),
    ],
)
def test_the_advice_closes_the_gaps_and_leaves_the_users_window_whole(budgets, first):
    advice = re.findall(r"\{.+?\}", message(judged(budgeted(*budgets)), "budget"))
    mended = budgeted(*budgets, *map(yaml.safe_load, advice))
    assert (any(f'"{first}"' in each for each in advice), judged(mended).findings) == (True, ())
    own, limits = parse_budgets(budgeted(*budgets)["spec"])[0], parse_budgets(mended["spec"])
    for now in range(60, 7 * 86400, 1800):
        assert allowed(limits, "Drifted", 100, now) == (own.of(100) if own.active(now) else 0)


def test_deny_traps_no_pool_and_leaves_the_emergency_brake():
    deny, bad = {"budgets": {"mode": "deny"}}, budgeted(window("0", "@daily", "8h"))
    assert rules(judged(bad, guardrails=deny), "error") == ["budget"]
    assert rules(judged(bad, stored=bad, guardrails=deny), "warning") == ["budget"]
    assert judged(budgeted({"nodes": "0"}), guardrails=deny).outcome == "allow"
    exempt = deny | {"exempt": [{"nodePools": ["w*"], "rules": ["budget"]}]}
    assert judged(bad, guardrails=exempt).findings == ()


def pdb(**spec):
    selector = {"matchLabels": {"app": "db"}}
    return {"kind": "PodDisruptionBudget", "metadata": {"name": "db"}, "spec": {"selector": selector, **spec}}


def pdb_verdict(manifest, replicas=None, stored=None, mode="warn"):
    spec = {"replicas": replicas, "template": {"metadata": {"labels": {"app": "db"}}}}
    workloads = [{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": spec}]
    policy = Policy(config(guardrails={"pdb": {"mode": mode}}), catalog())
    return policy.judge(manifest, stored, Known.of(workloads if replicas else ()))


@pytest.mark.parametrize(
    ("spec", "replicas", "blocks"),
    [
        ({"maxUnavailable": 0}, None, True),
        ({"maxUnavailable": "0%"}, None, True),
        ({"minAvailable": "100%"}, None, True),
        ({"minAvailable": 1}, 1, True),
        ({"minAvailable": "80%"}, 3, True),
        ({"minAvailable": 1}, 2, False),
        ({"minAvailable": 1}, None, False),
        ({"maxUnavailable": "10%"}, 1, False),
    ],
)
def test_a_pdb_that_never_allows_an_eviction(spec, replicas, blocks):
    assert rules(pdb_verdict(pdb(**spec), replicas), "warning") == ["pdb"] * blocks


def test_a_stored_pdb_is_not_trapped():
    blocking = pdb(maxUnavailable=0)
    assert pdb_verdict(blocking, mode="deny").outcome == "deny"
    assert pdb_verdict(pdb(minAvailable="100%"), stored=blocking, mode="deny").outcome == "allow"


STORED = pool("web", "family In m6i c6i", *GUARDRAILS)
RUNNING = STORED | {"status": {"resources": {"nodes": "12"}}}


@pytest.mark.parametrize(
    ("updated", "said"),
    [
        (
            pool("web", "family In m6i c6i", *GUARDRAILS, labels={"team": "a"}),
            "changing spec.template.metadata.labels replaces the pool's 12 nodes.",
        ),
        (
            pool("web", "family In m6i", *GUARDRAILS),
            "narrowing spec.template.spec.requirements[0] (instance-family) replaces up to 12 nodes. "
            "See `veneer impact`.",
        ),
        (pool("web", "family In m6i c6i r6i", *GUARDRAILS), ""),
        (pool("web", *GUARDRAILS, "family In c6i m6i"), ""),
        (pool("web", "family In m6i c6i", *GUARDRAILS, weight=5, limits={"cpu": "100"}), ""),
    ],
)
def test_an_update_that_replaces_nodes_says_how_many_and_why(updated, said):
    verdict = judged(updated, stored=RUNNING)
    assert (message(verdict, "drift"), verdict.outcome) == (said, "allow")
    assert message(judged(updated, stored=STORED), "drift") == ""
