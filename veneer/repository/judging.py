"""The verdicts on everything under some paths, each object judged beside those that it is applied with."""

import gc
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from veneer.config import Config
from veneer.errors import InputError
from veneer.files.catalog import load_catalog
from veneer.files.source import Source, SourceError
from veneer.policy.crds.shapes import is_templated
from veneer.policy.engine import Policy
from veneer.policy.findings import Finding, Verdict, warning
from veneer.policy.known import Known
from veneer.policy.rules import name as name_rule
from veneer.policy.rules import schema
from veneer.repository.assumed_network import AssumedNetwork
from veneer.repository.found import Found, at
from veneer.repository.network_hints import suggested_by
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.repository.scopes import Scopes
from veneer.repository.stored import OFFLINE, Stored
from veneer.repository.survey import survey
from veneer.repository.verdicts import Judged, judge
from veneer.text import count


class Judgement(NamedTuple):
    pools: list[Judged]
    others: list[Judged]  # only those with findings
    problems: list[InputError]
    given: dict[str, Source]  # as in a Survey


class Judge:
    def __init__(self, config: Config, stored: Stored = OFFLINE) -> None:
        self.policy = Policy(config, load_catalog(config.catalog.extra_files))
        self._stored = stored
        self._network = AssumedNetwork(config, self.policy.catalog, offline=stored is OFFLINE)
        self._names_matter = bool(config.guardrails.exempt)

    def cluster(self) -> Judgement:
        """Each stored pool as if it were created now."""
        known, pools = self._stored.known, []
        for raw in self._stored.objects("NodePool"):
            pool = known.pools.get(raw["metadata"]["name"])
            leaving = {pool.name: pool} if pool and pool.deleting else {}
            pools.append(self._stored.with_replaced(judge(self.policy, raw, leaving, known)))
        return Judgement(pools, [], [], {})

    def files(
        self,
        paths: Sequence[str],
        reading: Reading = AS_IT_IS,
        lenient: bool = False,
        updates: bool = True,
        report: Callable[[str], None] = lambda _: None,
    ) -> Judgement:
        gc.set_threshold(1_000_000)  # parsed YAML is many small objects that all live on
        found = survey(paths, reading, lenient, report)
        result = Judgement([], [], [*found.problems], found.given)
        scopes = Scopes(found.companions, self._stored.known, found.pools)
        hint = cache(lambda: suggested_by(found))
        for number, (pool, clash) in enumerate(_with_clashes(found.pools), 1):
            under = partial(self._verdict, pool, scopes.around(pool), updates)
            judged = self._pool(pool, self._network.reviewed(under(self.policy), hint, under), clash)
            if isinstance(judged, Judged):
                result.pools.append(judged)
            else:
                result.problems.append(judged)
            report(f"{number:,} of {count(len(found.pools), 'NodePool')} judged")
        for other in (each for each in found.companions if not each.unknown):
            if (verdict := self._other(other, scopes.around(other), updates)).findings:
                result.others.append(Judged(other.name, verdict, other))
        return result

    def _verdict(self, found: Found, known: Known, updates: bool, policy: Policy) -> Verdict:
        # The webhook leaves alone the repair of a pool that it couldn't read.
        patch = not (updates and found.name in self._stored.unreadable)
        verdict = judge(policy, found.value, known.pools if updates else {}, known, patch).verdict
        return verdict._replace(findings=tuple(each for each in verdict.findings if found.knows(each.path)))

    def _pool(self, found: Found, verdict: Verdict, clash: tuple[Finding, ...]) -> Judged | SourceError:
        if self._names_matter and verdict.outcome != "allow" and not found.knows("metadata.name"):
            return found.left_open(found.locate("metadata.name"), found.name)  # it may be exempt
        name = found.name or str(at(found.value, "metadata.generateName") or "")
        return self._stored.with_replaced(
            Judged(name, verdict._replace(findings=verdict.findings + clash), found)
        )

    def _other(self, found: Found, known: Known, updates: bool) -> Verdict:
        before = self._stored.named(found.kind, found.name) if updates else None
        findings = self.policy.admit_other(found.value, before, known).findings
        # A placeholder can't be read, which is no fault of the object's.
        unrendered = {
            each for each in findings if each.rule == schema.ID and is_templated(at(found.value, each.path))
        }
        return Verdict(tuple(each for each in findings if each not in unrendered))


def _with_clashes(pools: Sequence[Found]) -> Iterator[tuple[Found, tuple[Finding, ...]]]:
    first: dict[tuple[str, str], Found] = {}
    for pool in pools:
        certain = pool.name and not (pool.unknown or pool.dormant) and (pool.rendering or not pool.embedded)
        earlier = first.setdefault((pool.unit, pool.name), pool) if certain else pool
        message = (
            f"a different pool at {earlier.place} has this name. Applied together, only the last remains."
        )
        clash = earlier.value.get("spec") != pool.value.get("spec")
        yield pool, (warning(name_rule.ID, "metadata.name", message),) if clash else ()
