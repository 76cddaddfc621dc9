"""The value of an expression, or a placeholder for it."""

import math
import operator
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from veneer.files.source import Source, SourceError, read_source
from veneer.repository.terraform import functions, interpolation
from veneer.repository.terraform.interpolation import Piece, Section
from veneer.repository.terraform.syntax import HEREDOCS, Node, heredoc_body
from veneer.repository.terraform.values import (
    EvaluationError,
    Lazy,
    as_bool,
    as_number,
    as_set,
    as_string,
    concrete,
    derived,
    is_known,
    is_unknown,
    object_from,
    pairs,
    text_from,
    unknown,
)
from veneer.repository.walk import folders_above, real

MAX_STEPS = 500_000  # expressions evaluated, for one root module
_FAILURES = (EvaluationError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_ON_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    "PLUS": operator.add,
    "MINUS": operator.sub,
    "ASTERISK": operator.mul,
    "SLASH": operator.truediv,
    "PERCENT": math.fmod,
    "LT": operator.lt,
    "GT": operator.gt,
    "LEQ": operator.le,
    "GEQ": operator.ge,
}


class TooMuchError(Exception):
    pass


@dataclass
class Run:
    """One evaluation of a root module. A condition that can't be known is taken to hold, unless `denied`."""

    folder: Path
    name: Callable[[Path], str]
    denied: str = ""
    conditions: dict[str, str] = field(default_factory=dict)  # each that was met, and how it is written
    read: set[Path] = field(default_factory=set)
    steps: int = 0

    def assume(self, condition: str, written: str) -> bool:
        self.conditions.setdefault(condition, " ".join(written.split()))
        return condition != self.denied

    def path(self, name: str) -> Path:
        """Only the repository's own files are read."""
        *_, top = folders_above(self.folder / "_")
        if not (path := real(self.folder / name)).is_relative_to(top):
            raise EvaluationError
        return path

    def file(self, name: str) -> Source:
        if not os.path.isfile(path := self.path(name)):  # noqa: PTH113 (Path.is_file can raise)
            raise EvaluationError
        self.read.add(path)
        return read_source(path)._replace(name=self.name(path))

    def files(self, folder: str, pattern: str) -> list[str]:
        top = self.path(folder)
        return sorted(path.relative_to(top).as_posix() for path in top.glob(pattern) if path.is_file())


