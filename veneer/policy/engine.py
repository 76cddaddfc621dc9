"""The verdict on an object. `stored` is the one that an UPDATE replaces."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json, SchemaError
from veneer.karpenter.labels import OTHER_CLOUD
from veneer.karpenter.nodeclass import NodeClass
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.reach import Reach, unknown_names
from veneer.policy import modes, rulebook
from veneer.policy.breaches import Binding, Breach, Stored, find_breaches
from veneer.policy.cover_pools import parent_name, proven_parent
from veneer.policy.findings import Finding, Verdict, warning
from veneer.policy.known import NOTHING, Known
from veneer.policy.rulebook import Check
from veneer.policy.rules import limits, schema
from veneer.policy.subject import Other, Subject, exemptions, read_preferences

_NOTHING_STORED = Stored()


class _Inspection(NamedTuple):
    reach: Reach
    node_class: NodeClass | None
    guardrails: Binding
    breaches: list[Breach]
    exempted: tuple[str, ...] = ()


class Policy:
    def __init__(self, config: Config, catalog: Catalog) -> None:
        self.catalog = catalog
        self._config = config
        self._rules = rulebook.load(config)
        self._exempts = bool(config.guardrails.exempt)
        self._commitment_weights = frozenset(config.overlays.weights.own + config.overlays.weights.composed)
        self._guardrails = lru_cache(maxsize=256)(self._guardrails_under)

    def mutate(self, pool: NodePool, stored: NodePool | None = None, known: Known = NOTHING) -> Verdict:
        """The fixes to append, if any."""
        if pool.deleting or pool.managed or isinstance(found := self._inspect(pool, stored, known), Finding):
            return Verdict()
        return modes.patch(found.breaches)

    def validate(self, pool: NodePool, stored: NodePool | None = None, known: Known = NOTHING) -> Verdict:
        """Everything that is wrong with the pool as it stands."""
        return self._validate(pool, stored, known, self._rules.checks)

    def admit(
        self, pool: NodePool, stored: NodePool | None = None, known: Known = NOTHING, patch: bool = True
    ) -> Verdict:
        """Both steps as the API server runs them, and its own check of the schema.

        `patch` is false for the repair of a stored pool that can't be read, whose nodes could be anything.
        """
        mutation = self.mutate(pool, stored, known) if patch else Verdict()
        checks = self._rules.checks + self._rules.offline_checks
        final = self._validate(pool.with_requirements(mutation.fixes), stored, known, checks)
        return final._replace(findings=mutation.findings + final.findings, fixes=mutation.fixes)

    def audit(self, pool: NodePool, known: Known = NOTHING) -> dict[str, int]:
        """For each guardrail that a pool breaks, how many offending types it can launch."""
        if isinstance(found := self._inspect(pool, None, known), Finding):
            return {}
        leave = exemptions(parent, self._config) if (parent := parent_name(pool)) else ()
        breaches = (breach for breach in found.breaches if breach.guardrail.id not in leave)
        return {breach.guardrail.id: breach.offenders.bit_count() for breach in breaches}

    def judge(self, raw: Json, stored: Json | None = None, known: Known = NOTHING) -> Verdict:
        """The verdict on an object that is not a NodePool. What leaves its spec alone always passes."""
        if stored and stored.get("spec") == raw.get("spec"):
            return Verdict()
        other, findings = Other(raw, stored, known, self._config, self.catalog), []
        try:
            for _, mode, checks in self._rules.other_kinds:
                if check := checks.get(str(raw.get("kind"))):
                    findings += [each if mode == "deny" else each.softened() for each in check(other)]
        except SchemaError as error:
            return Verdict((warning(schema.ID, error.path, f"{error}, so it was not judged."),))
        return Verdict(tuple(findings))

    def admit_other(self, raw: Json, stored: Json | None = None, known: Known = NOTHING) -> Verdict:
        """As `judge`, after the API server's own check of the schema."""
        faults, verdict = tuple(schema.of_other(raw)), self.judge(raw, stored, known)
        kept = (each for each in verdict.findings if not (each.rule == schema.ID and faults))
        return Verdict((*faults, *kept))

    def _validate(
        self, pool: NodePool, stored: NodePool | None, known: Known, checks: list[Check]
    ) -> Verdict:
        if pool.deleting:
            return Verdict()
        if pool.managed and (parent := proven_parent(pool, known.pools)):
            # The parent has had the warnings.
            verdict = self._judge_pool(pool, parent, known, checks)
            return verdict._replace(findings=tuple(verdict.errors))
        return self._judge_pool(pool, stored, known, checks)

    def _judge_pool(
        self, pool: NodePool, stored: NodePool | None, known: Known, checks: list[Check]
    ) -> Verdict:
        if isinstance(found := self._inspect(pool, stored, known), Finding):
            return Verdict((found.softened() if limits.inherited(pool, stored) else found,))
        reach = found.reach
        findings = list(modes.report(found.breaches, reach, found.guardrails)) if found.breaches else []
        preferences = read_preferences(pool, stored)
        subject = Subject(reach, stored, *preferences, self._commitment_weights, found.node_class, known)
        for check in checks:
            if reported := [*check.code(subject)]:
                findings += self._in_mode(check, subject, reported) if check.rule.setting else reported
        types = 0 if pool.provider is OTHER_CLOUD else reach.types.bit_count()
        return Verdict(tuple(findings), (), found.exempted, types)

    def _in_mode(self, check: Check, subject: Subject, findings: list[Finding]) -> Iterable[Finding]:
        """Even `deny` only warns of what the stored pool had, so that no pool is trapped."""
        if check.rule.id in exemptions(subject.reach.pool.name, self._config):
            return ()
        if check.mode != "deny":
            return map(Finding.softened, findings)
        stored = subject.stored and subject._replace(reach=Reach(subject.stored, self.catalog), stored=None)
        had = {each.path for each in check.code(stored) if each.severity == "error"} if stored else ()
        return (each.softened() if each.path in had else each for each in findings)

    def _inspect(self, pool: NodePool, stored: NodePool | None, known: Known) -> _Inspection | Finding:
        aws = pool.provider is not OTHER_CLOUD
        unknown = unknown_names(pool, self.catalog) if aws else []
        if excess := limits.exceeded(pool, len(unknown)):
            return excess
        if not aws:
            return _Inspection(Reach(pool, self.catalog), None, [], [])
        reach, before = self._reach(pool, stored, unknown)
        node_class = known.class_of(pool)
        binding, exempted = self._guardrails(node_class), tuple[str, ...]()
        if self._exempts and (leave := exemptions(pool.name, self._config)):
            exempted = tuple(g.id for g, _ in binding if g.id in leave and g.offenders(reach) & reach.types)
            binding = [(guardrail, mode) for guardrail, mode in binding if guardrail.id not in leave]
        return _Inspection(reach, node_class, binding, find_breaches(binding, reach, before), exempted)

    def _guardrails_under(self, node_class: NodeClass | None) -> Binding:
        return [(build(self._config, node_class), mode) for _, mode, build in self._rules.guardrails]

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
