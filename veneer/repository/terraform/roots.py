"""Pools as each root module would apply them, with each of its tfvars files."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from veneer.files.source import Place, SourceError, read_source
from veneer.repository.embedded import Item
from veneer.repository.found import Found
from veneer.repository.manifests import KARPENTER_MENTION, POOL_SETTINGS
from veneer.repository.releases import Release, inline
from veneer.repository.rendering import Files, Rendered, with_karpenters
from veneer.repository.terraform.definitions import PLAN_COMMAND, objects_among
from veneer.repository.terraform.expressions import Run, Scope, TooMuchError
from veneer.repository.terraform.modules import MODULE_SUFFIXES, Module, arguments_of, files_of
from veneer.repository.terraform.syntax import Block, parse
from veneer.repository.terraform.values import as_string, is_unknown, pairs
from veneer.repository.walk import Entry, folders_above, real
from veneer.text import clip

MAX_CONDITIONS = 16  # that can't be known, and are each tried both ways
# Parsing is slow, so these say which folders are worth it.
_APPLIES = re.compile(r"manifest|helm_release|templatefile|node_?pool", re.IGNORECASE)
_LOCAL_SOURCE = re.compile(r'\bsource\s*=\s*"(\.\.?/[^"]*)"')
_META_ARGUMENTS = ("count", "for_each", "depends_on", "provider", "providers", "triggers", "triggers_replace")


class _Folders:
    """Which modules may lead to a pool, as far as their text shows."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._text, self._near_pools = cache(self._read), cache(self._folders_above_pools)
        self._relevant: dict[Path, bool] = {}

    def children(self, folder: Path) -> set[Path]:
        return {real(folder / source) for source in _LOCAL_SOURCE.findall(self._text(folder))}

    def relevant(self, folder: Path) -> bool:
        if folder not in self._relevant:
            self._relevant[folder] = False  # for a cycle
            text = self._text(folder)
            named = "karpenter" in f"{folder.name} {text}".lower()
            own = _APPLIES.search(text) and (named or folder in self._near_pools())
            self._relevant[folder] = bool(own) or any(map(self.relevant, self.children(folder)))
        return self._relevant[folder]

    def _folders_above_pools(self) -> set[Path]:
        paths = with_karpenters(entry.real for entry in self._entries if entry.suffix != ".md")
        return {folder for path in paths for folder in folders_above(path)}

    @staticmethod
    def _read(folder: Path) -> str:
        texts = []
        for path in files_of(folder):
            with suppress(SourceError):
                texts.append(read_source(path).text)
        return "\n".join(texts)


class _Outcome(NamedTuple):
    items: list[Item]
    releases: list[Release]
    modules: set[Path]


def evaluated(entries: Sequence[Entry], files: Files) -> Iterator[Rendered]:
    """A module that another calls is judged with its caller's arguments, and not by itself."""
    given = dict.fromkeys(
        entry.real.parent for entry in entries if entry.suffix in (*MODULE_SUFFIXES, ".tfvars")
    )
    folders, done = _Folders(entries), set[Path]()
    called = {child for folder in given for child in folders.children(folder)}
    variables = [entry.real for entry in entries if entry.suffix == ".tfvars"]
    for folder in sorted(given, key=called.__contains__):
        if folder not in done and folders.relevant(folder):
            for label, sets in _variable_sets(folder, variables, files):
                rendered, visited = _rendered(folder, label, sets, folders, files)
                done |= visited
                yield rendered


def _variable_sets(root: Path, variables: list[Path], files: Files) -> Iterator[tuple[str, list[Path]]]:
    """Terraform loads some tfvars by itself. Each other one under the root stands for an environment."""
    always = [
        path for path in (root / "terraform.tfvars", *sorted(root.glob("*.auto.tfvars"))) if path.is_file()
    ]
    name = f"Terraform in {files.name(root)}".removesuffix(" in .")
    chosen = [
        path
        for path in variables
        if path not in always
        and "backend" not in path.name
        and next(filter(files_of, folders_above(path)), None) == root
    ]
    for path in chosen:
        yield f"{name} with {path.relative_to(root)}", [*always, path]
    if not chosen:
        yield name, always


def _rendered(
    root: Path, label: str, variables: list[Path], folders: _Folders, files: Files
) -> tuple[Rendered, set[Path]]:
    first = Run(root, files.name)
    runs, total = [first], _Outcome([], [], set())
    for run in runs:
        assumed = f" (if {clip(first.conditions[run.denied], 80)} is false)" if run.denied else ""
        outcome = _Evaluation(run, label + assumed, folders, files).of(variables)
        if run.denied:  # what that switches off has been judged as switched on
            outcome.items[:] = [i for i in outcome.items if not (isinstance(i, Found) and i.dormant)]
        if _new(outcome, total):
            total.items.extend(_marked(item, label + assumed, run.denied) for item in outcome.items)
            total.releases.extend(outcome.releases)
        total.modules.update(outcome.modules)
        if run is first:
            runs += [Run(root, files.name, condition) for condition in list(run.conditions)[:MAX_CONDITIONS]]
    if len(first.conditions) > MAX_CONDITIONS:
        problem = (
            f"only {MAX_CONDITIONS} of its unknown conditions are tried both ways. Run `{PLAN_COMMAND}`."
        )
        total.items.append(SourceError(Place(files.name(root)), problem, fatal=False))
    # A file that was read, and gave no object, is left to stand for itself.
    holders = {real(item.place.file) for item in total.items}
    read = {path for run in runs for path in run.read if total.releases or not with_karpenters([path])}
    covers = holders | (read | set(variables) if total.items or total.releases else set())
    return Rendered(total.items, covers, releases=total.releases), total.modules


