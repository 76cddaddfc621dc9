"""Does the API server call the webhook, and trust it? Dry runs tell, and store nothing."""

import base64
from collections.abc import Iterator

from cryptography import x509

from veneer.clients.kubernetes import MUTATING_HOOKS, NODEPOOLS, VALIDATING_HOOKS, ApiError, Cluster
from veneer.diagnosis import Result
from veneer.karpenter.fields import Json
from veneer.karpenter.nodepool import API_VERSION, parse_nodepool
from veneer.policy.engine import Policy
from veneer.text import clip
from veneer.times import format_timestamp

_VALIDATE = "validate.veneer.io"
_HOOKS = {"mutate.veneer.io": MUTATING_HOOKS, _VALIDATE: VALIDATING_HOOKS}
_EXPIRING = 7 * 24 * 3600
_RENEWER = "Read the log of the webhook's renew-certs container, or of cert-manager."
_OTHER_SETTINGS = "If the installed settings differ from these, pass them with --config."
_CALL_FAILURES = {
    "x509": f"The API server does not trust the webhook's certificate. {_RENEWER}",
    "deadline exceeded": "The API server can't reach the webhook. Open webhook.port to it, "
    "or set webhook.hostNetwork under an overlay CNI.",
}


def check_hooks(cluster: Cluster, policy: Policy, now: float) -> Iterator[Result]:
    hooks = {
        name: hook
        for name, resource in _HOOKS.items()
        for configuration in cluster.list(resource)
        for hook in configuration.get("webhooks") or ()
        if hook["name"] == name
    }
    if missing := [name for name in _HOOKS if name not in hooks]:
        remedy = "Install the chart, or run `helm upgrade` again."
        yield Result("hooks", "failed", f"Not registered: {', '.join(missing)}. {remedy}")
        return
    yield Result("hooks", "ok", f"{' and '.join(hooks)} are registered.")
    yield _check_bundles(hooks, now)
    yield (denial := _check_denial(cluster))
    if denial.status == "ok":
        yield _check_guardrails(cluster, policy)


def _check_bundles(hooks: dict[str, Json], now: float) -> Result:
    ends = []
    for name, hook in hooks.items():
        try:
            bundle = x509.load_pem_x509_certificates(
                base64.b64decode(hook["clientConfig"].get("caBundle", ""))
            )
        except ValueError:
            return Result("certificate", "failed", f"{name} has no usable caBundle. {_RENEWER}")
        ends.append(max(authority.not_valid_after_utc.timestamp() for authority in bundle))
    end = format_timestamp(min(ends))
    if min(ends) < now:
        return Result("certificate", "failed", f"The CA expired at {end}. {_RENEWER}")
    if min(ends) < now + _EXPIRING:
        return Result("certificate", "warning", f"The CA expires at {end}. {_RENEWER}")
    return Result("certificate", "ok", f"The CA is valid until {end}.")


def _check_denial(cluster: Cluster) -> Result:
    """A bad preference is denied under any settings."""
    try:
        cluster.create(NODEPOOLS, _probe({"veneer.io/preference.1": "not a preference"}), dryRun="All")
    except ApiError as error:
        if _denied(error):
            return Result("denial", "ok", "A pool with a bad preference was denied, over trusted TLS.")
        return _unanswered("denial", error)
    remedy = "The webhook is down or untrusted, and its failurePolicy is Ignore. Check its pods."
    return Result("denial", "failed", f"A pool with a bad preference was let through. {remedy}")


def _check_guardrails(cluster: Cluster, policy: Policy) -> Result:
    probe = _probe({})
    expected = policy.admit(parse_nodepool(probe)).outcome
    try:
        stored = parse_nodepool(cluster.create(NODEPOOLS, probe, dryRun="All"))
        outcome = "fix" if stored.listed != parse_nodepool(probe).listed else "allow"
    except ApiError as error:
        if not _denied(error):
            return _unanswered("guardrails", error)
        outcome = "deny"
    words = {"allow": "allowed", "fix": "fixed", "deny": "denied"}
    seen = f"A pool that admits Xen and small types was {words[outcome]}"
    if outcome == expected:
        return Result("guardrails", "ok", f"{seen}, as the settings ask.")
    remedy = f"{_OTHER_SETTINGS} Else run `helm upgrade` to repair the hooks."
    return Result("guardrails", "failed", f"{seen}, not {words[expected]}. {remedy}")


def _probe(annotations: dict[str, str]) -> Json:
    node = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [{"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["m"]}],
    }
    return {
        "apiVersion": API_VERSION,
        "kind": "NodePool",
        "metadata": {"generateName": "veneer-doctor-", "annotations": annotations},
        "spec": {"template": {"spec": node}},
    }


def _denied(error: ApiError) -> bool:
    return f'"{_VALIDATE}" denied' in str(error)


def _unanswered(check: str, error: ApiError) -> Result:
    cause = str(error)
    if f'failed calling webhook "{_VALIDATE}"' not in cause:
        return Result(
            check, "warning", f"Not tested, as the dry run never reached Veneer: {clip(cause, 300)}"
        )
    down = "The webhook does not answer. Check that its pods are ready."
    remedy = next((text for sign, text in _CALL_FAILURES.items() if sign in cause), down)
    last_link = cause.rpartition('": ')[2]
    return Result(check, "failed", f"{remedy} ({clip(last_link, 200)})")
