"""What every stand-in for AWS does alike."""

import os
from collections.abc import Callable
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from veneer.karpenter.fields import Json

NO_REAL_CREDENTIALS = {
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


def handler(answer: Callable[[Message, str, str], tuple[int, str]]) -> type[BaseHTTPRequestHandler]:
    """`answer` takes the headers, the path and the body, and gives the status and the text."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"])).decode()
            status, text = answer(self.headers, self.path, request)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body := text.encode())))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    return Handler


def nested(form: str) -> Json:
    """`Tag.1.Key=a` becomes {"Tag": {"1": {"Key": "a"}}}."""
    root: Json = {}
    for name, value in parse_qsl(form, keep_blank_values=True):
        *parents, leaf = name.split(".")
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
        node[leaf] = value
    return root
