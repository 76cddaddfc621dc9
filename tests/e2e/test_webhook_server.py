"""`veneer-webhook` as a process: starting, bad input, certificate reloads and draining."""

import json
import signal
import socket
import ssl
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from hypothesis import given, settings
from hypothesis import strategies as st

from certs.folder import write_pair
from certs.issuing import expiry, new_serving_pair, self_issued
from dev.bench.admission.client import message
from dev.bench.admission.pools import review
from dev.bench.admission.server import HOSTS, WEBHOOK, Server, webhook
from dev.cluster.processes import direct_session, free_port, wait_until
from tests import forking
from tests.builders import GUARDRAILS, pool

BODY = json.dumps(review(pool("sound", *GUARDRAILS))).encode()
SOUND = message("/validate", BODY)
_TRICKY = [b"\r\n", b"\n", b"http://[", b"%", b"\xb2", b"\r\nExpect: x\r\n", b"\r\nSCRIPT_NAME: /x\r\n"]


@pytest.fixture(scope="module")
def metrics_address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def server(tmp_path_factory, metrics_address):
    with webhook(tmp_path_factory.mktemp("webhook"), "--metrics-bind-address", metrics_address) as server:
        worker = server.worker_pid
        yield server
        assert server.worker_pid == worker, "the worker crashed"


def allowed(reply):
    return json.loads(reply.body)["response"]["allowed"]


def served(server):
    with server.connect() as client:
        return x509.load_der_x509_certificate(client.socket.getpeercert(binary_form=True))


def install(server, age=0):
    pair = new_serving_pair(server.authority, HOSTS, time.time() - age, 3600)
    write_pair(server.folder, pair)
    return pair


