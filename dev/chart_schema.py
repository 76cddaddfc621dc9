"""Print the chart's values.schema.json. Defaults are not here: values.yaml and veneer.config hold them."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from veneer.config import Config
from veneer.config.section import Section, defaults
from veneer.times import DURATION_PATTERN

_Object = dict[str, Any]  # a piece of the Kubernetes API, which the API server checks
_Strings = dict[str, str]
_Port = Annotated[int, Field(ge=1, le=65535)]
_OwnPort = Annotated[int, Field(ge=1024, le=65535)]  # the containers are not root
_Duration = Annotated[str, Field(pattern=DURATION_PATTERN)]
_Account = Annotated[str, Field(pattern="^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$")]
_Role = Annotated[str, Field(pattern="^(arn:aws[-a-z]*:iam::[0-9]{12}:role/.+)?$")]
_LABEL = "^[a-zA-Z_][a-zA-Z0-9_]*$"
_GROUPS = yaml.safe_load((Path(__file__).parents[1] / "chart/files/alerts.yaml").read_text())
_ALERTS = [rule["alert"] for rules in _GROUPS.values() for rule in rules]


class Image(Section):
    repository: str = Field(min_length=1)
    tag: str | int
    digest: str = Field(pattern="^(sha256:[0-9a-f]{64})?$")
    pull_policy: Literal["Always", "IfNotPresent", "Never"]


class ServiceAccount(Section):
    create: bool
    name: _Account
    webhook_name: _Account
    role_arn: _Role


class Rbac(Section):
    create: bool


class PrometheusSecret(Section):
    name: str
    bearer_token_key: str
    password_key: str
    ca_key: str


class Component(Section):
    enabled: bool
    resources: _Object
    priority_class_name: str
    node_selector: _Strings
    tolerations: list[_Object]
    affinity: _Object
    topology_spread_constraints: list[_Object]
    pod_annotations: _Strings
    pod_labels: _Strings
    service_account_annotations: _Strings
    env: list[_Object]
    volumes: list[_Object]
    volume_mounts: list[_Object]


class Half(Component):
    replicas: int = Field(ge=0)
    pod_disruption_budget: bool


class Publisher(Component):
    role_arn: _Role


class Hooks(Section):
    ec2_node_classes: bool = Field(alias="ec2NodeClasses")
    pod_disruption_budgets: bool


class Webhook(Half):
    watch: bool
    hooks: Hooks = defaults()
    port: _OwnPort
    metrics_port: _OwnPort
    service_port: _Port
    host_network: bool
    failure_policy: Literal["Fail", "Ignore"]
    timeout_seconds: int = Field(ge=1, le=30)


class Reconciler(Half):
    cleanup_on_uninstall: bool


class SelfIssued(Section):
    interval: _Duration
    metrics_port: _OwnPort
    resources: _Object


class CertManager(Section):
    issuer_ref: dict[Literal["name", "kind", "group"], str]


class TlsSecret(Section):
    name: str
    ca_bundle: str


class Tls(Section):
    mode: Literal["self-issued", "cert-manager", "secret"]
    lifetime: _Duration
    ca_lifetime: _Duration
    self_issued: SelfIssued
    cert_manager: CertManager
    secret: TlsSecret


class NetworkPolicy(Section):
    enabled: bool
    webhook_from: list[_Object]
    metrics_from: list[_Object]


class Monitoring(Section):
    enabled: bool
    labels: _Strings


class ServiceMonitor(Monitoring):
    interval: _Duration
    relabelings: list[_Object]
    metric_relabelings: list[_Object]


class Alerts(Monitoring):
    rule_labels: _Strings
    disabled: list[Annotated[str, Field(json_schema_extra={"enum": _ALERTS})]]
    runbook_url: str
    unused_dollars_per_hour: float = Field(ge=0)


class Values(Section):
    image: Image
    image_pull_secrets: list[_Object]
    name_override: str
    fullname_override: str
    common_labels: _Strings
    config: Config = Field(default_factory=Config)
    # `helm upgrade --reuse-values` lacks the sections that the last release did, so a new one is optional.
    service_account: ServiceAccount = defaults()
    rbac: Rbac = defaults()
    pod_security_context: _Object
    security_context: _Object
    prometheus_secret: PrometheusSecret
    webhook: Webhook
    reconciler: Reconciler
    publisher: Publisher = defaults()
    tls: Tls
    network_policy: NetworkPolicy
    cluster_label: str = Field(pattern=_LABEL)
    service_monitor: ServiceMonitor
    alerts: Alerts
    dashboard: Monitoring
    # Helm passes this to a chart that is another's dependency.
    global_: _Object = Field(alias="global")


def schema() -> _Object:
    generated = Values.model_json_schema()
    return {"$schema": "http://json-schema.org/draft-07/schema#", **_for_helm(generated, generated["$defs"])}


def _for_helm(node: _Object, definitions: _Object, in_list: bool = False) -> _Object:
    """Inline references, and allow for the way that Helm reads values."""
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    node = {key: value for key, value in node.items() if key not in ("$defs", "title", "default")}
    if "properties" in node:
        node["properties"] = {key: _for_helm(value, definitions) for key, value in node["properties"].items()}
        # Helm drops a key that is left blank. That removes a default, but templates need whole sections.
        sections = [key for key, value in node["properties"].items() if "properties" in value]
        if required := [key for key in node.pop("required", ()) if in_list or key in sections]:
            node["required"] = required
    if "items" in node:
        node["items"] = _for_helm(node["items"], definitions, in_list=True)
    if "anyOf" in node:
        node["anyOf"] = [_for_helm(choice, definitions) for choice in node["anyOf"]]
    if "off" in node.get("enum", ()):  # unquoted, it arrives as false
        node = {"enum": [*node["enum"], False]}
    if node.get("type") == "number":  # --set passes a fraction as text
        node |= {"type": ["number", "string"], "pattern": r"^[0-9]*\.?[0-9]+%?$"}
    return node


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
