"""A cluster that reads what `veneer publish` wrote to a file."""

import gzip
import json

import pytest

from dev.aws.account import Day, node_of
from dev.cluster.lumina import ACCOUNT, REGION
from tests.reconciling import veneer
from veneer import sources
from veneer.config import Config
from veneer.errors import InputError
from veneer.publisher.publishing import Publisher
from veneer.savings.commitments.usage import COMPUTE, family_plan, reservation
from veneer.sources.published.source import PublishedSource

OTHER, EUROPE = "222222222222", "eu-west-1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "reading"


@pytest.fixture
def publisher(aws, connect, clock, path):
    def make(**commitments):
        config = Config.model_validate({"commitments": commitments})
        return Publisher(config, str(path), lambda *_: None, clock)

    return make


@pytest.fixture
def cluster(clock, path):
    def make(account=ACCOUNT, region=REGION, **commitments):
        settings = {"source": "published", "url": str(path), **commitments}
        config = Config.model_validate(
            {"commitments": settings, "aws": {"accountId": account, "region": region}}
        )
        return PublishedSource(config, lambda *_: None, clock)

    return make


def rewritten(content, change):
    first, *rest = gzip.decompress(content).splitlines()
    change(record := json.loads(first))
    return gzip.compress(b"\n".join([json.dumps(record).encode(), *rest]))


def test_each_cluster_sees_what_it_would_have_read_itself_and_asks_aws_nothing(
    aws, connect, publisher, cluster
):
    aws.organization = "o-a1b2c3d4e5"
    payer = aws.account().plan(0.5).plan(0.12, "m5").reserve(2, "c5.large", region=EUROPE).hold(1, "r5.large")
    payer.run(4, "m5.large", **node_of("prod", "web")).plan(3, state="queued")
    aws.account(OTHER).run(9, "c5.large", region=EUROPE, **node_of("prod", "web--1-compute"))
    publisher(memberRole="veneer").publish()
    for account, region in ((ACCOUNT, REGION), (OTHER, EUROPE)):
        aws.calls.clear()
        published = cluster(account, region).read()
        assert not aws.calls
        direct = connect({"accountId": account, "region": region}, memberRole="veneer").read()
        assert published._replace(source="AWS") == direct
        assert (published.plans[COMPUTE].remaining, len(published.peers)) == (0, 2)
        assert published.rates[COMPUTE]
    assert published.targets == [COMPUTE, reservation("c5.large")]


