"""The Flask apps: a thin HTTP shell around the handlers."""

import logging
import time
from collections.abc import Callable
from functools import lru_cache, partial
from wsgiref.types import WSGIEnvironment

from flask import Flask, Request, Response, request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, MapAdapter

from veneer.policy.engine import Policy
from veneer.policy.known import NOTHING, Known
from veneer.text import clip
from webhook import handlers
from webhook.metrics import Metrics
from webhook.review import MAX_BODY_BYTES, RefusalError, decode, encode

log = logging.getLogger(__name__)


class _App(Flask):
    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """No route depends on the host, and parsing it anew is a tenth of a review's time."""
        return _adapter(self.url_map, request.method, request.path) if request else None


@lru_cache(maxsize=16)
def _adapter(routes: Map, method: str, path: str) -> MapAdapter:
    return routes.bind("", path_info=path, default_method=method)


def create_app(
    policy: Policy,
    metrics: Metrics,
    why_unready: Callable[[], str | None],
    known: Callable[[], Known] = lambda: NOTHING,
) -> Flask:
    app = create_metrics_app(metrics)

    def admit(hook: str, handler: handlers.Handler) -> Response:
        started = time.perf_counter()
        review = decode(_body(request.environ))
        response, name, verdict = handler(policy, review, known())
        body = encode(review.uid, response)
        if verdict.fixes or not response["allowed"]:
            rules = sorted({finding.rule for finding in verdict.findings if finding.severity != "warning"})
            kind = review.other["kind"] if review.other else "NodePool"
            fields = {kind.lower(): clip(name, 253), "rules": rules, "uid": review.uid}
            log.info("%s a %s", "fixed" if verdict.fixes else "denied", kind, extra=fields)
        metrics.answered(hook, verdict, time.perf_counter() - started)
        return Response(body, content_type="application/json")

    for hook, handler in (("mutate", handlers.mutate), ("validate", handlers.validate)):
        app.add_url_rule(f"/{hook}", hook, partial(admit, hook, handler), methods=["POST"])

    @app.get("/healthz")
    def healthz() -> Response:
        return _text(200, "ok")

    @app.get("/readyz")
    def readyz() -> Response:
        reason = why_unready()
        return _text(503, reason) if reason else _text(200, "ok")

    @app.errorhandler(RefusalError)
    def refuse(error: RefusalError) -> Response:
        log.warning("refused a request", extra={"code": error.status, "reason": str(error)})
        metrics.refused(error.status)
        return _text(error.status, str(error))

    @app.errorhandler(Exception)
    def fail(error: Exception) -> Response:
        # Not a denial, which would override the operator's failurePolicy.
        log.error("failed to answer a request", exc_info=error)
        metrics.refused(500)
        return _text(500, f"Veneer has a bug ({type(error).__name__}). The webhook's log has the details.")

    return app


def create_metrics_app(metrics: Metrics) -> Flask:
    """All that is served without TLS."""
    app = _App(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # a redirect would need the host

    @app.get("/metrics")
    def exposition() -> Response:
        return Response(metrics.exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")

    @app.errorhandler(HTTPException)
    def misdirected(error: HTTPException) -> Response:
        response = _text(error.code or 500, f"{error.name}: {clip(request.method)} {clip(request.path)}")
        response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
        return response

    return app


def _body(environ: WSGIEnvironment) -> bytes:
    if "HTTP_TRANSFER_ENCODING" in environ:
        raise RefusalError(411, "A chunked body is not accepted. Send a Content-Length.")
    length = int(environ.get("CONTENT_LENGTH") or 0)
    if length > MAX_BODY_BYTES:
        raise RefusalError(413, f"The body is over {MAX_BODY_BYTES >> 20} MiB. Make the pool smaller.")
    body: bytes = environ["wsgi.input"].read(length)
    return body


def _text(status: int, line: str) -> Response:
    return Response(line + "\n", status, mimetype="text/plain")
