"""The wire format, through the Flask app."""

import copy
import json
from base64 import b64decode

import jsonpatch
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dev.bench.admission.pools import review
from tests.builders import GUARDRAILS, catalog, config, places, pool, requirement
from veneer.karpenter.nodepool import parse_nodepool
from veneer.policy.engine import Policy
from webhook.app import create_app
from webhook.metrics import Metrics

HOOKS = ("mutate", "validate")
PASSED = {"uid": "1", "allowed": True}


def app(policy=None, **given):
    policy = policy or Policy(config(**given), catalog())
    return create_app(policy, Metrics(lambda: 1234), lambda: None).test_client()


@pytest.fixture(scope="module")
def client():
    return app()


def ask(client, hook, *args, **overrides):
    reply = client.post(f"/{hook}", json=review(*args, **overrides))
    assert reply.status_code == 200, reply.text
    assert (reply.json["apiVersion"], reply.json["kind"]) == ("admission.k8s.io/v1", "AdmissionReview")
    return reply.json["response"]


def operations(response):
    return json.loads(b64decode(response["patch"])) if "patch" in response else []


def node(manifest):
    return manifest["spec"]["template"]["spec"]


@pytest.mark.parametrize("hook", HOOKS)
def test_a_sound_pool_passes_in_silence(client, hook):
    assert ask(client, hook, pool("sound", *GUARDRAILS), uid="abc") == {"uid": "abc", "allowed": True}


def test_a_fix_is_appended_warned_of_and_audited(client):
    response = ask(client, "mutate", pool("open", "arch In amd64", preferences={1: "arch=amd64 adjust=5%"}))
    assert operations(response) == [
        {"op": "add", "path": "/spec/template/spec/requirements/-", "value": requirement(text)}
        for text in GUARDRAILS
    ]
    assert (response["allowed"], response["patchType"]) == (True, "JSONPatch")
    assert [line.split()[:2] for line in response["warnings"]] == [
        ["[nitro]", "added"],
        ["[min-size]", "added"],
    ]
    assert response["auditAnnotations"] == {"fixed": "nitro,min-size"}


@pytest.mark.parametrize("blank", [{}, {"requirements": None}])
def test_a_missing_list_is_added_whole(client, blank):
    manifest = pool()
    del node(manifest)["requirements"]
    node(manifest).update(blank, unknownField="kept")
    patched = jsonpatch.apply_patch(manifest, operations(ask(client, "mutate", manifest)))
    assert node(patched) == node(manifest) | {"requirements": [requirement(text) for text in GUARDRAILS]}


def test_a_denial_is_a_403_that_lists_every_problem(client):
    manifest = pool("batch", "type In m7a.medium", preferences={2: "instance-famly=c5 adjust=-5%"})
    assert ask(client, "mutate", manifest) == PASSED
    response = ask(client, "validate", manifest)
    status = response["status"]
    assert (response["allowed"], status["code"], status["reason"]) == (False, 403, "Forbidden")
    heading, *problems = status["message"].splitlines()
    assert heading == 'NodePool "batch" has 2 problems:'
    assert [line.split()[1] for line in problems] == ["[min-size]", "[preference]"]


def test_an_exemption_is_audited():
    client = app(guardrails={"exempt": [{"nodePools": ["kata-*"], "rules": ["nitro"]}]})
    response = ask(client, "validate", pool("kata-1", "type In m4.xlarge"))
    assert (response["allowed"], response["auditAnnotations"]) == (True, {"exempted": "nitro"})


def test_warnings_are_single_lines_within_the_budget(client):
    odd = [requirement("family NotIn x") | {"values": [f"line\n{n}\x1b" * 20]} for n in range(40)]
    manifest = pool("noisy", *GUARDRAILS, *odd)
    found = Policy(config(), catalog()).validate(parse_nodepool(manifest)).findings
    *shown, last = lines = ask(client, "validate", manifest)["warnings"]
    assert all(line.isprintable() for line in lines)
    assert 3000 < sum(map(len, lines)) < 3700
    assert last.startswith(f"{len(found) - len(shown)} more warning")


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize(
    "other",
    [
        {"kind": {"group": "karpenter.sh", "version": "v1", "kind": "NodeClaim"}},
        {"kind": {"group": "hypershift.openshift.io", "version": "v1", "kind": "NodePool"}},
        {"subResource": "status"},
        {"operation": "DELETE"},
        {"object": None},
    ],
)
def test_what_is_not_ours_to_judge_passes_untouched(client, hook, other):
    assert ask(client, hook, pool(), **other) == PASSED


def test_a_malformed_pool_is_left_to_the_schema_and_refused_if_that_takes_it(client):
    malformed = pool("for-the-schema", {"key": 5})
    assert ask(client, "mutate", malformed) == PASSED
    assert "requirements[0].key must be a string" in ask(client, "validate", malformed)["status"]["message"]


