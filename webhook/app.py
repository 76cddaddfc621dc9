"""The Flask apps: a thin HTTP shell around the handlers."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from veneer.policy.engine import Policy
from veneer.policy.known import NOTHING, Known
from veneer.text import clip
from webhook import handlers
from webhook.metrics import Metrics
from webhook.review import MAX_BODY_BYTES, RefusalError, decode, encode

log = logging.getLogger(__name__)

_HANDLERS: dict[str, handlers.Handler] = {"/mutate": handlers.mutate, "/validate": handlers.validate}


@dataclass(frozen=True)
class _Hooks:
    """Plain WSGI, as Flask's contexts and routing would cost as much as the review."""

    policy: Policy
    metrics: Metrics
    known: Callable[[], Known]
    others: WSGIApplication

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path not in _HANDLERS or environ["REQUEST_METHOD"] != "POST":
            return self.others(environ, start_response)
        try:
            body = self._admit(path, environ)
        except RefusalError as error:
            log.warning("refused a request", extra={"code": error.status, "reason": str(error)})
            return self._refusal(error.status, str(error))(environ, start_response)
        except Exception as error:
            # Not a denial, which would override the operator's failurePolicy.
            log.exception("failed to answer a request")
            reason = f"Veneer has a bug ({type(error).__name__}). The webhook's log has the details."
            return self._refusal(500, reason)(environ, start_response)
        start_response("200 OK", [("Content-Type", "application/json"), ("Content-Length", str(len(body)))])
        return [body]

    def _admit(self, path: str, environ: WSGIEnvironment) -> bytes:
        started = time.perf_counter()
        review = decode(_body(environ))
        response, name, verdict = _HANDLERS[path](self.policy, review, self.known())
        body = encode(review.uid, response)
        if verdict.fixes or not response["allowed"]:
            rules = sorted({finding.rule for finding in verdict.findings if finding.severity != "warning"})
            kind = review.other["kind"] if review.other else "NodePool"
            fields = {kind.lower(): clip(name, 253), "rules": rules, "uid": review.uid}
            log.info("%s a %s", "fixed" if verdict.fixes else "denied", kind, extra=fields)
        self.metrics.answered(path.removeprefix("/"), verdict, time.perf_counter() - started)
        return body

    def _refusal(self, status: int, reason: str) -> Response:
        self.metrics.refused(status)
        return _text(status, reason)


def create_app(
    policy: Policy,
    metrics: Metrics,
    why_unready: Callable[[], str | None],
    known: Callable[[], Known] = lambda: NOTHING,
) -> Flask:
    app = create_metrics_app(metrics)

    app.wsgi_app = _Hooks(policy, metrics, known, others=app.wsgi_app)  # type: ignore[method-assign]
    for path in _HANDLERS:
        app.add_url_rule(path, path, methods=["POST"])  # so that another method gets a 405

    @app.get("/healthz")
    def healthz() -> Response:
        return _text(200, "ok")

    @app.get("/readyz")
    def readyz() -> Response:
        reason = why_unready()
        return _text(503, reason) if reason else _text(200, "ok")

    return app


def create_metrics_app(metrics: Metrics) -> Flask:
    """All that is served without TLS."""
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # nothing is redirected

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
