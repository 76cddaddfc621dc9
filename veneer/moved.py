"""Keeps every released module importable, with its names, wherever its code has gone since."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# A released module, and the modules that now hold what it held. All are under `veneer`.
MOVED = {
    "cli.explain_inputs": ["cli.explain_prices"],
    "clients.lumina": ["sources.lumina.queries"],
    "config": ["config.section", "config.guardrails", "config.sources", "config.steering"],
    "doctor.result": ["diagnosis"],
    "explain.price_metric": ["sources.offerings"],
    "files.scrape": ["sources.lumina.scrape"],
    "karpenter.allocatable": ["scheduling.allocatable", "karpenter.nodeclass"],
    "karpenter.fit": ["scheduling.fit"],
    "karpenter.launch": ["scheduling.launch"],
    "karpenter.packing": ["scheduling.packing"],
    "karpenter.provisioning": ["scheduling.provisioning"],
    "karpenter.repricing": ["scheduling.repricing"],
    "karpenter.selection": ["scheduling.selection"],
    "karpenter.selector": ["scheduling.selector"],
    "karpenter.taints": ["scheduling.taints"],
    "karpenter.workload": ["scheduling.workload"],
    "policy.grammar": ["preferences.grammar"],
    "policy.preferences": ["preferences.annotations"],
    "savings.commitments": ["savings.steering.choices"],
    "savings.damping": ["savings.steering.settling"],
    "savings.decisions": ["savings.steering.decisions"],
    "savings.draw": ["savings.commitments.draw"],
    "savings.headroom": ["savings.commitments.room"],
    "savings.ledger": ["savings.commitments.ledger"],
    "savings.lumina": ["sources.lumina.series", "sources.lumina.reading", "savings.commitments.usage"],
    "savings.overlays": ["savings.steering.overlays", "savings.steering.preferred", "savings.steering.marks"],
    "savings.problems": ["savings.steering.problems"],
    "savings.usage": ["savings.commitments.usage"],
}


def names_of(module: str) -> Callable[[str], object]:
    """A `__getattr__` for a released module, which finds the names that have left it."""

    def find(name: str) -> object:
        for home in () if name.startswith("_") else MOVED[module.removeprefix("veneer.")]:
            if name in (names := vars(import_module(f"veneer.{home}"))):
                return names[name]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _Finder:
    """Stands in for the released modules whose file is gone. It is asked last, so a file always wins."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        return ModuleSpec(name, self) if package == "veneer" and module in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = names_of(module.__name__)


def install() -> None:
    sys.meta_path.append(_Finder())
