"""What a user should hear about cover pools."""

from collections.abc import Iterator, Mapping

from veneer.karpenter.labels import MANAGED_BY, SOURCE_POOL
from veneer.savings.steering.cover.parents import Parent
from veneer.savings.steering.cover.pools import Cover
from veneer.savings.steering.problems import Problem, pool_subject
from veneer.savings.steering.situation import Situation


def troubles(
    parents: Mapping[str, Parent], covers: Mapping[str, Cover], situation: Situation
) -> Iterator[Problem]:
    for parent in parents.values():
        if parent.obstacle:
            yield Problem(pool_subject(parent.pool), "NoCover", f"It gets no cover pool: {parent.obstacle}.")
    for pool in situation.observed.pools:
        if pool.borrowed_labels:
            message = (
                f"It has a cover pool's labels, but Veneer didn't make it, and leaves it alone. "
                f"Remove {MANAGED_BY} and {SOURCE_POOL} from it."
            )
            yield Problem(pool_subject(pool), "BorrowedLabels", message)
        elif pool.name in covers and not situation.config.cover.enabled:
            message = "Nothing keeps it, as cover.enabled is false. Set it, or run `veneer cleanup`."
            yield Problem(pool_subject(pool), "CoverAbandoned", message)
        elif pool.name in covers and (message := _stranded(covers[pool.name], situation)):
            yield Problem(pool_subject(pool), "CoverStranded", message)


def _stranded(cover: Cover, situation: Situation) -> str:
    parent = situation.pools.get(cover.parent)
    if not (cover.dollars_at_list and parent and not parent.consolidates):
        return ""
    return (
        f"Its nodes cost ${cover.dollars_at_list:,.2f}/h at list price, and they stay, because {parent.name} "
        "lets no node with pods be consolidated. Drain them when their pods can move."
    )
