"""The verdict on a NodePool. `stored` is the pool that an UPDATE replaces."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import OTHER_CLOUD
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.reach import Reach, unknown_names
from veneer.policy import modes
from veneer.policy.breaches import Breach, Stored, find_breaches
from veneer.policy.findings import Finding, Verdict
from veneer.policy.guardrail import Guardrail
from veneer.policy.rules import launchable, limits, min_values, name, preference, preference_effect, values
from veneer.policy.rules.min_size import MinSize
from veneer.policy.rules.nitro import Nitro
from veneer.policy.rules.pod_density import PodDensity
from veneer.policy.subject import Subject
from veneer.preferences import annotations as preferences
from veneer.preferences.annotations import Invalid, Preference

CHECKS = (
    preference.check,
    launchable.check,
    values.check,
    preference_effect.check,
    min_values.check,
    name.check,
)
_NOTHING_STORED = Stored()


class _Inspection(NamedTuple):
    reach: Reach
    breaches: list[Breach]
    exempted: tuple[str, ...] = ()


class Policy:
    def __init__(self, config: Config, catalog: Catalog) -> None:
        settings, weights = config.guardrails, config.overlays.weights
        max_pods = settings.pod_density.max_pods
        guardrails: list[tuple[Guardrail, str]] = [
            (Nitro(settings.nitro.allow_metal), settings.nitro.mode),
            (MinSize(settings.min_size.size, max_pods), settings.min_size.mode),
            (PodDensity(max_pods), settings.pod_density.mode),
        ]
        self.catalog = catalog
        self._guardrails = [(guardrail, mode) for guardrail, mode in guardrails if mode != "off"]
        self._exemptions = settings.exempt
        self._commitment_weights = frozenset(weights.own + weights.composed)

    def mutate(self, pool: NodePool, stored: NodePool | None = None) -> Verdict:
        """The fixes to append, if any."""
        if pool.deleting or isinstance(found := self._inspect(pool, stored), Finding):
            return Verdict()
        return modes.patch(found.breaches)

    def validate(self, pool: NodePool, stored: NodePool | None = None) -> Verdict:
        """Everything that is wrong with the pool as it stands."""
        if pool.deleting:
            return Verdict()
        if isinstance(found := self._inspect(pool, stored), Finding):
            return Verdict((found._replace(severity="warning") if limits.inherited(pool, stored) else found,))
        findings = list(modes.report(found.breaches, found.reach)) if found.breaches else []
        subject = Subject(found.reach, stored, *_read_preferences(pool, stored), self._commitment_weights)
        for check in CHECKS:
            findings += check(subject)
        types = 0 if pool.provider is OTHER_CLOUD else found.reach.types.bit_count()
        return Verdict(tuple(findings), (), found.exempted, types)

    def admit(self, pool: NodePool, stored: NodePool | None = None) -> Verdict:
        """Both steps, as the API server runs them."""
        mutation = self.mutate(pool, stored)
        final = self.validate(pool.with_requirements(mutation.fixes), stored)
        return final._replace(findings=mutation.findings + final.findings, fixes=mutation.fixes)

    def audit(self, pool: NodePool) -> dict[str, int]:
        """For each guardrail that a pool breaks, how many offending types it can launch."""
        if isinstance(found := self._inspect(pool, None), Finding):
            return {}
        return {breach.guardrail.id: breach.offenders.bit_count() for breach in found.breaches}

    def _inspect(self, pool: NodePool, stored: NodePool | None) -> _Inspection | Finding:
        aws = pool.provider is not OTHER_CLOUD
        unknown = unknown_names(pool, self.catalog) if aws else []
        if excess := limits.exceeded(pool, len(unknown)):
            return excess
        if not aws:
            return _Inspection(Reach(pool, self.catalog), [])
        reach, before = self._reach(pool, stored, unknown)
        guardrails, exempted = self._guardrails_for(reach) if self._exemptions else (self._guardrails, ())
        breaches = find_breaches(guardrails, reach, before)
        return _Inspection(reach, breaches, exempted)

    def _reach(self, pool: NodePool, stored: NodePool | None, unknown: list[str]) -> tuple[Reach, Stored]:
        """What the new pool and the stored one can launch, in one catalog."""
        if stored is None or (stored.requirements, stored.provider) == (pool.requirements, pool.provider):
            reach = Reach(pool, self.catalog.with_guesses(unknown))
            return reach, Stored(reach.types, reach.types) if stored else _NOTHING_STORED
        # The stored pool's unknown names come first, so that they keep their own positions.
        stored_unknown = unknown_names(stored, self.catalog)[: limits.MAX_UNKNOWN_NAMES]
        before = self.catalog.with_guesses(stored_unknown)
        catalog = before.with_guesses([n for n in unknown if n not in stored_unknown])
        stored_types = Reach(stored, catalog).types
        return Reach(pool, catalog), Stored(stored_types, stored_types & before.all)

    def _guardrails_for(self, reach: Reach) -> tuple[list[tuple[Guardrail, str]], tuple[str, ...]]:
        """The guardrails that bind the pool, and the ids of those that it breaks with leave."""
        exempt: set[str] = set()
        for exemption in self._exemptions:
            if any(fnmatchcase(reach.pool.name, pattern) for pattern in exemption.node_pools):
                exempt.update(exemption.rules)
        binding = [(guardrail, mode) for guardrail, mode in self._guardrails if guardrail.id not in exempt]
        return binding, tuple(
            g.id for g, _ in self._guardrails if g.id in exempt and g.offenders(reach) & reach.types
        )


def _read_preferences(pool: NodePool, stored: NodePool | None) -> tuple[list[Preference], list[Invalid]]:
    if not (annotations := pool.annotations):
        return [], []
    if stored:
        # Reading stops after so many errors. What is new goes first, so that old errors can't hide it.
        kept = set(stored.annotations)
        annotations = tuple(sorted(annotations, key=kept.__contains__))
    valid: list[Preference] = []
    invalid: list[Invalid] = []
    for item in preferences.read(annotations, pool.provider):
        if isinstance(item, Preference):
            valid.append(item)
        elif len(invalid) < limits.MAX_FINDINGS:
            invalid.append(item)
        else:
            break
    return sorted(valid, key=lambda preference: -preference.number), invalid
