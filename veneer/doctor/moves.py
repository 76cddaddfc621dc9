"""Moves rely on how Karpenter compares template hashes, which it doesn't document. Does that still hold?"""

from collections.abc import Iterator

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.karpenter.template_hash import HASH, TRUE_HASH, VERSION
from veneer.preferences.cover import COVER_CPU
from veneer.savings.planner import Observed
from veneer.savings.steering.moves.choosing import PATIENCE
from veneer.text import count, quote, some
from veneer.times import MINUTE

TESTED_VERSION = "v3"
_NOTICED_WITHIN = MINUTE


def unless_moving(result: Result, config: Config) -> Result:
    """For a check of NodeOverlays, which cover pools can do without when nodes are moved."""
    if result.status != "failed" or not config.cover.move:
        return result
    lost = "With cover.move, cover pools work all the same. Preferences and commitment overlays do nothing."
    return Result(result.check, "warning", f"{result.detail} {lost}")


def check_moves(observed: Observed, config: Config) -> Iterator[Result]:
    yield from _marks(observed)
    parents = [pool for pool in observed.pools if config.cover.move and COVER_CPU in dict(pool.annotations)]
    if unhashed := [pool.name for pool in parents if not all(pool.template_hash)]:
        yield Result(
            "moves", "failed", f"Karpenter has put no {HASH} on {some(unhashed)}, so no node can be moved."
        )
    elif others := sorted({pool.template_hash.version for pool in parents} - {TESTED_VERSION}):
        untested = f"{VERSION} is {quote(others[0])}, and moves were tested with {TESTED_VERSION}"
        yield Result("moves", "warning", f"{untested}. Watch the first move with `veneer status`.")
    elif parents:
        yield Result(
            "moves", "ok", f"The hash version is {TESTED_VERSION}, in {count(len(parents), 'pool')}."
        )


def _marks(observed: Observed) -> Iterator[Result]:
    for claim in observed.activity.claims:
        age = observed.now - claim.mark.since if claim.mark and not claim.leaving else 0
        if age > PATIENCE + MINUTE:
            cure = f"Start the reconciler, run `veneer pause`, or copy its {TRUE_HASH} back to {HASH}"
            yield Result("moves", "failed", f"NodeClaim {claim.name} is still marked for a move. {cure}.")
        elif age > _NOTICED_WITHIN and not claim.drift:
            message = (
                f"Karpenter ignores the mark on NodeClaim {claim.name}. If it is running, unset cover.move."
            )
            yield Result("moves", "failed", message)
