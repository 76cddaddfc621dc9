"""AWS's wire formats on loopback: forms in and XML out for EC2 and STS, JSON for Savings Plans."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from dev.karpenter_bench.account import Account
from dev.karpenter_bench.aws_calls import CALLS, AwsError
from dev.karpenter_bench.market import REGION
from veneer.karpenter.fields import Json


@contextlib.contextmanager
def serving(account: Account) -> Iterator[dict[str, str]]:
    """Gives the environment that leads an AWS SDK here, and to no real credentials."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"])).decode()
            status, text = answer(account, self.path, request)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body := text.encode())))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
                "AWS_REGION": REGION,
                "AWS_ACCESS_KEY_ID": "bench",
                "AWS_SECRET_ACCESS_KEY": "bench",
                "AWS_CONFIG_FILE": os.devnull,
                "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            }
        finally:
            server.shutdown()


def answer(account: Account, path: str, body: str) -> tuple[int, str]:
    if (action := path.strip("/")) in CALLS:
        return 200, json.dumps(CALLS[action](account, json.loads(body)))
    request = _nested(body)
    try:
        if request.get("DryRun") == "true":
            raise AwsError("DryRunOperation")
        if (action := request.get("Action", "")) not in CALLS:
            raise AwsError("InvalidAction")
        return 200, _xml({f"{action}Response": CALLS[action](account, request)})
    except AwsError as error:
        return 400, _xml({"Response": {"Errors": {"Error": {"Code": error, "Message": error}}}})


def _nested(form: str) -> Json:
    """`Tag.1.Key=a` becomes {"Tag": {"1": {"Key": "a"}}}."""
    root: Json = {}
    for name, value in parse_qsl(form, keep_blank_values=True):
        *parents, leaf = name.split(".")
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
        node[leaf] = value
    return root


def _xml(value: object) -> str:
    if isinstance(value, dict):
        return "".join(f"<{name}>{_xml(child)}</{name}>" for name, child in value.items())
    if isinstance(value, list):
        return "".join(_xml({"item": child}) for child in value)
    return json.dumps(value) if isinstance(value, bool) else escape(str(value))
