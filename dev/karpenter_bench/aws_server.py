"""AWS's wire formats on loopback: forms in and XML out for EC2 and STS, JSON for Savings Plans."""

import contextlib
import json
import threading
from collections.abc import Iterator
from http.server import ThreadingHTTPServer
from xml.sax.saxutils import escape

from dev.aws.serving import NO_REAL_CREDENTIALS, handler, nested
from dev.karpenter_bench.account import Account
from dev.karpenter_bench.aws_calls import CALLS, AwsError
from dev.karpenter_bench.market import REGION


@contextlib.contextmanager
def serving(account: Account) -> Iterator[dict[str, str]]:
    """Gives the environment that leads an AWS SDK here, and to no real credentials."""
    respond = handler(lambda _, path, body: answer(account, path, body))
    with ThreadingHTTPServer(("127.0.0.1", 0), respond) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
                "AWS_REGION": REGION,
                "AWS_ACCESS_KEY_ID": "bench",
                "AWS_SECRET_ACCESS_KEY": "bench",
                **NO_REAL_CREDENTIALS,
            }
        finally:
            server.shutdown()


def answer(account: Account, path: str, body: str) -> tuple[int, str]:
    if (action := path.strip("/")) in CALLS:
        return 200, json.dumps(CALLS[action](account, json.loads(body)))
    request = nested(body)
    try:
        if request.get("DryRun") == "true":
            raise AwsError("DryRunOperation")
        if (action := request.get("Action", "")) not in CALLS:
            raise AwsError("InvalidAction")
        return 200, _xml({f"{action}Response": CALLS[action](account, request)})
    except AwsError as error:
        return 400, _xml({"Response": {"Errors": {"Error": {"Code": error, "Message": error}}}})


def _xml(value: object) -> str:
    if isinstance(value, dict):
        return "".join(f"<{name}>{_xml(child)}</{name}>" for name, child in value.items())
    if isinstance(value, list):
        return "".join(_xml({"item": child}) for child in value)
    return json.dumps(value) if isinstance(value, bool) else escape(str(value))