def test_a_reading_that_cant_be_used_is_doubt_in_one_line(aws, publisher, cluster, clock, path):
    def doubt(source):
        [line] = (usage := source.read()).doubts(clock.now)
        assert (usage.balances, usage.is_gone(COMPUTE, clock.now), "\n" in line) == ({}, False, False)
        assert [result.detail for result in source.check() if result.status == "failed"] == [line]
        return line

    aws.account().plan(1).run(1, "m5.large")
    source = cluster()
    assert doubt(source) == f"There is no reading at {path}. Is `veneer publish` running?"
    publisher(regions=[REGION]).publish()
    whole = path.read_bytes()
    for length in (0, 1, 9, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        assert doubt(source) == f"{path} is cut short."
    for content, said in {
        b"<html>": "is not a reading",
        gzip.compress(b"notes"): "is not a reading",
        whole[:-8] + bytes(8): "is damaged",
        rewritten(
            whole, lambda r: r.update(format=2, summary=[])
        ): "has format 2, and this Veneer reads up to 1",
        rewritten(whole, lambda r: r["summary"]["commitments"][0].update(used=-1)): "at 'commitments.0.used'",
        rewritten(whole, lambda r: r["summary"].update(time=clock.now + 3600)): "is dated 1h ahead",
    }.items():
        path.write_bytes(content)
        assert said in doubt(source)
    path.write_bytes(rewritten(whole, lambda record: record["summary"].update(added="by a later release")))
    assert source.read().plans == {COMPUTE: (1, 0.925)}
    assert f"lacks this cluster's account, {OTHER}" in doubt(cluster(OTHER))
    assert f"lacks this cluster's region, {EUROPE}" in doubt(cluster(region=EUROPE))
    clock.now += 960
    assert "is stale: 16m old" in doubt(source)


def test_an_end_is_known_after_the_publisher_has_stopped(aws, publisher, cluster, clock, path):
    aws.account().plan(1).plan(1, "m5", ends=clock.now + 100)
    publisher().publish()
    source = cluster()
    clock.now += 101
    assert source.read().targets == [COMPUTE]
    path.unlink()
    assert source.read().ended == {family_plan("m5")}


def test_an_account_that_cant_be_read_puts_only_its_own_group_in_doubt(aws, publisher, cluster, clock):
    aws.account().plan(1)
    roles = [{"roleArn": aws.account(OTHER).plan(2).role}]
    aws.refuse(account=OTHER)
    publisher(accounts=roles, sharing="account").publish()
    assert cluster().read().plans == {COMPUTE: (1, 1)}
    assert f"(account {OTHER}) is refused" in cluster(OTHER).read().error
    publisher(accounts=roles).publish()
    assert f"(account {OTHER}) is refused" in cluster().read().doubt_about(COMPUTE, clock.now)


def test_doctor_in_a_cluster_shows_the_publishers_checks(
    aws, publisher, cluster, clock, monkeypatch, tmp_path
):
    """The record of the day before yesterday outlives the pod that made it."""
    aws.organization = "o-a1b2c3d4e5"
    aws.account().plan(1).run(4, "m5.large").days = [Day(0.9, 0, 0.1)]
    aws.account(OTHER).shares = False
    today, settings = clock.now, {"memberRole": "veneer", "costExplorer": True, "regions": [REGION]}
    first = publisher(**settings, unseenDollars=0)
    for hour in range(20):
        clock.now = (today // 86400 - 2) * 86400 + hour * 3600
        first.publish()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another pod"))
    clock.now = today
    publisher(**settings).publish()
    warnings = {r.check: r.detail for r in cluster(sharing="account").check() if r.status == "warning"}
    assert "differs from the publisher's" in warnings["published"]
    assert f"switched off for {OTHER}" in warnings["aws-sharing"]
    assert "as 90.0% used, but Veneer worked out 30.0%" in warnings["aws-accuracy"]


def test_someone_elses_file_is_never_replaced_but_a_broken_reading_is(publisher, cluster, path):
    path.write_text("kind: NodePool")
    with pytest.raises(InputError, match="would be lost"):
        publisher().publish()
    assert path.read_text() == "kind: NodePool"
    path.write_bytes(gzip.compress(b'{"format": 1}')[:-4])
    publisher().publish()
    assert (cluster().read().error, [each.name for each in path.parent.glob("*reading*")]) == (
        "",
        ["reading"],
    )


def test_the_commands(aws, connect, path, monkeypatch):
    aws.account().plan(1).run(4, "m5.large", **node_of("prod", "web"))
    result = veneer("publish", path, "--once")
    assert (
        result.stdout == f"Published 1 commitment and 1 cluster, from 1 account and 3 regions, to {path}.\n"
    )
    monkeypatch.setenv("VENEER_COMMITMENTS_SOURCE", "published")
    monkeypatch.setenv("VENEER_COMMITMENTS_URL", f"file://{path}")
    assert json.loads(veneer("savings", "-o", "json").stdout)["unusedDollarsPerMonth"] == 511
    config = Config.model_validate({"commitments": {"source": "published", "url": str(path)}})
    assert {p.dollars for p in sources.prices(config) if p.instance_type == "m5.large"} == {0.1, 0.04}
    aws.refuse("ec2:DescribeInstances", region=EUROPE)
    result = veneer("publish", path, "--once")
    assert (result.returncode, result.stderr.count("\n"), EUROPE in result.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    "url", ["s3://bucket", "s3://bucket/folder/", "https://bucket.example/veneer", "/var/"]
)
def test_a_url_must_name_one_object(url):
    with pytest.raises(ValueError, match="must name one object or file"):
        Config.model_validate({"commitments": {"url": url}})
