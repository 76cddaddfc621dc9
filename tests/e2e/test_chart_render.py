import base64
import json
import re
import shlex
import subprocess

import pytest
import yaml

from certs.issuing import pem, self_issued
from dev.cluster.programs import program
from dev.cluster.release import CHART, create_namespace
from tests.releases import AWS, manifests, render, template
from veneer.files.settings import load_config

ON = {"enabled": True}
EVERYTHING = {"networkPolicy": ON, "serviceMonitor": ON, "alerts": ON, "dashboard": ON}
HOOKS = [(f"{kind}WebhookConfiguration", "veneer-webhook") for kind in ("Mutating", "Validating")]


def loaded(rendered, tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(rendered["ConfigMap", "veneer-config"]["data"]["config.yaml"])
    return load_config(str(path))


def pod_of(rendered, half):
    return rendered["Deployment", f"veneer-{half}"]["spec"]["template"]


def test_it_passes_helm_lint():
    argv = [program("helm"), "lint", "--strict", CHART, "--values=-"]
    result = subprocess.run(argv, input=json.dumps(AWS | EVERYTHING), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("mode", ["self-issued", "cert-manager"])
def test_two_renders_are_identical_and_hold_no_key_material(mode):
    first, second = (template(json.dumps(AWS | EVERYTHING | {"tls": {"mode": mode}})) for _ in range(2))
    assert first.stdout == second.stdout
    assert "caBundle" not in first.stdout
    assert not any("data" in item for (kind, _), item in manifests(first).items() if kind == "Secret")


@pytest.mark.parametrize(
    ("values", "flags", "account"),
    [
        ("", ["--set=config.aws.accountId=123456789012"], "123456789012"),
        ("", ["--set=config.aws.accountId=012345670123"], "012345670123"),
        ("config: {aws: {accountId: 123456789012}}", [], "123456789012"),
        ("config: {aws: {accountId: 100000000000}}", [], "100000000000"),
        ("config: {aws: {accountId: '012345670123'}}", [], "012345670123"),
        ("config: {aws: {accountId: 1234-5678-9012}}", [], "123456789012"),
    ],
)
def test_an_account_id_survives_however_it_is_written(values, flags, account, tmp_path):
    rendered = manifests(template(values, *flags, "--set=config.aws.region=us-west-2"))
    assert loaded(rendered, tmp_path).aws.account_id == account


def test_values_that_helm_retypes_keep_their_meaning(tmp_path):
    values = "reconciler: {enabled: false}\nconfig: {guardrails: {nitro: {mode: off}}}"
    rendered = manifests(template(values, "--set=config.overlays.hysteresis=0.25,image.tag=1234567"))
    config = loaded(rendered, tmp_path)
    assert (config.guardrails.nitro.mode, config.overlays.hysteresis) == ("off", 0.25)
    assert pod_of(rendered, "webhook")["spec"]["containers"][0]["image"] == "veneer:1234567"


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ("webhok: {}", "webhok"),
        ("image:", "missing property 'image'"),
        ("webhook: {replica: 3}", "replica"),
        ("config: {overlays: {utilisationThreshold: 90}}", "utilisationThreshold"),
        ("config: {overlays: {utilizationThreshold: 190}}", "utilizationThreshold"),
        ("config: {guardrails: {podDensity: {mode: fix}}}", "podDensity/mode"),
        ("config: {guardrails: {exempt: [{nodePools: [a]}]}}", "rules"),
        ("config: {aws: {accountId: 012345670123}}", "accountId"),  # Helm has read it as octal
        ("config: {reconcileInterval: 30}", "reconcileInterval"),
        ("tls: {mode: certmanager}", "tls/mode"),
        ("alerts: {disabled: [VeneerNoLeeder]}", "alerts/disabled"),
        ("serviceAccount: {roleArn: veneer}", "roleArn"),
        ("{reconciler: {enabled: false}, serviceAccount: {name: a, webhookName: a}}", "must differ"),
        ("{reconciler: {enabled: false}, tls: {mode: cert-manager, lifetime: 59m}}", "at least 1h"),
        ("{reconciler: {enabled: false}, tls: {mode: cert-manager, lifetime: 4380h1m}}", "at most half"),
        ("config: {}", "Set config.aws.accountId and config.aws.region"),
        ("{webhook: {enabled: false}, reconciler: {enabled: false}}", "nothing to install"),
        ("{reconciler: {enabled: false}, tls: {mode: secret}}", "tls.secret.name"),
        ("{reconciler: {enabled: false}, prometheusSecret: {name: a}}", "bearerTokenKey"),
        (
            "{reconciler: {enabled: false}, config: {prometheus: {basicAuth: {username: a, password: b}}}}",
            "would be stored in a ConfigMap",
        ),
    ],
)
def test_a_mistake_is_refused_by_name(values, named):
    result = template(values)
    assert result.returncode != 0
    assert named in result.stderr


