"""When AWS, or the way to it, misbehaves."""

import json
import shlex
import sys

import pytest
from botocore.parsers import EC2QueryParser

from dev.aws import market, wire
from dev.aws.account import Account, node_of
from dev.cluster.lumina import ACCOUNT, REGION
from veneer.savings.accounting.idle import statement
from veneer.savings.commitments.usage import COMPUTE, Kind, Scope, reservation
from veneer.sources.aws import instance_pages

OTHER, EUROPE = "222222222222", "eu-west-1"
EXPIRED = {
    "Version": 1,
    "AccessKeyId": "a",
    "SecretAccessKey": "s3cret",
    "Expiration": "2020-01-01T00:00:00Z",
}


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


@pytest.mark.parametrize(
    ("profile", "said"),
    [
        (f"credential_process = {python(f'print({json.dumps(EXPIRED)!r})')}", "still expired"),
        (f"credential_process = {python('exit(chr(10).join([ascii(1), ascii(2)]))')}", "custom-process"),
        (f"credential_process = {python('print()')}", "Expecting value"),
        ("credential_process = /nowhere/login", "/nowhere/login"),
        (
            f"role_arn = arn:aws:iam::{ACCOUNT}:role/a\nweb_identity_token_file = /nowhere/token",
            "/nowhere/token",
        ),
    ],
    ids=["expired", "failing", "silent", "missing", "no token"],
)
def test_credentials_that_fail_are_doubt_in_one_line(
    aws, connect, monkeypatch, tmp_path, caplog, profile, said
):
    (path := tmp_path / "config").write_text(f"[default]\n{profile}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(path))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    error = connect().read().error
    assert error.startswith("AWS's credentials can't be used: ")
    assert (said in error, "\n" in error, "s3cret" in error, caplog.text) == (True, False, False, "")


def test_pod_identity_needs_the_right_to_tag_a_session(aws, connect):
    aws.pod_identity = True
    aws.refuse("sts:TagSession")
    error = connect(accounts=[{"roleArn": aws.account(OTHER).role}]).read().error
    assert "sts:TagSession, both in the IAM policy and in the role's trust policy" in error


def test_ris_are_read_where_savings_plans_are_not_served(aws, connect, clock, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_SAVINGSPLANS", "http://127.0.0.1:1")
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    aws.account().reserve(3, "m5.large").run(1, "m5.large")
    usage = connect().read()
    assert (usage.balances, usage.doubt(Kind.RESERVED, clock.now)) == (
        {Scope(reservation("m5.large")): (3, 2)},
        "",
    )
    assert "DescribeSavingsPlans" in usage.doubt(Kind.COMPUTE, clock.now)
    assert not usage.is_gone(COMPUTE, clock.now)


def test_a_page_token_that_repeats_is_an_error(aws, connect):
    aws.actions["ec2:DescribeInstances"] = lambda asked: {
        "Reservations": [],
        "NextToken": "b" if asked.request.get("NextToken") == "a" else "a",
    }
    assert "a page token came twice" in connect().read().error


def test_ris_in_a_region_that_cant_be_read_leave_the_totals_unknown(aws, connect, clock):
    aws.account().reserve(4, "m5.large").reserve(100, "m5.large", region=EUROPE)
    aws.refuse(region=EUROPE)
    usage = connect().read()
    money = statement(usage, clock.now)
    assert (money.idle, [(row.committed, row.idle) for row in money.rows]) == (None, [(None, None)])
    assert EUROPE in usage.doubts(clock.now)[0]
    assert not usage.doubt_about(reservation("m5.large"), clock.now)  # those here can still be steered to


def test_a_region_that_stays_closed_is_asked_less_and_less(aws, connect, clock):
    aws.refuse(region=EUROPE)
    source = connect()
    for _ in range(40):
        source.read()
        clock.now += 30
    assert sum(call == ("ec2:DescribeInstances", ACCOUNT, EUROPE) for call in aws.calls) < 12


def test_the_quick_parser_reads_what_botocore_does():
    account = Account(ACCOUNT).run(2, "m5.large", **node_of("a&b", "web"))
    account.run(1, "c5.large", tenancy="host", InstanceLifecycle="spot", OutpostArn="arn:outpost")
    account.run(1, "c5.large", UsageOperation=market.WINDOWS, Tags=[{"Key": "instanceType", "Value": ""}])
    addresses = [{"PrivateIpAddresses": [{"PrivateIpAddress": "10.0.0.1"}]}]
    account.run(2, "r5.large", NetworkInterfaces=addresses, **node_of("<networkInterfaceSet>", "web"))
    first, *others = account.instances[REGION]
    answer = {"Reservations": [{"Instances": [first]}, {"Instances": others}], "NextToken": "more"}
    body = wire.write("ec2", "DescribeInstances", answer).replace(">", ' xmlns="http://ec2.example/doc/">', 1)
    shape = wire.model("ec2").operation_model("DescribeInstances").output_shape
    response, ours = {"status_code": 200, "headers": {}, "body": body.encode()}, {}
    theirs = EC2QueryParser().parse(dict(response), shape)
    for launch in theirs["Reservations"]:
        for instance in launch["Instances"]:
            del instance["State"]
            instance.pop("NetworkInterfaces", None)
    instance_pages.parse(response, ours)
    assert EC2QueryParser().parse(response, shape) | ours == theirs
    assert b"instanceId" not in response["body"]
