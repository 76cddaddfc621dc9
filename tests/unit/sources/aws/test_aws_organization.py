"""Several accounts: which are read, and which get each other's discounts."""

import json

import pytest

from dev.aws.account import node_of
from dev.cluster.lumina import ACCOUNT, REGION, Scrape
from tests.planning import COMPUTE as COMPUTE_OVERLAY
from tests.planning import Simulated
from tests.reconciling import veneer
from veneer.errors import InputError
from veneer.files.settings import load_config
from veneer.savings.commitments.usage import COMPUTE, Nodes, family_plan, reservation

OTHER, THIRD = "222222222222", "333333333333"
M5, RI = family_plan("m5"), reservation("c5.large")
RESTRICTED = f"costcategory-restricted/arn:aws:ce::{ACCOUNT}:costcategory/teams"


@pytest.fixture
def organization(aws, connect):
    """A source that reads every account."""
    aws.organization = "o-a1b2c3d4e5"
    for number in (ACCOUNT, OTHER, THIRD):
        aws.account(number)
    return lambda **more: connect(memberRole="veneer", regions=[REGION], **more)


@pytest.mark.parametrize("payer", [ACCOUNT, OTHER], ids=["in the payer", "in a member"])
def test_one_account_of_an_organization_says_that_the_others_were_not_read(aws, connect, payer):
    aws.organization, aws.payer = "o-a1b2c3d4e5", payer
    aws.account(payer).plan(1, "m5")
    aws.account(OTHER).run(15, "m5.large")
    for command in ("savings", "plan"):
        result = veneer(command, *(["examples/explain/general.yaml"] if command == "plan" else []))
        assert "The other accounts were not read" in " ".join((result.stdout + result.stderr).split())


def test_members_are_found_as_they_join_and_those_not_read_are_named(aws, connect, organization, clock):
    source = organization()
    aws.account().plan(1, "m5")
    assert (source.read().plans, source.read().notes) == ({M5: (1, 1)}, ())
    aws.account("444444444444").run(5, "m5.large")
    clock.now += 3600
    assert source.read().plans == {M5: (1, 0.7)}
    [note] = connect(accounts=[{"roleArn": aws.account(OTHER).role}], regions=[REGION]).read().notes
    assert f"were not read: {THIRD}, 444444444444." in note
    aws.payer = OTHER
    assert "needs organizations:ListAccounts" in organization().read().error
    assert not organization(accounts=[{"roleArn": aws.account(OTHER).role}]).read().error


@pytest.mark.parametrize(
    ("sharing", "room"),
    [
        # Their m5 plan takes our nodes first, and their instances take our RIs.
        ("organization", {COMPUTE: 8.3, M5: 0.76, RI: 0}),
        ("account", {COMPUTE: 0, RI: 2}),
        ([[ACCOUNT, THIRD]], {COMPUTE: 8, RI: 2}),
        ([[ACCOUNT, OTHER], [THIRD]], {COMPUTE: 0.3, M5: 0.76, RI: 0}),
    ],
    ids=str,
)
def test_one_setting_decides_the_billing_and_the_steering(aws, organization, sharing, room):
    aws.account().plan(0.3).reserve(2, "c5.large").run(4, "m5.large")
    aws.account(OTHER).plan(1, "m5").run(2, "c5.large")
    aws.account(THIRD).plan(8)
    usage = organization(sharing=sharing).read()
    assert {scope.target: each.remaining for scope, each in usage.balances.items()} == pytest.approx(room)
    assert sorted(holding.account for holding in usage.holdings) == [ACCOUNT, ACCOUNT, OTHER, THIRD]


def test_with_lumina_a_plan_that_isnt_shared_is_no_room():
    scrape, eager = Scrape().compute(400, 120, account_id=OTHER), {"preset": "fill"}
    assert COMPUTE_OVERLAY in Simulated(overlays=eager).reconcile(scrape)
    assert not Simulated(overlays=eager, commitments={"sharing": "account"}).reconcile(scrape)


def test_clusters_are_known_by_their_tags(aws, organization):
    auto_mode = {"eks:eks-cluster-name": "auto", "eks:kubernetes-node-pool-name": "general-purpose"}
    node_group = {"eks:eks-cluster-name": "managed", "eks:nodegroup-name": "system"}
    ours = aws.account().plan(1).run(2, "m5.large", **node_of("prod", "web", 1000)).run(1, "c5.large")
    ours.run(1, "m5.xlarge", InstanceLifecycle="spot", **node_of("prod", "web", 2000))
    for tags in (auto_mode, node_group):
        aws.account(OTHER).run(1, "m5.large", Tags=[{"Key": k, "Value": v} for k, v in tags.items()])
    aws.account(THIRD).run(1, "m5.large", **node_of("prod", "web"))
    prod, auto = organization(sharing=[[ACCOUNT, OTHER]]).read().peers
    assert (prod.name, prod.pools) == (f"{ACCOUNT}/{REGION}/prod", {"web": Nodes(3, 16, 2000)})
    assert (len(prod.instances), auto.name, auto.instances) == (3, f"{OTHER}/{REGION}/auto", set())


@pytest.mark.parametrize(
    ("sharing", "off", "mode", "status", "said"),
    [
        ("organization", [], "open-sharing", "ok", "agrees"),
        ("organization", [THIRD], "open-sharing", "warning", f"switched off for {THIRD}"),
        ([[ACCOUNT, OTHER]], [THIRD], "open-sharing", "ok", "agrees"),
        ("account", [], "open-sharing", "warning", "keeps some apart"),
        ("account", [ACCOUNT, OTHER, THIRD], "open-sharing", "ok", "agrees"),
        ("organization", [], RESTRICTED, "warning", "only within the groups"),
        ([[ACCOUNT, OTHER]], [], RESTRICTED, "ok", "check those yourself"),
        ("organization", [], "refused", "skipped", "billing:GetBillingPreferences"),
    ],
)
def test_doctor_compares_the_setting_with_the_billing_preferences(
    aws, organization, sharing, off, mode, status, said
):
    aws.sharing_mode = mode
    if mode == "refused":
        aws.refuse("billing:GetBillingPreferences")
    for number in off:
        aws.account(number).shares = False
    result = next(each for each in organization(sharing=sharing).check() if each.check == "aws-sharing")
    assert (result.status, said in result.detail) == (status, True)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (" Organisation", "organization"),
        (f"[[{ACCOUNT}, 2222-2222-2222], [012345670123]]", ((ACCOUNT, OTHER), ("012345670123",))),
        (f"{ACCOUNT}, {OTHER}; {THIRD}", ((ACCOUNT, OTHER), (THIRD,))),
        (f"[{ACCOUNT}, {OTHER}]", "must be organization, account, or groups"),
        ("off", "must be organization, account, or groups"),
        (json.dumps([[ACCOUNT, OTHER], [OTHER]]), f"has account {OTHER} in two groups"),
    ],
)
def test_the_setting_as_people_write_it(tmp_path, written, read):
    (path := tmp_path / "config.yaml").write_text(f"commitments:\n  sharing: {written}")
    if isinstance(read, str) and " " in read:
        with pytest.raises(InputError, match=read):
            load_config(str(path))
    else:
        assert load_config(str(path)).commitments.sharing == read
