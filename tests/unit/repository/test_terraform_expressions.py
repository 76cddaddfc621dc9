"""The expected values are what `tofu console` prints for the same text."""

from pathlib import Path

import pytest

from veneer.files.source import Source, SourceError
from veneer.repository.terraform.expressions import Run, Scope
from veneer.repository.terraform.syntax import parse
from veneer.repository.terraform.values import is_unknown


def value_of(text):
    return Scope(Run(Path(), str)).value(parse(Source("a.tf", f"x = {text}")).attributes["x"])


KNOWN = [
    ("[1 + 2 * 3, 7 / 2, -7 % 3, 4 / 2, !true, 1 < 2 && 2 <= 1 || 3 != 4]", [7, 3.5, -1, 2, False, True]),
    ('"a\\n\\"${1 + 1}\\" $${b} %%{c} \\u00e9"', 'a\n"2" ${b} %{c} \u00e9'),
    ('"%{ for i, v in ["a", "b"] ~} ${i}${v}%{ if i == 0 },%{ else }.%{ endif }%{ endfor }"', "0a,1b."),
    ('{ a = 1, "b/c" : 2, (lower("D")) = null, for_each = 3 }', {"a": 1, "b/c": 2, "d": None, "for_each": 3}),
    ('[for k, v in { b = 1, a = 2, c = 3 } : "${k}${v}" if v < 3]', ["a2", "b1"]),
    ('{ for v in ["ab", "ac", "b"] : substr(v, 0, 1) => v... }', {"a": ["ab", "ac"], "b": ["b"]}),
    ('[for k, v in toset(["b", "a", "b"]) : k]', ["a", "b"]),
    ('[[{ a = 1 }, { a = 2 }][*].a, [{ a = 1 }].0.a, { a = 1 }["a"]]', [[1, 2], 1, 1]),
    ('[try({}.a, [][0], "c"), can({}.a), lookup({}, "a", 1), coalesce(null, "", "x")]', ["c", False, 1, "x"]),
    ("merge({ a = 1, b = 1 }, null, [{ b = 2 }, { c = 3 }]...)", {"a": 1, "b": 2, "c": 3}),
    ('distinct(flatten(concat([["a"]], ["b", "a"], compact(["", "c"]))))', ["a", "b", "c"]),
    ('zipmap(keys({ b = 1, a = 2 }), values({ b = "x", a = "y" }))', {"a": "y", "b": "x"}),
    ('[element(["a", "b"], 3), length("abc"), contains([1], 2), one([])]', ["b", 3, False, None]),
    ('[for p in setproduct(["m5", "c5"], ["large"]) : join(".", p)]', ["m5.large", "c5.large"]),
    ("[range(3), range(3, 1), slice([1, 2, 3], 1, 2), max(1, 2)]", [[0, 1, 2], [3, 2], [2], 2]),
    ('[format("%s-%03d %q%%", "a", 7, "b"), formatlist("%s.%s", ["a"], "x")]', ['a-007 "b"%', ["a.x"]]),
    ('[split(",", replace("a;b", ";", ",")), indent(2, "a\\nb"), tostring(5)]', [["a", "b"], "a\n  b", "5"]),
    ('yamldecode(yamlencode({ a = ["2", 2, "no", "m5.large"] }))', {"a": ["2", 2, "no", "m5.large"]}),
    ('yamlencode([{ k = "a/b", n = 2, t = "c\\nd" }])', '- "k": "a/b"\n  "n": 2\n  "t": |-\n    c\n    d\n'),
    ('replace(yamlencode({ a = "1", b = "x" }), "/\\"([0-9]+)\\"/", "$1$2$$")', '"a": 1$\n"b": "x"\n'),
    ('jsonencode({ b = [1, "x"], a = null })', '{"a":null,"b":[1,"x"]}'),
    ("<<-E\n    a:\n\n      b: ${{ c = 1 }.c}\n  E\n", "a:\n\n  b: 1\n"),
    ("<<E\n a\n%{ for v in [1, 2] ~}\n - ${v}\n%{ endfor ~}\n b\nE\n", " a\n - 1\n - 2\n b\n"),
    ("<<-E\n  a\n  %{~ if true ~}\n  b\n  %{~ endif ~}\n  c\n  E\n", "  a\n  b\n  c\n"),
    ("<<-E\n  a\n  %{ if false }\n  b\n  %{ else }\n  c\n  %{ endif }\n  E\n", "a\n\nc\n\n"),
    ('<<E\n${join("}", [\n"a",\n"b"])} $${c} $d \\n\nE\n', "a}b ${c} $d \\n\n"),
]


@pytest.mark.parametrize(("text", "expected"), KNOWN)
def test_what_the_files_decide(text, expected):
    assert value_of(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "var.a.b[0]",
        'var.a == "x"',
        "length(var.a)",
        'contains(["a", var.b], "c")',
        'lookup(merge({ a = 1 }, var.b), "c", 2)',
        "[for v in var.a : v]",
        'var.a != "" ? var.a : "stub"',
        'try(module.a.b, "default")',
        'cidrsubnet("10.0.0.0/8", 8, 1)',
        "{}.missing",
        "1 / 0",
    ],
)
def test_what_they_leave_open_is_never_guessed(text):
    assert is_unknown(value_of(text))


def test_an_unknown_part_leaves_the_rest_known():
    assert value_of('{ a = "x-${var.b}", c = concat([1], var.d), e = false && var.f }') == {
        "a": "x-${var.b}",
        "c": [1, "${var.d}"],
        "e": False,
    }


def test_an_unknown_result_changes_with_what_it_is_computed_from():
    assert value_of('md5("a")') == value_of('md5( "a" )') != value_of('md5("b")')


@pytest.mark.parametrize(
    ("body", "says"),
    [("${a b}", "can't read this"), ("%{ if a }", "never closed"), ("%{ endfor }", "closes nothing")],
)
def test_a_broken_template_is_named_with_its_line(body, says):
    with pytest.raises(SourceError, match=f"a.tf:3: .*{says}"):
        value_of(f"<<E\nfine\n{body}\nE\n")
