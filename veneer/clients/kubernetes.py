"""The Kubernetes API as plain JSON. The official client supplies credentials and connections."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import orjson
import urllib3
from kubernetes import client, config

from veneer import __version__
from veneer.errors import InputError, UnavailableError
from veneer.karpenter.fields import Json
from veneer.text import clip

TIMEOUT = 10.0
_PAGE = 500
_SHORTEST_TOKEN = 8  # a shorter one may be an ordinary word of a message
_USUAL_KUBECONFIG = "~/.kube/config"
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Resource(NamedTuple):
    api_version: str
    plural: str
    namespace: str = ""

    def within(self, namespace: str) -> "Resource":
        return self._replace(namespace=namespace)

    def path(self, name: str = "") -> str:
        root = f"/apis/{self.api_version}" if "/" in self.api_version else f"/api/{self.api_version}"
        scope = f"/namespaces/{quote(self.namespace, safe='')}" if self.namespace else ""
        return f"{root}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


NODEPOOLS = Resource("karpenter.sh/v1", "nodepools")
NODECLAIMS = Resource("karpenter.sh/v1", "nodeclaims")
NODEOVERLAYS = Resource("karpenter.sh/v1alpha1", "nodeoverlays")
EC2NODECLASSES = Resource("karpenter.k8s.aws/v1", "ec2nodeclasses")
LEASES = Resource("coordination.k8s.io/v1", "leases")
EVENTS = Resource("v1", "events")
PODS = Resource("v1", "pods")
NODES = Resource("v1", "nodes")
PDBS = Resource("policy/v1", "poddisruptionbudgets")
CONFIGMAPS = Resource("v1", "configmaps")
NAMESPACES = Resource("v1", "namespaces")
VOLUME_CLAIMS = Resource("v1", "persistentvolumeclaims")
VOLUMES = Resource("v1", "persistentvolumes")
STORAGE_CLASSES = Resource("storage.k8s.io/v1", "storageclasses")
DAEMONSETS = Resource("apps/v1", "daemonsets")
DEPLOYMENTS = Resource("apps/v1", "deployments")
MUTATING_HOOKS = Resource("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations")
VALIDATING_HOOKS = Resource("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations")

_MISSING_CRD = {
    NODEOVERLAYS: "The NodeOverlay CRD is not installed. "
    "Install Karpenter 1.9 or newer, and turn on its NodeOverlay feature gate.",
    NODEPOOLS: "The NodePool CRD (karpenter.sh/v1) is not installed. Install Karpenter 1.0 or newer.",
    NODECLAIMS: "The NodeClaim CRD (karpenter.sh/v1) is not installed. Install Karpenter 1.0 or newer.",
    EC2NODECLASSES: "The EC2NodeClass CRD (karpenter.k8s.aws/v1) is not installed. Check the context.",
}


class ApiError(UnavailableError):
    """The API server answered, and refused."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Answer(NamedTuple):
    body: Json
    warnings: list[str]


