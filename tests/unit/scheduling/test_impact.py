import pytest

from tests.builders import pool
from tests.running import claim
from veneer.scheduling.impact import Change, as_things_are, of_applying, parse_pool
from veneer.scheduling.running import parse_running
from veneer.times import parse_timestamp

MONDAY_NOON = parse_timestamp("2026-03-02T12:00:00Z")
TWENTY = [claim(f"n{number}") for number in range(20)]
CLASS = {"role": "node", "amiSelectorTerms": [{"alias": "al2023@v20250601"}]}


def web(*requirements, budgets=None):
    return {"web": parse_pool(pool("web", *requirements, disruption={"budgets": budgets}))}


def today(stored, claims):
    [found] = as_things_are(stored, map(parse_running, claims), MONDAY_NOON)
    return found


def applying(change, stored, claims):
    [found] = of_applying(change, stored, {"default": CLASS}, map(parse_running, claims), MONDAY_NOON)
    return found.replaced


@pytest.mark.parametrize(
    ("budget", "at_once", "why"),
    [
        ({}, 2, None),
        ({"nodes": "0", "reasons": ["Empty"]}, 20, None),
        ({"nodes": "0"}, 0, "never allows drift"),
        ({"nodes": "0", "schedule": "0 9 * * mon-fri", "duration": "8h"}, 0, "until 2026-03-02T17:00:00Z"),
        ({"nodes": "0", "schedule": "0 9 * * sat", "duration": "8h"}, 20, None),
        ({"nodes": "5", "schedule": "0 25 * * *", "duration": "8h"}, 0, "can't read the schedule"),
    ],
)
def test_budgets_set_how_many_go_at_once(budget, at_once, why):
    found = today(web(budgets=[budget]), TWENTY)
    assert found.at_once == at_once
    assert [why in blocker.why for blocker in found.replaced[0].blockers] == [True] * bool(why)


def test_nodes_that_are_leaving_use_the_budget_up_and_are_not_replaced_again():
    found = today(web(), [claim("stays"), claim("goes", conditions=["DisruptionReason"])])
    assert (found.nodes, found.at_once, [each.node.claim for each in found.replaced]) == (2, 0, ["stays"])


def test_a_claim_that_is_not_launched_fails_no_requirement():
    claims = [claim("new", instance_type=""), claim("old")]
    assert [each.node.claim for each in applying(Change(web("family In c5"), {}), web(), claims)] == ["old"]


def test_opening_a_budget_releases_the_nodes_that_have_drifted():
    claims = [claim("fine"), claim("waiting", conditions=["Drifted"])]
    [released] = applying(Change(web(), {}), web(budgets=[{"nodes": "0"}]), claims)
    assert released.node.claim == "waiting"
    assert not applying(Change(web(), {}), web(), claims)


@pytest.mark.parametrize(("alias", "certain"), [("al2023@v20250701", True), ("al2023@latest", False)])
def test_another_ami_is_certain_only_if_both_are_pinned(alias, certain):
    change = Change({}, {"default": CLASS | {"amiSelectorTerms": [{"alias": alias}]}})
    assert [each.certain for each in applying(change, web(), [claim("a")])] == [certain]
