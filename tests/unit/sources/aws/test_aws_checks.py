"""What `veneer doctor` says of the source."""

import json
import re
from pathlib import Path

import pytest

from dev.aws.account import Day
from veneer.sources.aws import calls

OTHER = "222222222222"
ACTIONS = {call.action for call in vars(calls).values() if isinstance(call, calls.Call)}
# These need no right, or only reports use them, or only the management account has them.
UNTRIED = {
    c.action for c in (calls.IDENTITY, calls.OFFERS, calls.RESERVED_USE, calls.MEMBERS, calls.PREFERENCES)
}


def amiss(source):
    return [
        (result.status, result.detail) for result in source.check() if result.status in ("warning", "failed")
    ]


def test_a_lone_account_with_every_right(aws, connect):
    aws.account().plan(1)
    assert [result[:2] for result in connect().check()] == [
        ("aws-rights", "ok"),
        ("aws-organization", "ok"),
        ("aws-sharing", "skipped"),
        ("aws", "ok"),
    ]


@pytest.mark.parametrize("action", sorted(ACTIONS - UNTRIED))
def test_each_right_is_tried(aws, connect, action):
    if action.startswith("ce:"):
        aws.account().plan(1).days = [Day(0, 0, 1)]
    roles = [{"roleArn": aws.account(OTHER).role}] if action == "sts:AssumeRole" else []
    aws.refuse(action)
    (status, detail), *_ = amiss(connect(accounts=roles, costExplorer=True))
    assert action in detail
    assert (status == "warning") == any(
        word in action for word in ("pricing", "Spot", "Hosts", "organizations")
    )


def test_an_organization_of_which_one_account_is_read(aws, connect):
    aws.organization = "o-a1b2c3d4e5"
    aws.account(OTHER)
    [(status, detail)] = amiss(connect())
    assert (status, "o-a1b2c3d4e5, but is the only one read" in detail) == ("warning", True)
    assert amiss(connect(accounts=[{"roleArn": aws.account(OTHER).role}])) == []


def test_the_documented_policy_has_every_call_and_no_other():
    page = (Path(__file__).parents[4] / "docs/aws.md").read_text()
    policy = json.loads(re.findall(r"```json\n(.*?)```", page, re.DOTALL)[0])
    allowed = [action for statement in policy["Statement"] for action in statement["Action"]]
    assert sorted(allowed) == sorted(ACTIONS - {calls.IDENTITY.action} | {"sts:TagSession"})