@pytest.mark.parametrize(
    ("request_bytes", "status", "reason"),
    [
        (message("/mutate", b"{"), 400, b"not JSON"),
        (b"hello\r\n\r\n", 400, b"not HTTP"),
        (message("/mutate", headers="Content-Length: -1\r\n"), 400, b"CONTENT-LENGTH"),
        (message("/mutate", b"{}", "Content-Length: 1\r\n"), 400, b"CONTENT-LENGTH"),
        (b"POST /mutate HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 411, b"Length"),
        (message("/healthz", headers=f"Padding: {'x' * 17_000}\r\n"), 431, b"16 KiB"),
    ],
    ids=range(6),
)
def test_bad_input_gets_a_reason_and_the_server_lives_on(server, request_bytes, status, reason):
    with server.connect() as client:
        reply = client.ask(request_bytes)
    assert (reply.status, reason in reply.body) == (status, True)
    assert allowed(server.ask("/validate", BODY))


def test_requests_may_arrive_in_pieces_or_together(server):
    with server.connect() as client:
        for start in range(0, len(SOUND), 7):
            client.socket.sendall(SOUND[start : start + 7])
        client.socket.sendall(SOUND + message("/healthz"))
        assert [allowed(client.receive()), allowed(client.receive())] == [True, True]
        assert client.receive().body == b"ok\n"


def test_a_client_that_expects_100_continue_gets_it(server):
    head = message("/validate", BODY, "Expect: 100-continue\r\n").removesuffix(BODY)
    with server.connect() as client:
        assert client.ask(head).status == 100
        reply = client.ask(BODY)
        assert allowed(client.receive() if reply.status == 100 else reply)


def test_only_metrics_are_served_without_tls(server, metrics_address):
    with direct_session() as session:
        assert "veneer_admission_requests_total" in session.get(f"http://{metrics_address}/metrics").text
        assert session.post(f"http://{metrics_address}/validate", data=BODY).status_code == 404
        with pytest.raises(OSError, match="Connection"):
            session.get(f"http://{server.address}/healthz")


def test_logs_are_json_lines_that_keep_a_name_as_text(server):
    server.ask("/validate", json.dumps(review(pool("two\nlines"))).encode())
    entries = [json.loads(line) for line in server.process.log.read_text().splitlines()]
    (denial,) = [entry for entry in entries if entry["message"] == "denied a NodePool"]
    assert (denial["nodepool"], denial["rules"]) == ("two\\nlines", ["min-size", "nitro"])


def test_swapped_files_are_served_and_open_connections_survive(server):
    with server.connect() as earlier:
        pair = install(server)
        assert served(server) == pair.certificate
        assert allowed(earlier.ask(SOUND))
    exported = server.ask("/metrics").body.split(b"\nveneer_certificate_expiry_timestamp_seconds ")[1]
    assert float(exported.split()[0]) == expiry(pair.certificate)


def test_the_last_good_pair_is_served_until_both_files_are_sound_again(server):
    good = install(server)
    assert served(server) == good.certificate
    new = new_serving_pair(server.authority, HOSTS, time.time(), 3600)
    for broken in (b"", new.certificate_pem[:200], new.certificate_pem):
        server.certificate.write_bytes(broken)
        assert served(server) == good.certificate
    server.key.unlink()
    assert served(server) == good.certificate
    server.key.write_bytes(new.key_pem)
    assert served(server) == new.certificate
    assert "keeping the last good certificate" in server.process.log.read_text()


def test_an_expired_certificate_fails_readiness_alone(server):
    with server.connect() as client:
        install(server, age=7200)
        reply = client.ask(message("/readyz"))
        assert (reply.status, b"expired" in reply.body) == (503, True)
        assert client.ask(message("/healthz")).status == 200
        with pytest.raises(ssl.SSLCertVerificationError):
            server.connect()
        install(server)
        assert client.ask(message("/readyz")).status == 200


def test_a_draining_server_is_unready_but_answers_and_closes(tmp_path):
    with webhook(tmp_path, "--drain", "10m") as server, server.connect() as earlier:
        assert b"Connection: keep-alive" in earlier.ask(SOUND).head
        server.process.signal(signal.SIGTERM)
        wait_until(lambda: server.ask("/readyz").status == 503, "readiness to fail")
        for reply in (earlier.ask(SOUND), server.ask("/validate", BODY)):
            assert allowed(reply)
            assert b"Connection: close" in reply.head
        assert server.ask("/healthz").status == 200
        server.process.signal(signal.SIGINT)
        assert server.process.wait() == 0


def test_a_request_begun_before_the_drain_ends_is_finished(tmp_path):
    def refuses():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    with webhook(tmp_path) as server, server.connect() as idle:
        with server.connect() as client:
            client.socket.sendall(SOUND[:-5])
            server.process.signal(signal.SIGTERM)
            wait_until(refuses, "the listener to close")
            assert idle.socket.recv(1) == b""
            assert allowed(client.ask(SOUND[-5:]))
        assert server.process.wait() == 0


def test_each_failure_to_start_is_one_line(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = Server(tmp_path)
    stranger = self_issued(HOSTS)[1]
    locked = stranger.key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"secret"),
    )
    for name, content in {"typo": b"guardrail: {}", "stranger": stranger.key_pem, "locked": locked}.items():
        (tmp_path / name).write_bytes(content)
    sound = [WEBHOOK, "--bind", files.address, "--tls-cert", files.certificate, "--tls-key", files.key]
    for flags, code, reason in [
        (["--config", "typo"], 2, 'Did you mean "guardrails"'),
        (["--tls-cert", "absent"], 2, "absent: No such file or directory. Check --tls-cert."),
        (["--tls-cert", "typo"], 2, "typo: not a PEM certificate"),
        (["--tls-key", "stranger"], 2, "stranger: not the unencrypted PEM key of"),
        (["--tls-key", "locked"], 2, "locked: not the unencrypted PEM key of"),
        (["--bind", "8443"], 2, "must be HOST:PORT"),
        (["--bind", server.address], 1, "Address already in use. Change --bind."),
        (["--metrics-bind-address", server.address], 1, "Change --metrics-bind-address."),
    ]:
        result = forking.run(*sound, *flags)
        (line,) = result.stderr.splitlines()
        assert (result.returncode, reason in line) == (code, True), line


@settings(max_examples=150)
@given(st.integers(0, 100), st.integers(0, 8), st.binary(max_size=4) | st.sampled_from(_TRICKY))
def test_no_damage_to_a_request_head_crashes_the_worker(server, start, cut, inserted):
    head = message("/validate", b"")
    with server.connect() as client:
        reply = client.ask(head[:start] + inserted + head[start + cut :] + b"\r\n\r\n" + b"x" * 20_000)
    assert reply.status < 500
