import codecs
import json
import os
import threading
from pathlib import Path

import pytest
import yaml

from tests.builders import GUARDRAILS, pool, requirement
from tests.judging import as_yaml, run
from tests.repositories import in_a_scratch_folder  # noqa: F401

FILE = Path("a.yaml")
HEAD = """\
# Caf\u00e9 \U0001f680
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: a}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
"""
CLASS = HEAD.splitlines()[-1].strip()
NITRO = "{key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]}"
SIZE = "{key: karpenter.k8s.aws/instance-size, operator: NotIn, values: [nano, micro, small, medium]}"
# Lines that start with + are those that the fix adds.
COMMENTED = f"""{HEAD}\
      requirements:
        # Only Nitro.
        - key: "karpenter.k8s.aws/instance-hypervisor"
          operator: In
          values:
            - 'nitro'   # why
+        - key: karpenter.k8s.aws/instance-size
+          operator: NotIn
+          values: [nano, micro, small, medium]

      # A month.
      expireAfter: 720h
---
kind: ConfigMap
"""
BEFORE = "".join(line for line in COMMENTED.splitlines(True) if not line.startswith("+"))
AFTER = COMMENTED.replace("\n+", "\n")


def fixed(text, *flags):
    FILE.write_text(text)
    result = run("fix", *flags, FILE)
    assert result.exit_code == 0, result.output
    return FILE.read_text()


def keeps(before, after):
    """Whether `after` is `before` with text inserted."""
    rest = iter(after)
    return all(char in rest for char in before)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_every_other_byte_stays(bom, encoding, newline):
    FILE.write_bytes(bom + BEFORE.replace("\n", newline).encode(encoding))
    assert run("fix", FILE).exit_code == 0
    assert FILE.read_bytes() == bom + AFTER.replace("\n", newline).encode(encoding)


LAYOUTS = {
    "no indent": f"      requirements:\n      - {NITRO}\n      expireAfter: 1h\n",
    "no final newline": f"      requirements:\n        - {NITRO}",
    "flow": f"      requirements: [{NITRO}]  # note\n",
    "flow over lines": f"      requirements: [\n        {NITRO},  # note\n      ]\n",
    "empty": "      requirements: []  # note\n      expireAfter: 1h\n",
    "blank": "      requirements:\n      # note\n      expireAfter: 1h\n",
    "null": "      requirements: null\n",
    "only a comment": "      requirements: [\n        # - keep me\n      ]\n",
    "block scalar": "      requirements:\n      - operator: Exists\n        key: >-\n          a/b\n\n",
    "anchored": f"      requirements: &all\n        - {NITRO}\n",
    "aliased item": f"      x: &one {NITRO}\n      requirements:\n        - *one\n      # note\n      z: 1\n",
    "aliased item in flow": f"      x: &one {NITRO}\n      requirements: [*one, ]\n",
    "aliased values": (
        "      x: &v [a]\n      requirements:\n      - key: a/b\n        operator: In\n        values: *v\n"
    ),
    "merged": "      <<: {expireAfter: 1h}\n      requirements: []  # note\n",
}
LAYOUTS = {name: HEAD + text for name, text in LAYOUTS.items()}
LAYOUTS["blank in flow"] = HEAD.replace(CLASS, f"{{requirements: , {CLASS}}}")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    before = LAYOUTS[layout]
    after = fixed(before)
    listed = yaml.safe_load(after)["spec"]["template"]["spec"]["requirements"]
    assert listed[-2:] == [requirement(text) for text in GUARDRAILS]
    assert keeps(before.replace("requirements: []", "").replace(" null", ""), after)
    assert fixed(after) == after


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("listed", [None, [], [requirement(GUARDRAILS[0])]], ids=str)
def test_json_stays_json(indent, listed):
    manifest = pool("a")
    manifest["spec"]["template"]["spec"]["requirements"] = listed
    after = fixed(json.dumps({"kind": "List", "items": [manifest, manifest]}, indent=indent))
    assert json.loads(after)["items"] == [pool("a", *GUARDRAILS)] * 2


def sharing(second):
    return f"""\
kind: List
items:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {{name: a}}
  spec:
    template:
      spec:
        {CLASS}
        requirements: &shared
          - {NITRO}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {{name: b}}
  spec: {{template: {{{second} spec: {{{CLASS}, requirements: *shared}}}}}}
"""


def test_a_shared_list_is_fixed_once():
    assert fixed(sharing("")).count("instance-size") == 1


def test_a_fix_that_would_change_another_pool_is_left_to_the_user():
    before = sharing("metadata: {labels: {node.kubernetes.io/instance-type: m5.large}},")
    FILE.write_text(before)
    result = run("fix", FILE)
    assert (result.exit_code, FILE.read_text()) == (2, before)
    assert f"Add {SIZE} yourself" in result.stderr


def test_a_list_that_is_shared_with_something_else_is_left_to_the_user():
    before = sharing("") + "x-other: *shared\n"
    FILE.write_text(before)
    assert (run("fix", FILE).exit_code, FILE.read_text()) == (2, before)


@pytest.mark.parametrize(
    "partial",
    [HEAD, HEAD.replace(CLASS, "{expireAfter: 1h}"), HEAD.replace(CLASS, "{}"), BEFORE.replace(CLASS, "")],
    ids=["class only", "one field", "empty", "requirements only"],
)
def test_part_of_a_pool_is_never_written_to(partial):
    FILE.write_text(partial)
    result = run("fix", FILE)
    assert (result.exit_code, FILE.read_text(), result.stdout) == (2, partial, "")
    assert "may be a patch" in result.stderr