def test_a_value_left_blank_counts_as_empty():
    values = (
        "config:\nreconciler: {enabled: false}\nwebhook:\n  podLabels:\n  podAnnotations:\n  tolerations:"
    )
    assert "tolerations" not in pod_of(manifests(template(values)), "webhook")["spec"]


def test_each_half_installs_alone():
    webhook = manifests(template("reconciler: {enabled: false}"))
    assert not [name for _, name in webhook if "reconciler" in name or "cleanup" in name]
    assert "--skip=reconciler" in webhook["Pod", "veneer-doctor"]["spec"]["containers"][0]["args"]
    reconciler = render(webhook={"enabled": False})
    assert not [name for kind, name in reconciler if "webhook" in name or kind == "Secret"]


def test_preferences_alone_need_no_aws_settings(tmp_path):
    kinds = ["reservedInstance", "ec2InstanceSavingsPlan", "computeSavingsPlan"]
    off = {kind: {"enabled": False} for kind in kinds}
    rendered = manifests(template(json.dumps({"config": {"overlays": off}})))
    assert not loaded(rendered, tmp_path).reads_commitments


@pytest.mark.parametrize("half", ["webhook", "reconciler"])
def test_each_half_is_highly_available(half):
    rendered = render()
    pod = pod_of(rendered, half)
    spec = pod["spec"]
    assert rendered["Deployment", f"veneer-{half}"]["spec"]["replicas"] == 2
    selectors = [constraint["labelSelector"] for constraint in spec["topologySpreadConstraints"]]
    selectors.append(rendered["PodDisruptionBudget", f"veneer-{half}"]["spec"]["selector"])
    assert len(selectors) == 3
    assert all(selector["matchLabels"].items() <= pod["metadata"]["labels"].items() for selector in selectors)
    assert list(spec["affinity"]["nodeAffinity"]) == ["preferredDuringSchedulingIgnoredDuringExecution"]
    assert spec["tolerations"] == [{"key": "CriticalAddonsOnly", "operator": "Exists"}]
    assert spec["priorityClassName"] == "system-cluster-critical"
    changed = pod_of(render(config={"logLevel": "debug"}), half)
    assert changed["metadata"]["annotations"] != pod["metadata"]["annotations"]


def test_validation_fails_closed_and_mutation_open():
    rendered = render()
    hooks = [rendered[key]["webhooks"][0] for key in HOOKS]
    assert [(hook["failurePolicy"], hook["timeoutSeconds"]) for hook in hooks] == [("Ignore", 5), ("Fail", 5)]
    for (rule,) in (hook["rules"] for hook in hooks):
        assert (rule["resources"], rule["operations"]) == (["nodepools"], ["CREATE", "UPDATE"])


