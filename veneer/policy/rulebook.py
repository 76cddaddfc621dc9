"""The rules that are switched on, with their code.

A rule's module defines any of:

- `guardrail(config, node_class)`: a Guardrail, which judges instance types and can be fixed.
- `check(subject)`: findings about a NodePool.
- `check_offline(subject)`: likewise, for what the API server checks itself in a cluster.
- `OTHER_KINDS`: for each kind, a function from an `Other` to findings.

A rule with a setting reports an error for what it would deny. Its mode decides whether it does.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, Generic, NamedTuple, TypeVar

from veneer.config import Config
from veneer.config.rules import RULES, Rule
from veneer.karpenter.nodeclass import NodeClass
from veneer.policy.findings import Finding
from veneer.policy.guardrail import Guardrail
from veneer.policy.subject import Other, Subject

T = TypeVar("T")


class Entry(NamedTuple, Generic[T]):
    rule: Rule
    mode: str
    code: T


Check = Entry[Callable[[Subject], Iterable[Finding]]]


class Rulebook(NamedTuple):
    guardrails: list[Entry[Callable[[Config, NodeClass | None], Guardrail]]]
    checks: list[Check]
    offline_checks: list[Check]
    other_kinds: list[Entry[dict[str, Callable[[Other], Iterable[Finding]]]]]


def load(config: Config) -> Rulebook:
    modules = [
        Entry(rule, mode, import_module(f"veneer.policy.rules.{rule.id.replace('-', '_')}"))
        for rule in RULES
        if (mode := config.guardrails.mode_of(rule, config.network)) != "off"
    ]

    def defining(name: str) -> list[Entry[Any]]:
        return [
            Entry(rule, mode, vars(module)[name]) for rule, mode, module in modules if name in vars(module)
        ]

    return Rulebook(*map(defining, ("guardrail", "check", "check_offline", "OTHER_KINDS")))