def test_only_a_readable_stored_pool_of_an_update_counts(client):
    assert ask(client, "validate", pool(), pool())["allowed"]
    assert not ask(client, "validate", pool(), {"spec": 7})["allowed"]
    assert not ask(client, "validate", pool(), pool(), operation="CREATE")["allowed"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "not JSON"),
        (b"\xff{", "not JSON"),
        (b"[]", "not an AdmissionReview"),
        (json.dumps(pool()), "not an AdmissionReview"),
        (json.dumps(review(pool()) | {"apiVersion": "admission.k8s.io/v1beta1"}), "admissionReviewVersions"),
        (json.dumps(review(pool()) | {"request": None}), "no request"),
        (json.dumps(review(pool(), uid="")), "request.uid"),
        (json.dumps(review(pool(), uid="x" * 129)), "request.uid"),
    ],
    ids=lambda value: value[:20],
)
def test_a_body_that_is_no_review_gets_400_with_the_reason(client, body, reason):
    reply = client.post("/validate", data=body)
    assert reply.status_code == 400
    assert reason in reply.text


def test_a_wrong_path_or_method_is_not_counted_as_a_bug():
    client = app()
    assert client.get("/nowhere").status_code == 404
    reply = client.get("/validate")
    assert (reply.status_code, "POST" in reply.headers["Allow"]) == (405, True)
    assert 'veneer_admission_errors_total{code="500"} 0.0' in client.get("/metrics").text


def test_a_bug_gets_500_so_that_the_failure_policy_decides(caplog):
    class Broken:
        def validate(self, *_):
            raise KeyError("private detail")

    client = app(Broken())
    reply = client.post("/validate", json=review(pool()))
    assert (reply.status_code, "KeyError" in reply.text, "private" in reply.text) == (500, True, False)
    assert "private detail" in caplog.text
    assert 'veneer_admission_errors_total{code="500"} 1.0' in client.get("/metrics").text


def test_metrics_count_verdicts_rules_and_errors():
    client = app()
    for hook in HOOKS:
        ask(client, hook, pool())
    client.post("/mutate", data="?")
    assert {
        'veneer_admission_requests_total{hook="mutate",verdict="fix"} 1.0',
        'veneer_admission_requests_total{hook="validate",verdict="deny"} 1.0',
        'veneer_admission_requests_total{hook="validate",verdict="allow"} 0.0',
        'veneer_admission_findings_total{rule="nitro",severity="fix"} 1.0',
        'veneer_admission_findings_total{rule="nitro",severity="error"} 1.0',
        'veneer_admission_duration_seconds_count{hook="validate"} 1.0',
        'veneer_admission_errors_total{code="400"} 1.0',
        "veneer_certificate_expiry_timestamp_seconds 1234.0",
    } <= set(client.get("/metrics").text.splitlines())


_FULL = pool(
    "full",
    requirement("family In c5 m4 t3", minValues=2),
    "cpu Gt 1",
    "capacity In spot",
    preferences={1: "arch=arm64 adjust=-5%"},
    labels={"kubernetes.io/arch": "amd64"},
)
_FULL["metadata"] |= {"uid": "u", "deletionTimestamp": None}
_UPDATE = json.loads(json.dumps(review(_FULL, _FULL)))
_WORDS = st.sampled_from(["", "In", "Gt", "Exists", "m9z", "m9z.", ".", "-1", "9" * 30, "xen", "metal", "²"])
_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
_JSON = st.recursive(
    _SCALARS | _WORDS | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=4,
)


@pytest.mark.parametrize("operation", ["CREATE", "UPDATE"])
@settings(max_examples=12)
@given(value=_JSON)
def test_no_value_in_any_field_crashes_a_handler(client, operation, value):
    for *parents, last in places(_UPDATE):
        body = parent = copy.deepcopy(_UPDATE)
        body["request"]["operation"] = operation
        for key in parents:
            parent = parent[key]
        parent[last] = value
        allowed = (200,) if len(parents) > 1 else (200, 400)
        for hook in HOOKS:
            reply = client.post(f"/{hook}", json=body)
            assert reply.status_code in allowed, (parents, last)
            if reply.status_code == 200 and (patch := operations(reply.json["response"])):
                jsonpatch.apply_patch(body["request"]["object"], patch)


_REQUIREMENTS = st.sampled_from(
    [
        *GUARDRAILS,
        "category In c m t",
        "generation Gt 2",
        "cpu Lt 9",
        "arch In arm64",
        "size In large metal",
        "family In m5 t3 m99q",
        "family NotIn t2",
        "capacity In spot",
    ]
)


@given(st.lists(_REQUIREMENTS, max_size=4))
def test_a_patch_applies_cleanly_passes_and_is_not_repeated(client, texts):
    manifest = pool("generated", *texts)
    patch = operations(ask(client, "mutate", manifest))
    patched = jsonpatch.apply_patch(manifest, patch)
    assert node(patched)["requirements"][: len(texts)] == node(manifest)["requirements"]
    assert ask(client, "mutate", patched) == PASSED
    assert not patch or ask(client, "validate", patched)["allowed"]
