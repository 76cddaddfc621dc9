"""Reading Lumina from Prometheus as people run it. A gateway in front of the real one plays their proxy."""

import base64
import hashlib
import hmac
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from certs.issuing import self_issued
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import direct_session, wait_until
from dev.cluster.prometheus import Prometheus
from tests.builders import catalog, config
from tests.planning import M5, Simulated
from veneer.files.scrape import read_scrape
from veneer.savings.commitments.usage import COMPUTE, Balance, Kind, family_plan
from veneer.savings.planner import Observed, plan
from veneer.savings.steering.memory import Memory
from veneer.sources.lumina.queries import LuminaClient
from veneer.sources.lumina.scrape import usage_in

PLAN = {family_plan("m5"): Balance(10, 5)}


def read(url, **prometheus):
    return LuminaClient(config(prometheusUrl=url, prometheus=prometheus)).read()


def read_when(condition, url, **prometheus):
    return wait_until(lambda: condition(usage := read(url, **prometheus)) and [usage], "Lumina's series")[0]


class Gateway(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(OSError):
            self.server.behave(self)

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def upstream(self):
        return direct_session().get(self.server.upstream + self.path).content

    def admit(self, allowed):
        self.reply(*((200, self.upstream()) if allowed else (401, b"")))

    def drip(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\n")
        for _ in range(600):
            self.wfile.write(b"X")
            time.sleep(0.1)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with Lumina() as lumina, Prometheus(tmp_path_factory.mktemp("prometheus"), [lumina.port]) as prometheus:
        lumina.show(Scrape().plan("m5", 10, 5))
        read_when(lambda usage: usage.plans, prometheus.url)
        yield prometheus.url


@pytest.fixture
def gateway(upstream):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Gateway)

    def start(behave, tls=None):
        server.behave, server.upstream = behave, upstream
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"

    yield start
    server.shutdown()
    server.server_close()


def test_a_bearer_token_is_read_anew_for_each_request(gateway, tmp_path):
    url = gateway(lambda request: request.admit(request.headers["Authorization"] == "Bearer new"))
    (token := tmp_path / "token").write_text("old\n")
    client = LuminaClient(config(prometheusUrl=url, prometheus={"bearerTokenFile": str(token)}))
    assert "HTTP 401" in client.read().error
    token.write_text("new\r\n")
    assert client.read().plans == PLAN


def test_basic_auth_and_tenant_headers(gateway):
    expected = ("Basic " + base64.b64encode("veneer:pä55".encode()).decode(), "team-a")
    url = gateway(lambda r: r.admit((r.headers["Authorization"], r.headers["X-Scope-OrgID"]) == expected))
    auth = {"username": "veneer", "password": "pä55"}
    assert read(url, basicAuth=auth, headers={"X-Scope-OrgID": "team-a"}).plans == PLAN
    assert "secret" not in read(url.replace("//", "//veneer:secret@")).error


def test_a_private_ca(gateway, tmp_path):
    authority, pair = self_issued(["127.0.0.1"])
    (tmp_path / "ca").write_bytes(authority.certificate_pem)
    (tmp_path / "pair").write_bytes(pair.certificate_pem + pair.key_pem)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pair")
    url = gateway(lambda request: request.admit(True), tls)
    assert "prometheus.caFile" in read(url).error
    assert read(url, caFile=str(tmp_path / "ca")).plans == PLAN


def is_signed(request, secret):
    """SigV4, worked out from the request as it arrived."""
    fields = dict(
        part.strip().split("=") for part in request.headers["Authorization"].split(" ", 1)[1].split(",")
    )
    scope, names, url = fields["Credential"].split("/", 1)[1], fields["SignedHeaders"], urlsplit(request.path)
    pairs = parse_qsl(url.query.replace("+", "%2B"))
    query = "&".join(f"{quote(key, safe='')}={quote(value, safe='')}" for key, value in sorted(pairs))
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join(["GET", url.path, query, headers, names, hashlib.sha256().hexdigest()])
    text = [
        "AWS4-HMAC-SHA256",
        request.headers["X-Amz-Date"],
        scope,
        hashlib.sha256(canonical.encode()).hexdigest(),
    ]
    key = f"AWS4{secret}".encode()
    for part in (*scope.split("/"), "\n".join(text)):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == fields["Signature"] and "/us-west-2/aps/" in scope


def test_sigv4(gateway, monkeypatch):
    url = gateway(lambda request: request.admit(is_signed(request, "right")))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "HTTP 401" in read(url, sigv4Region="us-west-2").error
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "right")
    assert read(url, sigv4Region="us-west-2").plans == PLAN


@pytest.mark.parametrize(
    ("behave", "cause"),
    [
        (lambda request: request.connection.close(), "can't connect"),
        (lambda request: request.reply(500, b"oops"), "HTTP 500"),
        (Gateway.drip, "no answer within 2s"),
        (lambda request: request.reply(200, b"<html>Sign in</html>"), "login page"),
        (
            lambda request: request.reply(200, b'{"warnings":["store down"],' + request.upstream()[1:]),
            "partial",
        ),
    ],
)
def test_a_bad_answer_counts_as_stale(gateway, behave, cause):
    usage = read(gateway(behave), timeout="2s")
    assert cause in usage.error
    stored = Simulated().reconcile(Scrape().plan("m5", 10, 5))
    assert list(plan(config(), catalog(), Observed(time.time(), [], stored, usage), Memory()).overlays) == [
        M5
    ]


