"""Keeps the CAs in the Secret, and their bundle in the hook configurations."""

import logging
import time
from base64 import b64encode
from collections.abc import Sequence

from certs import secret
from certs.rotation import Authority, Lifetimes, bundle, marked_published, rotated
from veneer.clients.kubernetes import MUTATING_HOOKS, VALIDATING_HOOKS, ApiError, Cluster, Resource
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.text import quote

SECRETS = Resource("v1", "secrets")
HOOKS = (MUTATING_HOOKS, VALIDATING_HOOKS)
_ATTEMPTS = 20

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, cluster: Cluster, namespace: str, secret_name: str, hooks_name: str) -> None:
        self._cluster = cluster
        self._secrets = SECRETS.within(namespace)
        self._secret_name, self._hooks_name = secret_name, hooks_name
        self.registered: dict[str, bool] = {}  # by kind of hook configuration, as last seen

    def publish(self, lifetimes: Lifetimes) -> list[Authority]:
        """The current CAs, once the hooks trust them all."""
        for _ in range(_ATTEMPTS):
            try:
                return self._attempt(lifetimes)
            except ApiError as error:
                if error.status == 403:
                    raise UnavailableError(f"{error}. Grant it get and update on that object.") from None
                if error.status != 409:  # else another replica wrote first
                    raise
        raise UnavailableError(
            f"Secret {quote(self._secret_name)} or hooks {quote(self._hooks_name)} keep changing. "
            "Check that nothing else manages them."
        )

    def _attempt(self, lifetimes: Lifetimes) -> list[Authority]:
        # Hooks first. If a newer Secret is published after this read, our write of a stale bundle conflicts.
        hooks = self._read_hooks()
        stored = self._read_secret()
        known, damaged = secret.decode(stored.get("data") or {})
        if damaged:
            log.warning("replacing damaged CAs in the Secret", extra={"damaged": damaged})
        if damaged or not any(authority.key for authority in known):
            # Running pods may serve certificates of a CA that only the hooks remember.
            bundles = [client.get("caBundle", "") for hook in hooks.values() for client in _clients(hook)]
            have = [authority.certificate for authority in known]
            known += [Authority(lost) for lost in secret.in_bundles(bundles) if lost not in have]
        authorities = rotated(known, time.time(), lifetimes)
        stored = self._store(stored, authorities)
        for resource, hook in hooks.items():
            self._inject(resource, hook, authorities)
        if hooks:
            authorities = marked_published(authorities, time.time())
            self._store(stored, authorities)
        return authorities

    def _read_hooks(self) -> dict[Resource, Json]:
        hooks = {kind: hook for kind in HOOKS if (hook := self._cluster.find(kind, self._hooks_name))}
        # Not an error: Helm creates them last, and an operator deletes them in an emergency.
        registered = {kind.plural: kind in hooks for kind in HOOKS}
        missing = [plural for plural, found in registered.items() if not found]
        if missing and registered != self.registered:
            fields = {"hooks": self._hooks_name, "missing": missing}
            log.warning("no hook configuration to publish to yet; check --hooks", extra=fields)
        self.registered = registered
        return hooks

    def _read_secret(self) -> Json:
        if (stored := self._cluster.find(self._secrets, self._secret_name)) is None:
            namespace, name = self._secrets.namespace, self._secret_name
            raise UnavailableError(
                f"Secret {quote(name)} does not exist in namespace {quote(namespace)}. "
                "Create it empty, or run `helm upgrade` again."
            )
        return stored

    def _store(self, stored: Json, authorities: Sequence[Authority]) -> Json:
        before = stored.get("data") or {}
        data = secret.encode(authorities, before)
        return stored if data == before else self._cluster.replace(self._secrets, stored | {"data": data})

    def _inject(self, resource: Resource, hook: Json, authorities: Sequence[Authority]) -> None:
        wanted = b64encode(bundle(authorities)).decode()
        if stale := [client for client in _clients(hook) if client.get("caBundle") != wanted]:
            for client in stale:
                client["caBundle"] = wanted
            self._cluster.replace(resource, hook)
            log.info("published the CA bundle", extra={"to": resource.plural, "cas": len(authorities)})


def _clients(hook: Json) -> list[Json]:
    return [webhook["clientConfig"] for webhook in hook.get("webhooks") or ()]
