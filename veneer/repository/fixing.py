"""Which of the webhook's fixes can be written into the files, and the text that comes of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from veneer.files.source import Source, SourceError
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import SchemaError
from veneer.karpenter.nodepool import REQUIREMENTS_PATH, parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.repository.found import Found
from veneer.repository.judging import Judgement
from veneer.repository.rewrite import with_fixes
from veneer.repository.verdicts import Judged
from veneer.repository.walk import leads_out
from veneer.text import quote


def fixable(result: Judgement, catalog: Catalog, paths: Sequence[str]) -> Iterator[Judged]:
    """The pools whose fixes can be written. Each other one that needs a fix adds a problem."""
    by_definition: dict[object, list[Judged]] = defaultdict(list)
    for pool in result.pools:
        if home := pool.document:
            by_definition[home.source.name, home.source.offset, home.node.start_mark.index].append(pool)
    siblings = {id(pool): group for group in by_definition.values() for pool in group}
    for pool in result.pools:
        if not (pool.found and (fixes := pool.verdict.fixes)):
            continue
        obstacle = pool.found.why_not_fixable() or _conflict(pool, siblings[id(pool)], catalog)
        if not obstacle and pool.found.place.file not in result.given:
            obstacle = "its file is not among the PATHs"
        if not obstacle and leads_out(pool.found.place.file, paths):
            obstacle = "its file is a link that leads out of the PATHs"
        if obstacle:
            added = " and ".join(each.as_yaml() for each in fixes)
            problem = f"NodePool {quote(pool.name)} is not fixed: {obstacle}. Add {added} yourself."
            result.problems.append(SourceError(pool.found.locate(REQUIREMENTS_PATH), problem))
        else:
            yield pool


def _conflict(pool: Judged, siblings: Sequence[Judged], catalog: Catalog) -> str | None:
    """A base's fix reaches every overlay, and one of them may be exempt, or ask for what it rules out."""
    for other in siblings:
        unwanted = [each for each in pool.verdict.fixes if each not in other.verdict.fixes]
        if unwanted and other.found and _narrows(unwanted, other.found, other.verdict.fixes, catalog):
            return f"it would also narrow {quote(other.name)} as {other.rendering} renders it"
    return None


def _narrows(added: list[Requirement], found: Found, own: tuple[Requirement, ...], catalog: Catalog) -> bool:
    if found.replaces_requirements:
        return False
    try:
        pool = parse_nodepool(found.value).with_requirements(own)
    except SchemaError:
        return True
    return bool(catalog.select(pool.provider, pool.requirements) & ~catalog.select(pool.provider, added))


def fixed_text(source: Source, pools: Sequence[Judged]) -> str:
    # Each overlay of a base asks for its fix again.
    wanted: dict[int, dict[Requirement, None]] = defaultdict(dict)
    homes = {id(pool.document): pool.document for pool in pools if pool.document}
    for pool in pools:
        wanted[id(pool.document)].update(dict.fromkeys(pool.verdict.fixes))
    return with_fixes(source, [(home, list(wanted[key])) for key, home in homes.items()])
