"""The values that fit the chart to a fleet: accounts, labels, security contexts and monitoring."""

import json

import pytest

from tests.releases import AWS, manifests, render, template

ON = {"enabled": True}
EVERYTHING = {"networkPolicy": ON, "serviceMonitor": ON, "alerts": ON, "dashboard": ON}
COVER = {"config": {"cover": ON}}
ROLE = "arn:aws:iam::123456789012:role/veneer"


def pods(rendered):
    owners = {name: item for (kind, name), item in rendered.items() if kind in ("Deployment", "Job", "Pod")}
    return {name: item["spec"].get("template", item) for name, item in owners.items()}


def alerts(rendered):
    groups = rendered["PrometheusRule", "veneer-alerts"]["spec"]["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def test_common_labels_reach_every_object_and_no_selector():
    rendered = render(commonLabels={"team": "007"}, **EVERYTHING, **COVER)
    for item in (*rendered.values(), *pods(rendered).values()):
        assert item["metadata"]["labels"]["team"] == "007"
        assert "team" not in json.dumps(item.get("spec", {}).get("selector"))


def test_commands_can_find_the_settings_under_any_name():
    (settings,) = (item for (kind, _), item in render(nameOverride="other").items() if kind == "ConfigMap")
    assert settings["metadata"]["labels"]["app.kubernetes.io/name"] == "veneer"
    assert list(settings["data"]) == ["config.yaml"]


def test_accounts_of_the_users_own_get_the_rights():
    rendered = render(serviceAccount={"create": False, "name": "mine", "webhookName": "front"})
    assert {name for kind, name in rendered if kind == "ServiceAccount"} == {
        "veneer-cleanup",
        "veneer-doctor",
        "veneer-watch",
    }
    for half, account in (("veneer-reconciler", "mine"), ("veneer-webhook", "front")):
        assert pods(rendered)[half]["spec"]["serviceAccountName"] == account
        for kind in ("ClusterRoleBinding", "RoleBinding"):
            assert rendered[kind, half]["subjects"][0]["name"] == account
    assert rendered["RoleBinding", "veneer-events"]["subjects"][0]["name"] == "mine"


def test_without_rbac_nothing_is_granted_but_the_policy_stays():
    kinds = {kind for kind, _ in render(rbac={"create": False}, **COVER)}
    assert not [kind for kind in kinds if "Role" in kind]
    assert {"ServiceAccount", "ValidatingAdmissionPolicyBinding"} <= kinds


def test_cover_is_refused_where_the_policy_is_not_served():
    values = json.dumps({"config": AWS["config"] | COVER["config"]})
    assert "needs Kubernetes 1.30" in template(values, "--kube-version=1.29.9-eks-1").stderr
    assert template(values, "--kube-version=1.30.0-eks-1").returncode == 0


def test_the_aws_source_needs_only_a_role_which_the_webhook_does_not_get():
    values = {"config": {"commitments": {"source": "aws"}}, "serviceAccount": {"roleArn": ROLE}}
    assert {
        name
        for (_, name), item in manifests(template(json.dumps(values))).items()
        if item["metadata"].get("annotations", {}).get("eks.amazonaws.com/role-arn") == ROLE
    } == {"veneer-reconciler", "veneer-doctor"}


def test_security_contexts_are_laid_over_the_restricted_profile():
    given = {"podSecurityContext": {"runAsUser": None, "fsGroup": 7}, "securityContext": {"runAsGroup": 8}}
    for pod in pods(render(**given)).values():
        context = pod["spec"]["securityContext"]
        assert (context["fsGroup"], context["runAsNonRoot"], "runAsUser" in context) == (7, True, False)
        for container in pod["spec"]["containers"] + pod["spec"].get("initContainers", []):
            assert (
                container["securityContext"].items()
                >= {"runAsGroup": 8, "readOnlyRootFilesystem": True}.items()
            )


def test_relabelings_apply_to_every_port():
    given = {
        "relabelings": [{"targetLabel": "cluster", "replacement": "prod"}],
        "metricRelabelings": [{"action": "labeldrop", "regex": "pod"}],
    }
    endpoints = render(serviceMonitor=ON | given)["ServiceMonitor", "veneer-metrics"]["spec"]["endpoints"]
    assert endpoints == [{"port": port, "interval": "30s", **given} for port in ("metrics", "certs-metrics")]


def test_alerts_take_labels_link_to_runbooks_and_go_one_by_one():
    given = {"disabled": ["VeneerPaused"], "ruleLabels": {"team": "a"}, "runbookUrl": "https://example.com/o"}
    chosen = alerts(render(alerts=ON | given))
    assert alerts(render(alerts=ON)).keys() - chosen.keys() == {"VeneerPaused"}
    for name, rule in chosen.items():
        assert rule["labels"].keys() == {"severity", "team"}
        assert rule["annotations"]["runbook_url"] == f"https://example.com/o#{name.lower()}"


@pytest.mark.parametrize(
    ("values", "alert"),
    [
        (COVER, "VeneerCoverAbandoned"),
        ({"webhook": {"enabled": False}}, "VeneerHooksMissing"),
        ({"reconciler": {"enabled": False}}, "VeneerCommitmentUnused"),
        (
            {"config": {"overlays": {"reservedInstance": {"enabled": False}}}},
            "VeneerReservedInstanceDataMissing",
        ),
    ],
)
def test_an_alert_that_does_not_apply_is_left_out(values, alert):
    assert alert in alerts(render(alerts=ON)).keys() - alerts(render(alerts=ON, **values)).keys()


def test_values_reused_from_a_release_that_lacked_the_newer_ones_mean_the_defaults():
    newer = (
        "commonLabels serviceAccount rbac podSecurityContext securityContext clusterLabel alerts.ruleLabels "
        "alerts.disabled alerts.runbookUrl alerts.unusedDollarsPerHour tls.selfIssued.metricsPort"
    )
    values = json.dumps(AWS | EVERYTHING)
    unset = [f"--set={key}=null" for key in newer.split()]
    assert manifests(template(values, *unset)) == manifests(template(values))