def test_a_harmless_warning_spoils_nothing(gateway):
    warning = b'{"warnings":["PromQL info: metric might not be a counter"],'
    assert read(gateway(lambda request: request.reply(200, warning + request.upstream()[1:]))).plans == PLAN


def test_a_path_prefix_renamed_labels_and_a_selector_with_awkward_text(lumina, tmp_path):
    awkward = 'a"} or b{c="\\'
    page = Scrape().plan("m5", 10, 5, env=awkward).plan("c5", 10, 5, env="other")
    text = str(page).replace("account_id=", "aws_account=").replace("region=", "aws_region=")
    lumina.show(text.replace("data_type=", 'env="a\\"} or b{c=\\"\\\\",data_type='))
    labels = {"accountId": "aws_account", "region": "aws_region"}
    with Prometheus(tmp_path, [lumina.port], ["--web.route-prefix=/prom"]) as prometheus:
        url = f"{prometheus.url}/prom/"
        assert (
            read_when(lambda usage: usage.plans, url, labels=labels, selector={"env": awkward}).plans == PLAN
        )
        assert read(url, labels=labels, selector='env=~"a.*"').plans == PLAN
        assert "no savings_plans data" in read(url).doubt(Kind.COMPUTE, time.time())
        assert "HTTP 404" in read(prometheus.url).error


def test_two_replicas_read_the_same_as_one_saved_scrape(lumina, tmp_path):
    page = Scrape().compute(100, 40).reserved("m5.xlarge", 3).instances(2, "m5.xlarge", "reserved_instance")
    page.instances(500, "c5.large", "compute_savings_plan", 0.06).instances(1, "r5.large", "on_demand", 0.126)
    (saved := tmp_path / "scrape").write_text(str(page))
    lumina.show(page)
    sizes, asked = [], [page.series[-1][1]["instance_id"], "i-pending"]
    with Lumina() as twin, Prometheus(tmp_path, [lumina.port, twin.port]) as prometheus:
        twin.show(page)
        wait_until(lambda: len(prometheus.query("savings_plan_remaining_capacity")) == 2, "both replicas")
        live = LuminaClient(
            config(prometheusUrl=prometheus.url), lambda _, __, size: sizes.append(size)
        ).read(asked)
    # Prometheus is asked only about this cluster's recent instances, and a file lists them all.
    assert live.census.present == set(asked[:1])
    offline = usage_in(read_scrape(saved), config(), 0)
    assert live == offline._replace(refreshed=live.refreshed, census=live.census)
    assert (live.plans[COMPUTE], live.reserved["m5"]) == ((100, 40), (3, 1))
    assert max(sizes) < 10  # no instance series reached us


@pytest.mark.parametrize("ages", [{"savings_plans": 4000}, {"ec2_instances": 1000}])
def test_old_data_is_stale(lumina, prometheus, ages):
    lumina.show(Scrape().plan("m5", 10, 5).aged(**ages))
    usage = read_when(lambda usage: usage.plans, prometheus.url)
    assert f"{next(iter(ages))} data is stale" in usage.doubt(Kind.EC2_INSTANCE, time.time())


def test_a_new_samples_age_is_never_paired_with_the_old_figures(lumina, prometheus):
    lumina.show(Scrape().compute(100, 40).aged(ec2_instances=300))
    wait_until(
        lambda: prometheus.query("count_over_time(savings_plan_remaining_capacity[1m]) > 3"), "scrapes"
    )
    lumina.show_once(Scrape().compute(100, 40).aged(ec2_instances=0))
    lumina.show(Scrape().compute(100, 10).aged(ec2_instances=1))
    seen = set()
    while (10, False) not in seen:
        usage = read(prometheus.url)
        seen.add((usage.plans[COMPUTE].remaining, time.time() - usage.refreshed["ec2_instances"] > 200))
    assert (40, False) not in seen


def test_a_restarting_lumina_takes_no_plan_away(lumina, tmp_path):
    """The new process has read instances but not yet plans, and the old one is gone."""
    lumina.show(Scrape().plan("m5", 10, 5))
    with Lumina() as successor, Prometheus(tmp_path, [lumina.port, successor.port]) as prometheus:
        successor.show("")
        read_when(lambda usage: usage.plans, prometheus.url)
        lumina.show("")
        starting = Scrape()
        starting.ages = {"ec2_instances": 1}
        successor.show(starting)
        goal = successor.scrapes + 5
        wait_until(lambda: successor.scrapes >= goal, "scrapes")
        usage = read(prometheus.url)
    assert usage.plans == PLAN or usage.doubt(Kind.EC2_INSTANCE, time.time())