class Cluster:
    """Methods raise ApiError for a refusal, and UnavailableError for no answer. `query` is URL parameters."""

    def __init__(self, kubeconfig: str | Path | None = None, context: str | None = None) -> None:
        settings = client.Configuration()
        self.namespace = _load(settings, str(kubeconfig) if kubeconfig else None, context)
        self.host: str = re.sub(r"//[^/]*@", "//", settings.host)  # for messages, so without a password
        settings.retries = False  # callers have deadlines of their own
        settings.connection_pool_maxsize = 16
        self._client = client.ApiClient(settings)
        self._client.user_agent = f"veneer/{__version__}"  # also names our field manager

    def get(self, resource: Resource, name: str) -> Json:
        return self.call("GET", resource.path(name)).body

    def find(self, resource: Resource, name: str) -> Json | None:
        try:
            return self.get(resource, name)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def pages(self, resource: Resource, **query: str) -> Iterator[Json]:
        """A list in pieces, so that a big one is never in memory whole."""
        query["limit"] = str(_PAGE)
        while True:
            try:
                page = self.call("GET", resource.path(), timeout=3 * TIMEOUT, query=query).body
            except ApiError as error:
                if error.status == 404 and resource in _MISSING_CRD:
                    raise ApiError(404, _MISSING_CRD[resource]) from None
                raise
            if not (isinstance(page.get("metadata"), dict) and isinstance(page.get("items") or [], list)):
                raise self._not_kubernetes(page)
            yield page
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    def list(self, resource: Resource, **query: str) -> Iterator[Json]:
        return (item for page in self.pages(resource, **query) for item in page.get("items") or ())

    def create(self, resource: Resource, body: Json, **query: str) -> Json:
        return self.call("POST", resource.path(), body, query=query).body

    def replace(self, resource: Resource, body: Json) -> Json:
        """Fails with 409 if the body's resourceVersion is no longer current."""
        return self.call("PUT", resource.path(body["metadata"]["name"]), body).body

    def patch(self, resource: Resource, name: str, merge_patch: Json) -> Json:
        return self.call("PATCH", resource.path(name), merge_patch).body

    def delete(self, resource: Resource, name: str, **preconditions: str) -> None:
        self.call("DELETE", resource.path(name), {"preconditions": preconditions})

    def watch(self, resource: Resource, version: str, seconds: int) -> Iterator[Json]:
        """Events until the server ends the watch. One that stays silent past its time raises."""
        query = {
            "watch": "true",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
        }
        with self._exchange("GET", resource.path(), None, query, seconds + 5) as response:
            for line in response:
                event = orjson.loads(line)
                if not (
                    isinstance(event, dict) and "type" in event and isinstance(event.get("object"), dict)
                ):
                    raise self._not_kubernetes(event)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                yield event

    def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: dict[str, str] | None = None,
        timeout: float = TIMEOUT,
    ) -> Answer:
        # The server gets the deadline too, so that a write we gave up on doesn't land later.
        query = {"timeout": f"{timeout:g}s", **(query or {})}
        with self._exchange(method, path, body, query, timeout) as response:
            warnings = [re.sub(r'^299 \S+ "|"$', "", line) for line in response.headers.getlist("Warning")]
            if not isinstance(answer := orjson.loads(response.data), dict):
                raise self._not_kubernetes(answer)
            return Answer(answer, warnings)

    def _not_kubernetes(self, answer: object) -> UnavailableError:
        """A proxy in front of the API server may report its own failure with status 200."""
        said = clip(self._without_token(str(answer)), 160)
        return UnavailableError(f"{self.host} did not answer as Kubernetes does: {said}")

    def _without_token(self, text: str) -> str:
        """A proxy's error page may repeat the request's headers."""
        words = self._client.configuration.api_key.get("BearerToken", "").split()
        return text.replace(words[-1], "[token]") if words and len(words[-1]) >= _SHORTEST_TOKEN else text

    @contextmanager
    def _exchange(
        self, method: str, path: str, body: Json | None, query: dict[str, str], timeout: float
    ) -> Iterator[Any]:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = None
        try:
            _, url, headers, *_ = self._client.param_serialize(
                method,
                path,
                query_params=list(query.items()),
                header_params={"Accept": "application/json", "Content-Type": content_type},
                auth_settings=["BearerToken"],
            )
            response = self._client.call_api(
                method, url, _sendable(headers), body=body, _request_timeout=timeout
            ).response
            if response.status >= 300:
                raise _refusal(response.status, self._without_token(response.data.decode(errors="replace")))
            yield response
        except (urllib3.exceptions.HTTPError, client.ApiException, OSError, orjson.JSONDecodeError) as error:
            cause = clip(re.sub(r"^.*(Errno -?\d+\]|\): )", "", str(error)).strip(), 160)
            raise UnavailableError(
                f"Can't reach the Kubernetes API server at {self.host}: {cause}. "
                "Check the kubeconfig, its context and the network."
            ) from None
        finally:
            if response is not None and not response.closed:
                response.close()


def _sendable(headers: dict[str, str]) -> dict[str, str]:
    """A saved token often ends in a newline. The HTTP library's own error for one would quote the token."""
    trimmed = {name: value.strip() for name, value in headers.items()}
    if not all(value.isascii() and value.isprintable() for value in trimmed.values()):
        raise InputError(
            "The token has a line break or another character that HTTP can't carry. Log in again."
        )
    return trimmed


def _refusal(status: int, data: str) -> ApiError:
    try:
        message = str(orjson.loads(data)["message"])
    except (orjson.JSONDecodeError, LookupError, TypeError):
        message = f"HTTP {status}: {clip(data.strip(), 160)}"
    if status == 401:
        message = f"The Kubernetes API server refused our credentials ({message}). Log in again."
    return ApiError(status, message)


def context_names(kubeconfig: str | None) -> list[str]:
    path = kubeconfig or os.environ.get("KUBECONFIG") or _USUAL_KUBECONFIG
    with _using(f"kubeconfig {path}"):
        if not (names := [str(context["name"]) for context in _merged(path)["contexts"]]):
            raise ValueError("it has no context")
        return names


def _load(settings: Any, kubeconfig: str | None, context: str | None) -> str:
    """Fill in the credentials, and return their namespace."""
    path = kubeconfig or os.environ.get("KUBECONFIG")
    if not path and not context and "KUBERNETES_SERVICE_HOST" in os.environ:
        with _using("the service account"):
            config.load_incluster_config(settings)
            return _POD_NAMESPACE.read_text().strip()
    path = path or _USUAL_KUBECONFIG
    with _using(f"kubeconfig {path}"):
        loader = config.kube_config.KubeConfigLoader(_merged(path), context, config_base_path=None)
        loader.load_and_set(settings)
        return str(loader.current_context["context"].get("namespace") or "default")


def _merged(path: str) -> Any:
    if (merged := config.kube_config.KubeConfigMerger(path).config) is None:
        raise FileNotFoundError("no such file, or it is empty")
    return merged


@contextmanager
def _using(credentials: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the loader lets YAML, type and file errors through
        cause = clip(str(error).splitlines()[0] if str(error) else type(error).__name__, 160).rstrip(".")
        raise InputError(
            f"Can't use {credentials}: {cause}. Pass a working one with --kubeconfig, and --context."
        ) from None
