"""What the names in a module stand for: its variables, locals, resources and the modules that it calls."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from veneer.files.source import Source, SourceError, read_source
from veneer.repository.terraform.expressions import Run, Scope
from veneer.repository.terraform.functions import call
from veneer.repository.terraform.syntax import Block, Node, parse
from veneer.repository.terraform.values import (
    EvaluationError,
    Lazy,
    as_bool,
    as_number,
    as_set,
    as_string,
    is_known,
    is_unknown,
    pairs,
    unknown,
)
from veneer.repository.walk import real

MODULE_SUFFIXES = (".tf", ".tofu")
_MAX_COUNT = 1024
_PRIMITIVES: dict[str, Callable[[Any], Any]] = {"string": as_string, "number": as_number, "bool": as_bool}

Arguments = Mapping[str, Callable[[], Any]]


class Instance(NamedTuple):
    """Of a resource or a module, with its `each` or `count`."""

    scope: Scope
    dormant: bool = False  # there are none, and this is what one would be


def files_of(folder: Path) -> list[Path]:
    return sorted(path for suffix in MODULE_SUFFIXES for path in folder.glob(f"*{suffix}") if path.is_file())


class Module:
    def __init__(self, folder: Path, run: Run, arguments: Arguments) -> None:
        self.folder, self._run, self._arguments = folder, run, arguments
        self.scope = Scope(run, self._lookup)
        self.blocks: list[Block] = []
        for path in files_of(folder):
            with suppress(SourceError):  # it is reported as a file, and what it defines stays unknown
                self.blocks += parse(read_source(path)._replace(name=run.name(real(path)))).blocks
        self._named = {(block.kind, *block.labels): block for block in self.blocks}
        self.locals = {k: v for b in self.blocks if b.kind == "locals" for k, v in b.attributes.items()}
        self.evaluated: dict[tuple[str, ...], Any] = {}

    def instances(self, block: Block) -> list[Instance]:
        if count := block.attributes.get("count"):
            number = self.scope.value(count)
            indexes = range(min(number, _MAX_COUNT)) if isinstance(number, int) else [unknown("count.index")]
            found = [Instance(self.scope.given(count={"index": index})) for index in indexes]
            return found or [Instance(self.scope.given(count={"index": 0}), dormant=True)]
        if each := block.attributes.get("for_each"):
            members = self.scope.value(each)
            members = as_set(members) if isinstance(members, list) else members
            listed = pairs(members) if isinstance(members, dict | list) or is_unknown(members) else []
            found = [Instance(self.scope.given(each={"key": key, "value": value})) for key, value in listed]
            return found or [Instance(self.scope.given(each=unknown("each")), dormant=True)]
        return [Instance(self.scope)]

    def folder_of(self, called: Block) -> Path | None:
        """None for a module that Terraform would download."""
        source = self.scope.value(called.attributes["source"]) if "source" in called.attributes else ""
        local = isinstance(source, str) and source.startswith(("./", "../"))
        return real(self.folder / source) if local and os.path.isdir(self.folder / source) else None  # noqa: PTH112

    def child(self, called: Block, folder: Path, scope: Scope) -> "Module":
        return Module(folder, self._run, arguments_of(called, scope))

    def local(self, name: str) -> Any:
        node = self.locals.get(name)
        return self._once(
            ("local", name), lambda: self.scope.value(node) if node else unknown(f"local.{name}")
        )

    def _once(self, key: tuple[str, ...], evaluate: Callable[[], Any]) -> Any:
        if key not in self.evaluated:
            self.evaluated[key] = unknown(".".join(key))  # for a cycle
            self.evaluated[key] = evaluate()
        return self.evaluated[key]

    def _lookup(self, name: str) -> Any:
        if name == "path":
            return {"module": os.path.relpath(self.folder, self._run.folder), "root": ".", "cwd": "."}
        getters: dict[str, Callable[[str], Any]] = {
            "var": lambda label: self._once(("var", label), lambda: self._variable(label)),
            "local": self.local,
            "module": lambda label: self._block("module", label),
            "data": lambda kind: Lazy(f"data.{kind}", lambda label: self._block("data", kind, label)),
        }
        return Lazy(name, getters.get(name, lambda label: self._block("resource", name, label)))

    def _variable(self, name: str) -> Any:
        declared = self._named.get(("variable", name))
        settings = declared.attributes if declared else {}
        value = self._arguments[name]() if name in self._arguments else None
        refuses_null = "nullable" in settings and self.scope.value(settings["nullable"]) is False
        if name not in self._arguments or (value is None and refuses_null):
            value = self.scope.value(settings["default"]) if "default" in settings else unknown(f"var.{name}")
        return _conformed(value, settings["type"], self.scope) if "type" in settings else value

    def _block(self, *key: str) -> Any:
        name = ".".join(key).removeprefix("resource.")
        if not (block := self._named.get(key)):
            return unknown(name)
        if "for_each" in block.attributes:
            return unknown(name)
        if "count" in block.attributes:
            return self._once(
                key, lambda: [self._attributes(block, name, i.scope) for i in self.instances(block)]
            )
        return self._attributes(block, name, self.scope)

    def _attributes(self, block: Block, name: str, scope: Scope) -> Lazy:
        """What is configured is known. What a provider computes is not, but for some that only read files."""

        def get(attribute: str) -> Any:
            if block.kind == "module":
                folder = self.folder_of(block)
                return (
                    self.child(block, folder, scope)._output(attribute)
                    if folder
                    else unknown(f"{name}.{attribute}")
                )
            if attribute in block.attributes:
                return scope.value(block.attributes[attribute])
            settings = {
                key: scope.value(node) for key, node in block.attributes.items() if block.kind == "data"
            }
            if read := _READERS.get((block.labels[0], attribute)):
                return read(scope, settings)
            return unknown(
                f"{name}.{attribute}", *([settings, block.node.text] if block.kind == "data" else [])
            )

        return Lazy(
            name, lambda attribute: self._once((name, repr(scope.names), attribute), lambda: get(attribute))
        )

    def _output(self, name: str) -> Any:
        declared = self._named.get(("output", name))
        return self.scope.value(declared.attributes["value"]) if declared else unknown(f"output.{name}")


def arguments_of(block: Block, scope: Scope) -> Arguments:
    def later(node: Node) -> Callable[[], Any]:
        return lambda: scope.value(node)

    return {name: later(node) for name, node in block.attributes.items()}


def _conformed(value: Any, wanted: Node, scope: Scope) -> Any:
    """As a variable's type converts it, with the defaults of its optional attributes."""
    if value is None or is_unknown(value):
        return value
    if wanted.kind != "function_call" or not (inner := wanted.parts[-1].parts):
        with suppress(EvaluationError, KeyError, TypeError, ValueError):
            return _PRIMITIVES[wanted.text](value) if is_known(value) else value
        return value
    name = wanted.parts[0].text
    if name == "optional":
        return _conformed(value, inner[0], scope)
    if name in ("list", "set") and isinstance(value, list):
        members = [_conformed(member, inner[0], scope) for member in value]
        return as_set(members) if name == "set" else members
    if name == "map" and isinstance(value, dict):
        return {key: _conformed(member, inner[0], scope) for key, member in value.items()}
    if name == "object" and isinstance(value, dict) and not any(map(is_unknown, value)):
        return dict(_attributes_of(value, inner[0], scope))
    return value


