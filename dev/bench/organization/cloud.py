"""The stand-in for AWS as a large organization, with pages of a real size and answers that take time."""

import random
import ssl
import time
import zlib
from email.message import Message
from functools import cached_property
from pathlib import Path

from botocore.httpsession import get_cert_path

from certs.folder import CERTIFICATE, KEY, write_pair
from certs.issuing import self_issued
from dev.aws import StandIn, market
from dev.aws.account import Account, node_of
from dev.bench.organization.details import details
from dev.cluster.lumina import ACCOUNT, REGION
from veneer.files.catalog import load_catalog
from veneer.karpenter.pricing import estimate

ACCOUNTS, INSTANCES, CLUSTERS = 100, 50_000, 40
_CLUSTER_REGIONS = (REGION, "us-east-1", "eu-west-1", "ap-south-1")
_OTHER_REGIONS = (
    *("us-east-2", "us-west-1", "ca-central-1", "sa-east-1"),
    *("eu-central-1", "eu-north-1", "eu-west-2", "eu-west-3"),
    *("ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-southeast-1", "ap-southeast-2"),
)
REGIONS = (*_CLUSTER_REGIONS, *_OTHER_REGIONS)
# Assumed, not measured: AWS takes this long over any answer, and longer for each instance in it.
_SECONDS_A_CALL, _SECONDS_AN_INSTANCE = 0.15, 0.003
_FULL_PAGE = 500


class _Market(market.Market):
    """Every type is on sale in every region."""

    regions = REGIONS

    @cached_property
    def _prices(self) -> dict[str, float]:
        return {each.name: estimate(each) for each in load_catalog().types}

    def names(self) -> list[str]:
        return list(self._prices)

    def list_price(self, name: str, operation: str = market.LINUX, dedicated: bool = False) -> float:
        return self._prices[name]

    def spot_history(self, name: str, zone: str) -> list[float]:
        return [0.4 * self._prices[name]]


class Cloud(StandIn):
    """Each account runs instances in three regions, and two in five have a cluster in one of them."""

    def __init__(self, folder: Path) -> None:
        authority, pair = self_issued(["127.0.0.1"])
        write_pair(folder, pair)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / CERTIFICATE, folder / KEY)
        super().__init__(tls)
        # With the public authorities too, as loading them is much of what a connection costs.
        (bundle := folder / "bundle.pem").write_bytes(
            Path(get_cert_path(verify=True)).read_bytes() + authority.certificate_pem
        )
        self.environment["AWS_CA_BUNDLE"] = str(bundle)
        self.organization = "o-a1b2c3d4e5"
        self.full_pages: set[int] = set()  # their sizes
        self._details = [details(interfaces) for interfaces in (1, 1, 2, 4)]
        self._answers: dict[tuple[str, ...], tuple[int, str]] = {}
        self._populate(random.Random(0))

    def _populate(self, rng: random.Random) -> None:
        sold = _Market()
        accounts = [self.account(n) for n in (ACCOUNT, *(f"{n:012}" for n in range(1, ACCOUNTS)))]
        places: list[tuple[Account, str, str]] = []
        for number, account in enumerate(accounts):
            account.market = sold
            home = _CLUSTER_REGIONS[number % len(_CLUSTER_REGIONS)]
            places.append((account, home, f"cluster-{number}" if number < CLUSTERS else ""))
            places += [(account, region, "") for region in rng.sample(_OTHER_REGIONS, 2)]
        weights = [rng.lognormvariate(0, 0.7) * (20 if cluster else 1) for *_, cluster in places]
        types = list(market.vcpus())
        for account, region, cluster in rng.choices(places, weights, k=INSTANCES):
            more = node_of(cluster, f"pool-{rng.randrange(20)}") if cluster else {}
            more |= {"InstanceLifecycle": "spot"} if rng.random() < 0.3 else {}
            account.run(1, rng.choice(types), rng.choice(market.ZONES), region, **more)
        for _ in range(10):
            accounts[0].plan(4000)
        for account, region, _ in rng.sample(places, 40):
            account.plan(50, rng.choice(types).partition(".")[0], region=region)
        for account, region, _ in rng.choices(places, k=450):
            account.reserve(5, rng.choice(types), region=region)

    def _respond(self, headers: Message, path: str, body: str) -> tuple[int, str]:
        """Answers are kept, so that making them takes little of the processor from the publisher."""
        started, signer = time.monotonic(), headers["Authorization"].partition(",")[0]
        if (key := (signer, path, headers.get("X-Amz-Target", ""), body)) not in self._answers:
            self._answers[key] = super()._respond(headers, path, body)
        status, text = self._answers[key]
        if instances := text.count("<instanceId>"):
            filler = self._details[zlib.crc32(signer.partition("/")[0].encode()) % len(self._details)]
            text = text.replace("<instanceId>", f"{filler}<instanceId>")
            self.full_pages |= {len(text)} if instances == _FULL_PAGE else set()
        time.sleep(max(0, started + _SECONDS_A_CALL + instances * _SECONDS_AN_INSTANCE - time.monotonic()))
        return status, text