@dataclass(frozen=True)
class Scope:
    run: Run
    lookup: Callable[[str], Any] = unknown  # of a name that `names` lacks
    names: Mapping[str, Any] = field(default_factory=dict)
    trying: bool = False  # inside `try` or `can`, where a failure must show

    def given(self, **names: Any) -> "Scope":
        return replace(self, names={**self.names, **names})

    def value(self, node: Node) -> Any:
        return concrete(self._lazily(node))

    def text_of(self, name: str) -> str:
        source = self.run.file(name)
        return text_from(source.text, source)

    def template(self, source: Source, names: Mapping[str, Any]) -> str:
        scope = Scope(self.run, names=names)
        return text_from(scope._rendered(interpolation.of_template(source)), source)

    def _lazily(self, node: Node) -> Any:
        self.run.steps += 1
        if self.run.steps > MAX_STEPS:
            raise TooMuchError
        try:
            return _RULES[node.kind](self, node)
        except _FAILURES:
            if self.trying:
                raise EvaluationError from None
            return unknown(node.text)

    def _name(self, node: Node) -> Any:
        return self.names[node.text] if node.text in self.names else self.lookup(node.text)

    def _string(self, node: Node) -> Any:
        if [part.kind for part in node.parts] == ["interpolation"]:  # it keeps its type
            return self.value(node.parts[0].parts[0])
        return self._rendered(interpolation.of_string(node))

    def _heredoc(self, node: Node) -> str:
        body = heredoc_body(node)
        return text_from(self._rendered(interpolation.of_template(body, node.kind.endswith("trim"))), body)

    def _rendered(self, pieces: Sequence[Piece]) -> str:
        return "".join(map(self._piece, pieces))

    def _piece(self, piece: Piece) -> str:
        if isinstance(piece, str):
            return piece
        if not isinstance(piece, Section):
            value = self.value(piece.parts[0])
            return as_string(value) if isinstance(value, str | int | float) else unknown(piece.parts[0].text)
        if piece.start.kind == "template_for_start":
            return "".join(scope._rendered(piece.body) for scope in self._loop(piece.start))
        return self._rendered(piece.body if self._holds(piece.start.parts[0]) else piece.otherwise)

    def _holds(self, condition: Node) -> bool:
        if condition.kind == "unary_op" and "NOT" in condition.tokens:  # so that `a` and `!a` never both hold
            return not self._holds(condition.parts[0])
        value = self.value(condition)
        return as_bool(value) if is_known(value) else self.run.assume(value, condition.text)

    def _loop(self, intro: Node) -> Iterator["Scope"]:
        *names, collection = intro.parts
        for pair in pairs(self.value(collection)):
            yield self.given(**dict(zip([name.text for name in reversed(names)], pair[::-1], strict=False)))

    def _members(self, node: Node) -> Iterator["Scope"]:
        """Of a `for` expression: those that its `if` keeps."""
        last = node.parts[-1]
        return (s for s in self._loop(node.parts[0]) if last.kind != "for_cond" or s._holds(last.parts[0]))

    def _for_list(self, node: Node) -> Any:
        if is_unknown(collection := self.value(node.parts[0].parts[-1])):
            return derived(node.text, collection)
        return [scope.value(node.parts[1]) for scope in self._members(node)]

    def _for_mapping(self, node: Node) -> Any:
        result: dict[str, Any] = {}
        for scope in self._members(node):
            key, value = as_string(scope.value(node.parts[1])), scope.value(node.parts[2])
            result[key] = [*result.get(key, ()), value] if "ELLIPSIS" in node.tokens else value
        return result

    def _object(self, node: Node) -> Any:
        bare = ("identifier", "keyword", "literal_value")
        members = {
            key.text if key.kind in bare else as_string(self.value(key)): self.value(value)
            for key, value in (member.parts for member in node.parts)
        }
        return object_from(members, node)

    def _conditional(self, node: Node) -> Any:
        condition, *branches = node.parts
        if not is_known(value := self.value(condition)):
            # A branch that is itself unknown is most often what the condition tests: the other may be a stub.
            results = [self.value(branch) for branch in branches]
            if any(map(is_unknown, results)):
                return derived("if", value, results)
            # Likewise one with unknown parts, beside an empty one. Its placeholders say what is open.
            if len(filled := [each for each in results if each]) == 1 and _mentions(filled[0], value):
                return filled[0]
        return self.value(branches[0 if self._holds(condition) else 1])

    def _binary(self, node: Node) -> Any:
        sign, right_node = node.parts[1].parts
        name, left = sign.tokens[0], self.value(node.parts[0])
        if name in ("DOUBLE_AMP", "DOUBLE_PIPE"):
            decisive = name == "DOUBLE_PIPE"
            if is_known(left) and as_bool(left) is decisive:
                return decisive
            right = self.value(right_node)
            if is_known(right) and as_bool(right) is decisive:
                return decisive
            return not decisive if is_known([left, right]) else derived(name, left, right)
        right = self.value(right_node)
        against_null = None in (left, right) and not (is_unknown(left) or is_unknown(right))
        if not (is_known([left, right]) or against_null):
            return derived(name, left, right)
        if name in ("DOUBLE_EQ", "NEQ"):
            return (left == right) is (name == "DOUBLE_EQ")
        result = _ON_NUMBERS[name](as_number(left), as_number(right))
        return result if isinstance(result, bool) else as_number(result)

    def _unary(self, node: Node) -> Any:
        if not is_known(value := self.value(node.parts[0])):
            return derived(node.tokens[0], value)
        return not as_bool(value) if "NOT" in node.tokens else -as_number(value)

    def _traversal(self, node: Node) -> Any:
        return self._step(self._lazily(node.parts[0]), node.parts[1])

    def _step(self, value: Any, step: Node) -> Any:
        if step.kind in ("attr_splat", "full_splat"):
            if is_unknown(value := concrete(value)):
                return derived(step.text, value)
            members = value if isinstance(value, list) else [] if value is None else [value]
            for each in step.parts:
                members = [concrete(self._step(member, each)) for member in members]
            return members
        key = self.value(step.parts[0]) if step.kind == "braces_index" else step.text.lstrip(". ")
        if not is_known(key) and not (isinstance(value, dict) and key in value):
            return derived("index", concrete(value), key)
        if isinstance(value, Lazy):
            return value.get(as_string(key))
        if is_unknown(value):
            name, mark, digest = value[2:-1].partition("~")
            return unknown(f"{name}.{key}{mark}{digest}")
        if isinstance(value, list):
            return value[int(key)]
        open_ended = as_string(key) not in value and any(map(is_unknown, value))
        return derived("index", value, key) if open_ended else value[as_string(key)]

    def _call(self, node: Node) -> Any:
        name = [part.text for part in node.parts if part.kind == "identifier"][-1]
        listed = node.parts[-1]
        nodes = listed.parts if listed.kind == "arguments" else ()
        if name in ("try", "can"):
            return self._first_that_works(name, nodes)
        arguments = [self.value(each) for each in nodes]
        if "ELLIPSIS" in listed.tokens and isinstance(arguments[-1], list):
            arguments += arguments.pop()
        if name in _OF_FILES and not any(map(is_unknown, arguments)):
            return _OF_FILES[name](self, *arguments)
        return functions.call(name, arguments)

    def _first_that_works(self, name: str, nodes: Sequence[Node]) -> Any:
        for node in nodes:
            with suppress(EvaluationError):
                value = replace(self, trying=True).value(node)
                return value if name == "try" else derived(name, value) if is_unknown(value) else True
        if name == "try":
            raise EvaluationError
        return False


