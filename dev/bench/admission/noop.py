"""A handler that does nothing, on the path that a review takes: plain WSGI, with no Flask context."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

from certs.reloader import Reloader
from dev.bench.admission.server import Server
from webhook import server as setup


def app(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
    start_response("200 OK", [("Content-Type", "application/json"), ("Content-Length", "2")])
    return [b"{}"]


def noop(folder: Path) -> AbstractContextManager[Server]:
    """Under the webhook's own gunicorn set-up."""
    server = Server(folder)
    return server.running(
        "noop", [sys.executable, "-m", __name__, server.port, server.certificate, server.key]
    )


def stock_noop(folder: Path) -> AbstractContextManager[Server]:
    """Under gunicorn's own threaded worker."""
    server = Server(folder)
    argv: list[object] = [sys.executable, "-m", "gunicorn", f"{__name__}:app", "--bind", server.address]
    argv += ["--certfile", server.certificate, "--keyfile", server.key, "--no-control-socket"]
    return server.running("stock", [*argv, "--threads", 64, "--keep-alive", 120, "--graceful-timeout", 1])


if __name__ == "__main__":
    port, certificate, key = sys.argv[1:]
    tls = Reloader(Path(certificate), Path(key))
    setup.Server(tls, 0, setup.listen("127.0.0.1", int(port), "the port")).serve(https=app)
