"""One context that misbehaves gets one line, and neither hides the others nor gives away its token."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import click
import pytest
import yaml
from click.testing import CliRunner

from veneer.cli.contexts import across, chosen_contexts, context_options
from veneer.clients.kubernetes import NODEPOOLS

SECRET = "k8s-aws-v1.c2VjcmV0"


class Server(BaseHTTPRequestHandler):
    """The first part of the path says how it behaves."""

    def do_GET(self):
        credentials = self.headers["Authorization"]
        status, body = {
            "good": (200, {"metadata": {}, "items": [{"metadata": {"name": "web"}}]}),
            "array": (200, []),
            "odd-items": (200, {"metadata": {}, "items": [7]}),
            "echo": (502, f"upstream failed for {credentials}"),
        }[self.path.split("/")[1]]
        self.send_response(status if credentials == f"Bearer {SECRET}" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@click.command()
@context_options
def pools(kubeconfig, contexts, all_contexts):
    def names(cluster):
        return [item["metadata"]["name"] for item in cluster.list(NODEPOOLS)]

    for outcome in across(names, kubeconfig, chosen_contexts(kubeconfig, contexts, all_contexts)):
        click.echo(f"{outcome.context}: {outcome.value or outcome.error}")


@pytest.fixture
def lines(tmp_path):
    """Asks an odd context and a good one."""

    def lines(behaviour="good", user=None, *flags):
        given = {"odd": (behaviour, user or {"token": SECRET}), "good": ("good", {"token": SECRET})}
        root = f"http://127.0.0.1:{server.server_port}"
        config = {
            "clusters": [{"name": n, "cluster": {"server": f"{root}/{b}"}} for n, (b, _) in given.items()],
            "users": [{"name": n, "user": u} for n, (_, u) in given.items()],
            "contexts": [{"name": n, "context": {"cluster": n, "user": n}} for n in given],
        }
        (path := tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
        arguments = ["--all-contexts", "--kubeconfig", str(path), *flags]
        output = CliRunner().invoke(pools, arguments, catch_exceptions=False).output
        assert "c2VjcmV0" not in output
        odd, good = output.splitlines()
        assert good == "good: ['web']"
        return odd

    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield lines
        server.shutdown()


def test_a_token_that_was_saved_with_a_newline_works(lines):
    assert lines(user={"token": f"{SECRET}\n"}) == "odd: ['web']"


@pytest.mark.parametrize("token", [f"{SECRET}\nmore", f"{SECRET}…"])
def test_a_token_that_http_cannot_carry_is_not_quoted(lines, token):
    assert "HTTP can't carry" in lines(user={"token": token})


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ("array", "did not answer as Kubernetes does: []"),
        ("odd-items", "could not be used (TypeError)"),
        ("echo", "upstream failed for Bearer [token]"),
    ],
)
def test_a_server_that_is_not_kubernetes(lines, behaviour, words):
    assert words in lines(behaviour)


def test_a_login_that_waits_is_given_up_on(lines, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    arguments = ["-c", f"open({str(gate)!r}).read()"]
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": arguments}
    try:
        assert lines("good", {"exec": plugin}, "--timeout=3s").startswith("odd: No answer within 3s.")
    finally:
        gate.write_text("")  # lets the plugin end