@pytest.mark.parametrize("issuer", [{}, {"kind": "ClusterIssuer", "name": "company"}])
def test_cert_manager_issues_what_the_pod_mounts_and_the_hooks_trust(issuer):
    rendered = render(tls={"mode": "cert-manager", "certManager": {"issuerRef": issuer}})
    certificate = rendered["Certificate", "veneer-webhook"]["spec"]
    pod = pod_of(rendered, "webhook")["spec"]
    assert certificate["dnsNames"] == ["veneer-webhook.veneer.svc"]
    assert {"name": "tls", "secret": {"secretName": certificate["secretName"]}} in pod["volumes"]
    assert "initContainers" not in pod
    assert ("ClusterRole", "veneer-webhook") not in rendered
    for key in HOOKS:
        assert rendered[key]["metadata"]["annotations"] == {
            "cert-manager.io/inject-ca-from": "veneer/veneer-webhook"
        }
    if issuer:
        assert certificate["issuerRef"] == issuer
        assert "Issuer" not in {kind for kind, _ in rendered}
    else:
        root = rendered["Certificate", "veneer-root"]["spec"]
        assert (
            rendered["Issuer", certificate["issuerRef"]["name"]]["spec"]["ca"]["secretName"]
            == root["secretName"]
        )
        assert rendered["Issuer", root["issuerRef"]["name"]]["spec"] == {"selfSigned": {}}


def test_a_ca_bundle_may_be_pem_or_base64():
    authority = pem(self_issued(["localhost"])[0].certificate)
    for bundle in (authority, base64.encodebytes(authority)):
        rendered = render(tls={"mode": "secret", "secret": {"name": "mine", "caBundle": bundle.decode()}})
        for key in HOOKS:
            assert base64.b64decode(rendered[key]["webhooks"][0]["clientConfig"]["caBundle"]) == authority


def test_only_the_reconciler_mounts_prometheus_credentials(tmp_path):
    rendered = render(
        config={"prometheus": {"basicAuth": {"username": "veneer"}}},
        prometheusSecret={"name": "mine", "passwordKey": "password", "caKey": "ca.crt"},
    )
    settings = loaded(rendered, tmp_path).prometheus
    mounts = pod_of(rendered, "reconciler")["spec"]["containers"][0]["volumeMounts"]
    folder = next(mount["mountPath"] for mount in mounts if mount["name"] == "prometheus")
    assert (settings.basic_auth.password_file, settings.ca_file) == (f"{folder}/password", f"{folder}/ca.crt")
    assert "mine" not in yaml.safe_dump(pod_of(rendered, "webhook"))


def test_the_service_monitor_finds_both_halves():
    rendered = render(serviceMonitor=ON | {"labels": {"release": "monitoring"}})
    monitor = rendered["ServiceMonitor", "veneer-metrics"]
    assert monitor["metadata"]["labels"]["release"] == "monitoring"
    for half in ("webhook", "reconciler"):
        service = rendered["Service", f"veneer-{half}"]
        assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        assert monitor["spec"]["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]


@pytest.mark.parametrize("release", ["veneer", "a" * 53])
def test_the_api_server_accepts_every_option(plane, release):
    create_namespace(plane)
    peers = [{"ipBlock": {"cidr": "192.0.2.0/24"}}]
    values = {
        "networkPolicy": ON | {"webhookFrom": peers, "metricsFrom": peers},
        "dashboard": ON,
        "webhook": {"hostNetwork": True, "podLabels": {"team": "a"}, "env": [{"name": "A", "value": "b"}]},
        "reconciler": {
            "nodeSelector": {"a": "b"},
            "serviceAccountAnnotations": {"a": "b"},
            "resources": None,
        },
        "imagePullSecrets": [{"name": "registry"}],
    }
    text = template(json.dumps(AWS | values), "--skip-tests", release=release).stdout
    result = plane.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", input=text)
    assert result.stdout.count("networkpolicy") == 2
    # The namespace warns of whatever breaks the restricted profile. Only hostNetwork may.
    assert result.stderr.count("Warning") == 1
    assert "hostNetwork=true" in result.stderr


def test_the_readmes_install_command_is_accepted(plane, monkeypatch):
    monkeypatch.chdir(CHART.parent)
    command = re.search(
        r"^helm (install .*?)```", (CHART.parent / "README.md").read_text(), re.DOTALL | re.MULTILINE
    )
    result = plane.helm(*shlex.split(command[1].replace("\\\n", "")), "--dry-run=server")
    assert "source: aws" in result.stdout