def test_diff_writes_nothing():
    FILE.write_text(BEFORE)
    result = run("fix", "--diff", FILE)
    assert (result.exit_code, FILE.read_text()) == (0, BEFORE)
    assert [line for line in result.stdout.splitlines() if line[0] in "+-"] == [
        "--- a.yaml",
        "+++ a.yaml",
        *(line for line in COMMENTED.splitlines() if line.startswith("+")),
    ]


def patched(text, diff):
    old, new = text.splitlines(True), []
    done = 0
    for line in diff.replace("\n\\ No newline at end of file\n", "\0\n").splitlines(True)[2:]:
        mark, rest = line[0], line[1:].replace("\0\n", "")
        if mark == "@":
            start = int(line[4:].partition(",")[0]) - 1
            new, done = new + old[done:start], start
        elif mark == "+":
            new.append(rest)
        else:
            assert old[done] == rest
            new, done = new + [rest] * (mark == " "), done + 1
    return "".join(new + old[done:])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_diff_applies_and_gives_the_fixed_file(layout):
    before = "\n---\n".join([LAYOUTS[layout]] * 3)
    FILE.write_text(before)
    diff = run("fix", "--diff", FILE).stdout
    assert patched(before, diff) == fixed(before) != before


def test_standard_input_is_filtered():
    assert run("fix", "-", stdin=BEFORE).stdout == AFTER
    assert run("fix", "-", stdin=AFTER).stdout == AFTER


def test_mode_and_links_stay_and_a_sound_file_is_not_rewritten():
    FILE.write_text(BEFORE)
    FILE.chmod(0o640)
    Path("link.yaml").symlink_to(FILE)
    run("fix", "link.yaml")
    first = FILE.stat()
    run("fix", ".")
    assert (FILE.read_text(), first.st_mode & 0o777, FILE.stat().st_ino) == (AFTER, 0o640, first.st_ino)
    assert {path.name: path.is_symlink() for path in Path().iterdir()} == {"a.yaml": False, "link.yaml": True}


def test_the_new_text_is_on_disk_before_it_replaces_the_old(monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda file: seen.append((os.fstat(file).st_size, FILE.read_text())))
    fixed(BEFORE)
    assert seen == [(len(AFTER.encode()), BEFORE)]


@pytest.mark.parametrize(
    ("prepare", "says"),
    [(lambda: FILE.chmod(0o444), "read-only"), (lambda: os.link(FILE, "twin"), "hard links")],
)
def test_a_file_that_cannot_be_replaced_as_it_is_stays(prepare, says):
    FILE.write_text(BEFORE)
    prepare()
    result = run("fix", FILE)
    assert (result.exit_code, FILE.read_text(), says in result.stderr) == (2, BEFORE, True)


def test_a_fifo_stays_one():
    os.mkfifo(FILE)
    threading.Thread(target=FILE.write_text, args=[BEFORE], daemon=True).start()
    result = run("fix", FILE)
    assert (result.exit_code, FILE.is_fifo(), "not a regular file" in result.stderr) == (2, True, True)


def test_another_users_file_is_not_taken_over(monkeypatch):
    def refuse(*_):
        raise PermissionError

    FILE.write_text(BEFORE)
    if os.geteuid() == 0:
        os.chown(FILE, 1234, 1234)
        assert (fixed(BEFORE), FILE.stat().st_uid, FILE.stat().st_gid) == (AFTER, 1234, 1234)
        FILE.write_text(BEFORE)
    else:  # only root can make such a file
        real, mine = Path.stat, FILE.stat()
        theirs = os.stat_result((*mine[:4], 1234, 1234, *mine[6:]))
        monkeypatch.setattr(Path, "stat", lambda p, **k: theirs if p == FILE.absolute() else real(p, **k))
    monkeypatch.setattr(os, "chown", refuse)
    result = run("fix", FILE)
    assert (result.exit_code, FILE.read_text(), "its owner" in result.stderr) == (2, BEFORE, True)


def test_a_failed_write_loses_nothing(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    FILE.write_text(BEFORE)
    result = run("fix", FILE)
    assert (result.exit_code, FILE.read_text(), list(Path().iterdir())) == (2, BEFORE, [FILE])
    assert result.output == "error: a.yaml: can't write it: No space left on device. It is unchanged.\n"


def test_a_pool_that_stays_denied_exits_1_and_the_rest_are_fixed():
    denied = pool("b", "type In m4.large")
    FILE.write_text(as_yaml(denied, pool("a")))
    result = run("fix", FILE)
    assert list(yaml.safe_load_all(FILE.read_text())) == [denied, pool("a", *GUARDRAILS)]
    assert result.exit_code == 1
    assert "2 NodePools: 1 fixed, 1 still denied." in result.stdout


@pytest.mark.parametrize(("mode", "expected"), [("deny", AFTER), ("warn", BEFORE), ("off", BEFORE)])
def test_deny_mode_gets_the_fix_and_an_unenforced_rule_does_not(mode, expected):
    Path("config").write_text(f"guardrails: {{minSize: {{mode: {mode}}}}}")
    assert fixed(BEFORE, "--config", "config") == expected


def test_no_nodepool_is_an_error():
    result = run("fix", ".")
    assert (result.exit_code, result.stderr) == (2, "error: no NodePool found in ..\n")
