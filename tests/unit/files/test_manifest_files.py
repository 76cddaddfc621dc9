import codecs
import json

import pytest
import yaml

from tests.builders import GUARDRAILS, pool
from tests.judging import annotated, as_yaml
from veneer.errors import InputError
from veneer.files import source, yaml_limits
from veneer.files.documents import read_documents
from veneer.files.plain_yaml import read_plain
from veneer.repository.manifests import nodepools_in, read_manifests

POOL = annotated(pool("a", *GUARDRAILS), {"note": "caf\u00e9 \U0001f680"})
TEXT = yaml.safe_dump(POOL, sort_keys=False, allow_unicode=True)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "a.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return [document.value for document in nodepools_in(read_manifests(["a.yaml"]))]

    return read


FORMS = {
    "crlf": TEXT.replace("\n", "\r\n"),
    "bom": codecs.BOM_UTF8 + TEXT.encode(),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "utf-16 without a bom": TEXT.encode("utf-16-le"),
    "helm output": f"---\n# Source: a\n---\nkind: Service\n---\n{TEXT}...\n---\njust text\n",
    "json with tabs": json.dumps(POOL, indent="\t", ensure_ascii=False),
    "compact json": json.dumps(POOL, separators=(",", ":"), ensure_ascii=False),
    "kubectl dump": as_yaml({"apiVersion": "v1", "kind": "List", "items": [{"kind": "Pod"}, POOL]}),
    "bare list": as_yaml([POOL]),
    "merged anchor": f"kind: List\nx: &x {json.dumps(POOL, ensure_ascii=False)}\nitems:\n- <<: *x\n",
    "beside tags": f"Resources:\n  A: !Ref b\n  C: !If [d, {{e: f}}]\n---\n{TEXT}",
    "beside another NodePool": f"apiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n---\n{TEXT}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pool(read, form):
    assert read(FORMS[form]) == [POOL]


def test_json_may_escape_an_emoji(read):
    assert read(json.dumps(POOL))[0]["spec"] == POOL["spec"]


def test_scalars_are_read_as_kubernetes_reads_them(read):
    (found,) = read(TEXT.replace("    note:", "    7: 2026-01-01\n    at: 22:00\n    n: 5\n    note:"))
    assert list(found["metadata"]["annotations"].items())[:3] == [
        ("7", "2026-01-01"),
        ("at", "22:00"),
        ("n", 5),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: a", "name: {{ .Values.name }}"),
        ("name: a", "name: {{ x }}"),
        ("name: a", "name: {{ .Release.Name }}-a"),
        ("name: a", "name: a-{{ .Values.name }}"),
        ("name: a", "name: ${cluster}"),
        ("group: karpenter.k8s.aws", 'group: "{{ .Values.group }}"'),
        ("- nitro", "- '{{ . }}'"),
        ("- nitro", "{{- toYaml .Values.hypervisors | nindent 8 }}"),
        ("karpenter.sh/v1", "'{{ .Values.api }}'"),
        ("note: ", "veneer.io/preference.1: arch={{ .Values.arch }} "),
    ],
)
def test_an_unrendered_template_is_named_with_its_line(read, old, new):
    line = TEXT[: TEXT.index(old)].count("\n") + 1
    with pytest.raises(InputError, match=f"a.yaml:{line}: this is an unrendered template"):
        read(TEXT.replace(old, new))


def test_other_tools_may_keep_templates_in_annotations(read):
    manifest = annotated(POOL, {"example.com/message": "{{ .app }} ${x}"})
    assert read(as_yaml(manifest)) == [manifest]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(9))
CHAIN = "- &a0 []\n" + "".join(f"- &a{i + 1} [*a{i}]\n" for i in range(1000))
REFUSED = [
    (TEXT.replace("/v1", "/v1beta1"), 'a.yaml:1: this is a "NodePool" of "karpenter.sh/v1beta1"'),
    (TEXT.replace("kind: NodePool", "kind: Nodepool"), 'this is a "Nodepool"'),
    (TEXT.replace("karpenter.sh/v1", "karpenter.k8s.aws/v1"), 'of "karpenter.k8s.aws/v1"'),
    (TEXT.partition("\n")[2], 'this is a "NodePool" of ""'),
    ("apiVersion: karpenter.sh/v1alpha5\nkind: Provisioner\n", "migrate it to v1"),
    (TEXT + "kind: NodePool\n", f'a.yaml:{len(TEXT.splitlines()) + 1}: duplicate key "kind"'),
    ('{"a": 1, "a": 2}', 'duplicate key "a"'),
    ("a:\n\tb: c\n", "a.yaml:2: not valid YAML: .* Indent with spaces"),
    ("a: \u00e9\nb: \x1a", "a.yaml:2: not valid YAML: .* Remove U\\+001A"),
    ("a:\u00a0b\nc: d\n", "no-break spaces"),
    (f"```yaml\n{TEXT}```\n", "Markdown fence"),
    (TEXT.replace("kind: NodePool", "kind: NodePools."), 'this is a "NodePools."'),
    ("a: *missing", "undefined alias"),
    ("a: !!int x", "can't be read"),
    (TEXT.encode("latin-1", "ignore"), "Save it as UTF-8"),
    ("[" * 100_000, "limit of 100 levels"),
    (("[" * 16_000 + "\n--- ") * 50, "limit of 100 levels"),
    (("[" * 16_000 + "\n---x, ") * 50, "limit of 100 levels"),
    (CHAIN, "limit of 100 levels"),
    (BOMB, "aliases expand past the limit"),
    ("&a [*a]", "aliases expand past the limit"),
    (f"- &a {'x' * 1_000_000}\n" + "- *a\n" * 1000, "aliases expand past the limit"),
]


@pytest.mark.parametrize(("content", "says"), REFUSED, ids=[says for _, says in REFUSED])
def test_refused_with_the_reason(read, content, says):
    with pytest.raises(InputError, match=says):
        read(content)


def test_nesting_up_to_the_limit_is_read(read):
    assert read("[" * 100 + "]" * 100) == []


@pytest.mark.parametrize(
    ("module", "limit", "says"),
    [(source, "MAX_BYTES", "larger than the limit"), (yaml_limits, "MAX_VALUES", "more values")],
)
def test_size_limits(read, monkeypatch, module, limit, says):
    monkeypatch.setattr(module, limit, 20)
    with pytest.raises(InputError, match=says):
        read(TEXT + "#" * 20_000)  # no short text can pass the real limits, so none is counted


@pytest.mark.parametrize(
    "value",
    [
        *("1", "-1", "+1", "0", "010", "0x1f", "1_000", "22:00", "1.5", "1e3", ".inf", "2026-01-31", "'1'"),
        *("yes", "Off", "~", "", "null", "=", "!a b", "! 1", "!!str 1", "[a, {b: [1]}]", "{1: a}", "{~: a}"),
        *("{<<: {a: 1}, b: 2}", "|\n  a\n  b", "a\n---\n---\n- b"),
    ],
)
def test_the_quick_reader_and_the_full_one_agree(value):
    text = f"key: {value}\n"
    quick, full = (list(read_documents(source.Source("a", each))) for each in (text, text + "#" * 20_000))
    assert [(repr(d.value), d.line_of("key")) for d in quick] == [
        (repr(d.value), d.line_of("key")) for d in full
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_long_stream_of_short_documents_is_read_the_quick_way(newline):
    text = "".join(f"---{newline}key: {number}{newline}" for number in range(5000))
    assert [value for _, value in read_plain(text)] == [{"key": number} for number in range(5000)]