def _new(outcome: _Outcome, total: _Outcome) -> bool:
    """Most conditions change nothing that is judged."""

    def essence(each: _Outcome) -> set[str]:
        objects = (repr(item.value) if isinstance(item, Found) else str(item) for item in each.items)
        return {*objects, *(repr((release.values, release.flags)) for release in each.releases)}

    return not essence(outcome) <= essence(total)


def _marked(item: Item, label: str, denied: str) -> Item:
    if isinstance(item, SourceError):
        return item
    return item._replace(rendering=label, command=PLAN_COMMAND, alternative=bool(denied))


class _Evaluation:
    def __init__(self, run: Run, label: str, folders: _Folders, files: Files) -> None:
        self._run, self._label, self._folders, self._files = run, label, folders, files
        self._outcome = _Outcome([], [], set())

    def of(self, variables: list[Path]) -> _Outcome:
        root, arguments = self._run.folder, dict[str, Callable[[], Any]]()
        try:
            for path in variables:
                settings = parse(read_source(path)._replace(name=self._files.name(path)))
                arguments.update(arguments_of(settings, Scope(self._run)))
            self._module(Module(root, self._run, arguments), (), dormant=False)
        except SourceError as error:
            self._outcome.items.append(error)
        except (TooMuchError, RecursionError):
            problem = f"this takes too much work to evaluate. Run `{PLAN_COMMAND}`."
            self._outcome.items.append(SourceError(Place(self._files.name(root)), problem))
        return self._outcome

    def _module(self, module: Module, callers: tuple[Path, ...], dormant: bool) -> None:
        self._outcome.modules.add(module.folder)
        for block in module.blocks:
            folder = module.folder_of(block) if block.kind == "module" else None
            if folder and folder not in callers and self._folders.relevant(folder):
                for each in module.instances(block):
                    child = module.child(block, folder, each.scope)
                    self._module(child, (*callers, module.folder), dormant or each.dormant)
            elif not folder and _may_apply(block):
                for each in module.instances(block):
                    self._resource(block, each.scope, dormant or each.dormant)
        # No resource uses these, so something else may apply them, by way of an output.
        for name, node in module.locals.items():
            if ("local", name) not in module.evaluated and KARPENTER_MENTION.search(node.text):
                self._collect(module.local(name), node.source.place(node.start), dormant)

    def _resource(self, block: Block, scope: Scope, dormant: bool) -> None:
        place = block.node.source.place(block.node.start)
        try:
            settings = _settings(block, scope)
        except SourceError as error:  # in a template, which may have nothing to do with Karpenter
            self._outcome.items.append(SourceError(error.place, error.problem, fatal=False))
            return
        if block.labels[0] == "helm_release" and (release := self._release(block, settings, place)):
            self._outcome.releases.append(release)
        elif not self._collect(settings, place, dormant) and POOL_SETTINGS.search(str(settings)):
            problem = "these look like settings for a NodePool that a remote chart or module makes, unjudged."
            self._outcome.items.append(SourceError(place, problem, fatal=False))

    def _collect(self, value: Any, place: Place, dormant: bool) -> bool:
        items = list(objects_among(value, place, lambda name: self._files.items(real(name))))
        self._outcome.items.extend(i._replace(dormant=dormant) if isinstance(i, Found) else i for i in items)
        return bool(items)

    def _release(self, block: Block, settings: dict[str, Any], place: Place) -> Release | None:
        """Of a chart in this repository."""
        chart = real(self._run.folder / str(settings.get("repository") or "") / str(settings.get("chart")))
        if not os.path.isfile(chart / "Chart.yaml"):  # noqa: PTH113 (Path.is_file can raise)
            return None
        values = _listed(settings.get("values"))
        sets = [each for name in ("set", "set_list", "set_sensitive") for each in _listed(settings.get(name))]
        return Release(
            chart,
            f"{'.'.join(block.labels)} of {self._label}",
            tuple(inline(str(each), place) for each in values if not is_unknown(each)),
            tuple(_as_flag(each) for each in sets if isinstance(each, dict)),
            str(settings.get("name")),
            real(place.file),
            tuple(filter(is_unknown, [*values, *sets])),
        )


def _may_apply(block: Block) -> bool:
    return block.kind == "module" or (block.kind == "resource" and not block.labels[0].startswith("aws_"))


def _settings(block: Block, scope: Scope) -> dict[str, Any]:
    """Its attributes, with a list for each kind of block inside it."""
    settings = {
        name: scope.value(node) for name, node in block.attributes.items() if name not in _META_ARGUMENTS
    }
    for inner in block.blocks:
        name, made = inner.kind, [(inner, scope)]
        if inner.kind == "dynamic" and inner.blocks and "for_each" in inner.attributes:
            name, members = inner.labels[0], scope.value(inner.attributes["for_each"])
            iterator = inner.attributes["iterator"].text if "iterator" in inner.attributes else name
            listed = pairs(members) if isinstance(members, dict | list) or is_unknown(members) else []
            made = [(inner.blocks[0], scope.given(**{iterator: {"key": k, "value": v}})) for k, v in listed]
        settings[name] = [*_listed(settings.get(name)), *(_settings(*each) for each in made)]
    return settings


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_flag(setting: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        return as_string(value) if isinstance(value, str | int | float) else "null"

    value = setting.get("value")
    written = text(value)
    if isinstance(value, list):  # helm would end the list at a placeholder's brace
        written = "{" + ",".join(text(each).replace("}", "\\}") for each in value) + "}"
    return f"{'--set-string' if setting.get('type') == 'string' else '--set'}={setting.get('name')}={written}"
