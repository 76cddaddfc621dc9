"""Prometheus queries that end on time, and that either return the whole answer or raise."""

import json
import queue
import re
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from prometheus_api_client import PrometheusConnect
from urllib3 import Retry

from veneer.config import Config
from veneer.config.sources import Prometheus
from veneer.errors import InputError, UnavailableError
from veneer.text import clip

_Signer = Callable[[requests.PreparedRequest], requests.PreparedRequest]
_HARMLESS = re.compile(r"PromQL (info|warning)|deprecat|might not be a counter", re.IGNORECASE)
_REMEDIES = {
    401: " Check the credentials under `prometheus`.",
    403: " Check the credentials under `prometheus`.",
    404: " Check the path in prometheusUrl.",
}


class Series(NamedTuple):
    labels: Mapping[str, str]
    samples: list[tuple[float, float]]  # time and value, oldest first

    @property
    def value(self) -> float:
        return self.samples[-1][1]


class PrometheusClient:
    def __init__(self, config: Config) -> None:
        settings, url = config.prometheus, urlsplit(config.prometheus_url)
        self.url = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()  # without credentials
        self._settings = settings
        session = requests.Session()
        session.verify = settings.ca_file or True
        session.hooks["response"].append(_require_whole_answer)
        for path in (settings.ca_file, settings.bearer_token_file):
            if path:
                _read_secret(path)
        self._connect = PrometheusConnect(
            config.prometheus_url,
            headers=dict(settings.headers),
            retry=Retry(0, read=False),
            auth=_signer(settings),
            session=session,
            timeout=settings.timeout,
        )

    def selector(self, labels: Mapping[str, str] | None = None, matcher: str = "") -> str:
        """Braces that hold these labels, a matcher, and the configured selector."""
        extra = self._settings.selector
        pairs = [*(labels or {}).items(), *(extra.items() if isinstance(extra, dict) else ())]
        # A JSON string is a PromQL string.
        matchers = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in pairs]
        return (
            "{" + ",".join(filter(None, [*matchers, matcher, extra if isinstance(extra, str) else ""])) + "}"
        )

    def query(self, promql: str, at: float | None = None) -> list[Series]:
        # A socket timeout restarts with every byte, so the deadline needs a thread to walk away from.
        outcome: queue.SimpleQueue[list[Series] | Exception] = queue.SimpleQueue()
        threading.Thread(target=self._ask, args=(promql, at, outcome.put), daemon=True).start()
        try:
            answer = outcome.get(timeout=self._settings.timeout)
        except queue.Empty:
            answer = requests.Timeout()
        if isinstance(answer, Exception):
            raise UnavailableError(f"Prometheus at {self.url}: {self._explain(answer)}") from None
        return answer

    def _ask(
        self, promql: str, at: float | None, deliver: Callable[[list[Series] | Exception], None]
    ) -> None:
        try:
            result = self._connect.custom_query(promql, {} if at is None else {"time": f"{at:.3f}"})
            deliver([_series(item) for item in result])
        except Exception as error:  # noqa: BLE001 - the caller's thread reports it
            deliver(error)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, UnavailableError | InputError):
            return str(error)
        if isinstance(error, requests.Timeout):
            return f"no answer within {self._settings.timeout:g}s. Check it, or raise prometheus.timeout."
        if isinstance(error, requests.exceptions.SSLError):
            return "TLS failed. If its certificate comes from a private CA, set prometheus.caFile."
        if isinstance(error, requests.ConnectionError):
            cause = re.search(r"Errno -?\d+\] ([\w ]+)", str(error))
            return f"can't connect{f' ({cause[1]})' if cause else ''}. Check prometheusUrl."
        if isinstance(error, ValueError) and "header" in str(error).lower():  # its text would show the value
            return "a header or token holds characters that HTTP forbids. Check prometheus.headers."
        return f"{type(error).__name__}: {clip(str(error), 160)}"


def _series(item: dict[str, Any]) -> Series:
    samples = item.get("values") or [item["value"]]
    return Series(item["metric"], [(float(time), float(value)) for time, value in samples])


def _require_whole_answer(response: requests.Response, **_: object) -> None:
    """The library passes a login page as healthy, and drops the marks of a partial answer."""
    if response.is_redirect:
        return
    try:
        body = dict(response.json())
    except (ValueError, TypeError):
        body = {}
    if response.status_code != 200:
        detail = clip(str(body.get("error") or response.reason), 160)
        raise UnavailableError(
            f"HTTP {response.status_code}: {detail}.{_REMEDIES.get(response.status_code, '')}"
        )
    if body.get("status") != "success":
        raise UnavailableError(
            "the answer is not Prometheus's; a login page? Check prometheusUrl and credentials."
        )
    # Thanos, Mimir and remote read report a store that failed as a warning, each in words of its own.
    lost = [text for text in map(str, body.get("warnings") or ()) if not _HARMLESS.search(text)]
    if lost or body.get("isPartial"):
        raise UnavailableError(f"the answer is partial: {clip('; '.join(lost) or 'isPartial', 160)}")


def _read_secret(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not text"
        raise InputError(f"{path}: can't read it: {cause}. Check the files under `prometheus`.") from None


def _signer(settings: Prometheus) -> _Signer | None:
    """Files are read for each request, because Kubernetes rotates them."""

    def bearer(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {_read_secret(settings.bearer_token_file)}"
        return request

    def basic(request: requests.PreparedRequest) -> requests.PreparedRequest:
        assert settings.basic_auth
        user, file = settings.basic_auth.username, settings.basic_auth.password_file
        password = _read_secret(file) if file else settings.basic_auth.password
        signed: requests.PreparedRequest = requests.auth.HTTPBasicAuth(user.encode(), password.encode())(
            request
        )
        return signed

    if settings.sigv4_region:
        return _sigv4(settings.sigv4_region)
    return bearer if settings.bearer_token_file else basic if settings.basic_auth else None


def _sigv4(region: str) -> _Signer:
    try:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.session import Session
    except ImportError:
        raise InputError(
            "prometheus.sigv4Region needs botocore. Install Veneer with its `aws` extra."
        ) from None
    session = Session()

    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        if (credentials := session.get_credentials()) is None:
            raise UnavailableError("no AWS credentials for SigV4. Give the service account an IAM role.")
        # requests writes a space as "+", and SigV4 signs it as "%20".
        request.url = str(request.url).replace("+", "%20")
        signed = AWSRequest(request.method, request.url)
        SigV4Auth(credentials.get_frozen_credentials(), "aps", region).add_auth(signed)
        request.headers.update(signed.headers.items())
        return request

    return sign