def _attributes_of(value: dict[str, Any], wanted: Node, scope: Scope) -> Iterator[tuple[str, Any]]:
    for key, kind in (member.parts for member in wanted.parts):
        given = value.get(name := key.text.strip('"'))
        if given is None and kind.text.startswith("optional") and len(inner := kind.parts[-1].parts) == 2:
            given = scope.value(inner[1])
        yield name, _conformed(given, kind, scope)


def _documents(text: str) -> list[Any]:
    return [each for each in call("split", ["\n---", text]) if each.strip("-\r\n ")]


def _path_documents(scope: Scope, settings: dict[str, Any]) -> list[Any]:
    run, names = scope.run, settings.get("vars") or {}
    pattern = os.path.normpath(settings["pattern"])
    sources = map(run.file, run.files(".", pattern))
    return [document for source in sources for document in _documents(scope.template(source, names))]


def _keyed(documents: list[Any]) -> dict[str, Any]:
    return {str(index): document for index, document in enumerate(documents)}


def _rendered(scope: Scope, settings: dict[str, Any]) -> str:
    template = settings["template"]
    return scope.template(
        getattr(template, "origin", None) or Source("", template), settings.get("vars") or {}
    )


# Data sources that need no provider's knowledge: the type, and the attribute that it computes.
_READERS: dict[tuple[str, str], Callable[[Scope, dict[str, Any]], Any]] = {
    ("kubectl_file_documents", "documents"): lambda _, settings: _documents(settings["content"]),
    ("kubectl_file_documents", "manifests"): lambda _, settings: _keyed(_documents(settings["content"])),
    ("kubectl_path_documents", "documents"): _path_documents,
    ("kubectl_path_documents", "manifests"): lambda scope, settings: _keyed(_path_documents(scope, settings)),
    ("template_file", "rendered"): _rendered,
    ("local_file", "content"): lambda scope, settings: scope.text_of(settings["filename"]),
}
