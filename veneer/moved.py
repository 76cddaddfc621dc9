"""Keeps every released module importable, with its names, wherever its code has gone since."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# A released module, and the modules that now hold what it held. All are under `veneer`, and the first
# that has a name wins.
MOVED = {
    "cli.explain_inputs": ["cli.explain.workloads", "cli.explain.price_sources"],
    "cli.explain_prices": ["cli.explain.price_sources"],
    "cli.explain_report": ["cli.explain.report"],
    "cli.impact_inputs": ["cli.impact.change"],
    "cli.impact_report": ["cli.impact.report"],
    "cli.judging": ["repository.judging", "cli.paths"],
    "cli.sarif": ["cli.check.sarif"],
    "cli.savings_chart": ["cli.savings.bars"],
    "cli.savings_report": ["cli.savings.report"],
    "cli.status_report": ["cli.status.report"],
    "cli.status_tables": ["cli.status.tables"],
    "cli.verdicts": ["repository.verdicts"],
    "clients.lumina": ["sources.lumina.queries"],
    "config": ["config.section", "config.guardrails", "config.sources", "config.steering"],
    "doctor.result": ["diagnosis"],
    "explain.price_metric": ["sources.offerings"],
    "files.diff": ["repository.unified_diff"],
    "files.embedded": ["repository.embedded"],
    "files.found": ["repository.found"],
    "files.helm": ["repository.helm"],
    "files.kustomization": ["repository.kustomization"],
    "files.kustomize": ["repository.kustomize"],
    "files.limits": ["files.yaml_limits"],
    "files.manifests": ["repository.manifests"],
    "files.placeholders": ["repository.placeholders"],
    "files.prices": ["files.price_csv"],
    "files.rendering": ["repository.rendering"],
    "files.replace": ["repository.replace"],
    "files.repository": ["repository.survey"],
    "files.rewrite": ["repository.rewrite"],
    "files.scrape": ["first_release", "sources.lumina.scrape"],
    "files.templates": ["repository.templates"],
    "files.walk": ["repository.walk"],
    "karpenter.allocatable": ["scheduling.allocatable", "karpenter.nodeclass"],
    "karpenter.fit": ["scheduling.fit"],
    "karpenter.launch": ["scheduling.launch"],
    "karpenter.packing": ["scheduling.packing"],
    "karpenter.prices": ["karpenter.pricing"],
    "karpenter.provisioning": ["scheduling.provisioning"],
    "karpenter.repricing": ["scheduling.repricing"],
    "karpenter.selection": ["scheduling.selection"],
    "karpenter.selector": ["scheduling.selector"],
    "karpenter.taints": ["scheduling.taints"],
    "karpenter.workload": ["scheduling.workload"],
    "policy.grammar": ["preferences.grammar"],
    "policy.preferences": ["preferences.annotations"],
    "reconciler.diff": ["savings.steering.writes", "savings.steering.patches"],
    "savings.commitments": ["savings.steering.memory"],
    "savings.commitments.sizes": ["savings.commitments.flexibility"],
    "savings.damping": ["first_release", "savings.steering.discount.settling"],
    "savings.decisions": ["first_release", "savings.steering.discount.thresholds"],
    "savings.draw": ["savings.commitments.draw"],
    "savings.headroom": ["savings.commitments.room"],
    "savings.ledger": ["first_release", "savings.commitments.ledger"],
    "savings.lumina": ["sources.lumina.series", "sources.lumina.reading", "savings.commitments.usage"],
    "savings.money": ["savings.accounting.idle"],
    "savings.overlays": [
        "savings.steering.discount.commitment_overlays",
        "preferences.overlays",
        "karpenter.stamps",
    ],
    "savings.steering.cover.decision": ["savings.steering.cover.pools"],
    "savings.steering.cover.sharing": [],
    "savings.steering.cover.sizing": [],
    "savings.problems": ["savings.steering.problems"],
    "savings.recovery": ["savings.accounting.recovery"],
    "savings.steering.choices": ["savings.steering.memory"],
    "savings.steering.cover.discount": ["savings.steering.discount.cover_overlays"],
    "savings.steering.decisions": ["savings.steering.discount.thresholds"],
    "savings.steering.marks": ["karpenter.stamps"],
    "savings.steering.overlays": ["savings.steering.discount.commitment_overlays"],
    "savings.steering.preferred": ["preferences.overlays"],
    "savings.steering.settling": ["savings.steering.discount.settling"],
    "savings.usage": ["first_release", "savings.commitments.usage"],
    "sources.aws.prices": ["sources.aws.price_list"],
    "sources.aws.reading": ["sources.aws.view"],
}


def names_of(module: str) -> Callable[[str], object]:
    """A `__getattr__` for a released module, which finds the names that have left it."""

    def find(name: str) -> object:
        # `from package import submodule` asks here first. Importing the homes then could close a cycle.
        stayed = name.startswith("_") or (
            "__path__" in vars(sys.modules[module]) and find_spec(f"{module}.{name}")
        )
        for home in () if stayed else MOVED[module.removeprefix("veneer.")]:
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