def _mentions(value: Any, condition: str) -> bool:
    """Whether it holds the unknown that the condition is computed from."""
    return isinstance(value, dict | list) and condition.partition("~")[0].removesuffix("}") in repr(value)


def _template_string(scope: Scope, text: str, names: Mapping[str, Any]) -> str:
    origin = getattr(text, "origin", None)
    try:
        return text_from(scope.template(Source("", str(text)), names), origin)
    except SourceError:
        raise EvaluationError from None


_OF_FILES: dict[str, Callable[..., Any]] = {
    "file": Scope.text_of,
    "templatefile": lambda scope, name, names: scope.template(scope.run.file(name), names),
    "templatestring": _template_string,
    "fileset": lambda scope, folder, pattern: as_set(scope.run.files(folder, pattern)),
    "fileexists": lambda scope, name: scope.run.path(name).is_file(),
}
_RULES: dict[str, Callable[[Scope, Node], Any]] = {
    "identifier": Scope._name,
    "literal_value": lambda _, node: {"true": True, "false": False, "null": None}[node.text],
    **dict.fromkeys(("int_lit", "float_lit"), lambda _, node: as_number(node.text)),
    "string": Scope._string,
    **dict.fromkeys(HEREDOCS, Scope._heredoc),
    "expr_term": lambda scope, node: scope._lazily(node.parts[0]),  # in parentheses
    "tuple": lambda scope, node: [scope.value(member) for member in node.parts],
    "object": Scope._object,
    "for_tuple_expr": Scope._for_list,
    "for_object_expr": Scope._for_mapping,
    "conditional": Scope._conditional,
    "binary_op": Scope._binary,
    "unary_op": Scope._unary,
    "function_call": Scope._call,
    **{f"{kind}_expr_term": Scope._traversal for kind in ("index", "get_attr", "attr_splat", "full_splat")},
}
