"""The reading in S3, against moto's server, under the policies that the docs give."""

import json
import re
from pathlib import Path

import pytest
from botocore.session import Session
from moto import settings as moto_settings
from moto.server import ThreadedMotoServer

from dev.cluster.lumina import ACCOUNT, REGION
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.publisher.publishing import Publisher
from veneer.savings.commitments.usage import COMPUTE
from veneer.sources.aws.accounts import Accounts
from veneer.sources.published.source import PublishedSource
from veneer.sources.published.store import store_at

URL = "s3://my-bucket/veneer"
PAGE = Path(__file__).parents[4] / "docs/organizations.md"


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3(aws, connect, endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
    client = Session().create_client("s3", "us-east-1")
    client.create_bucket(Bucket="my-bucket")
    client.delete_object(Bucket="my-bucket", Key="veneer")
    return client


def publisher(clock, url=URL):
    return Publisher(
        Config.model_validate({"commitments": {"regions": [REGION]}}), url, lambda *_: None, clock
    )


def cluster(clock, url=URL):
    """It learns its account and region from its credentials."""
    config = Config.model_validate({"commitments": {"source": "published", "url": url}})
    return PublishedSource(config, lambda *_: None, clock)


def test_a_cluster_follows_the_object_and_fetches_it_only_when_it_changes(aws, s3, clock, caplog):
    account, writer, reader = aws.account().plan(1), publisher(clock), cluster(clock)
    assert reader.read().error == f"There is no reading at {URL}. Is `veneer publish` running?"
    writer.publish()
    with caplog.at_level("INFO", "werkzeug"):
        assert [reader.read().plans for _ in range(2)] == [{COMPUTE: (1, 1)}] * 2
    assert re.findall(r"GET /my-bucket/veneer .*\" (\d+)", caplog.text)[-2:] == ["200", "304"]
    assert (reader.config.aws.account_id, reader.config.aws.region) == (ACCOUNT, REGION)
    account.run(4, "m5.large")
    clock.now += 900
    writer.publish()
    assert reader.read().plans == {COMPUTE: (1, 0.7)}
    whole = s3.get_object(Bucket="my-bucket", Key="veneer")["Body"].read()
    s3.put_object(Bucket="my-bucket", Key="veneer", Body=whole[:-20])
    assert reader.read().error == f"{URL} is cut short."


def test_a_bucket_that_does_not_exist_is_named_on_both_sides(s3, clock):
    assert re.search("s3://typo/veneer.*NoSuchBucket", cluster(clock, "s3://typo/veneer").read().error)
    with pytest.raises(UnavailableError, match=r"s3://typo/veneer.*NoSuchBucket"):
        publisher(clock, "s3://typo/veneer").publish()


def test_the_documented_policies_are_enough_and_no_more(aws, s3, endpoint, clock, monkeypatch):
    policies = [json.loads(text) for text in re.findall(r"```json\n(.*?)```", PAGE.read_text(), re.DOTALL)]
    iam = Session().create_client("iam", "us-east-1", endpoint_url=endpoint)
    keys = {}
    for name, policy in zip(("publisher", "cluster", "nobody"), [*policies[:2], None], strict=True):
        iam.create_user(UserName=name)
        keys[name] = iam.create_access_key(UserName=name)["AccessKey"]
        if policy:
            iam.put_user_policy(UserName=name, PolicyName="veneer", PolicyDocument=json.dumps(policy))

    def store_of(name):
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys[name]["AccessKeyId"])
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys[name]["SecretAccessKey"])
        return store_at(URL, lambda: Accounts(Config()).caller)

    monkeypatch.setattr(moto_settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)  # from here on, it checks each call
    store_of("publisher").put(b"a reading")
    assert store_of("publisher").get() == store_of("cluster").get() == b"a reading"
    with pytest.raises(UnavailableError, match="s3:PutObject is refused"):
        store_of("cluster").put(b"a forgery")
    with pytest.raises(UnavailableError, match="or s3:GetObject is refused"):
        store_of("nobody").get()
