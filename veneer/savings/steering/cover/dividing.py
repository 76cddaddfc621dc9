"""Divides each commitment's room between its cover pools, within each parent's `veneer.io/cover-cpu`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from veneer.savings.commitments.room import EMPTY
from veneer.savings.commitments.usage import Scope
from veneer.savings.steering import share
from veneer.savings.steering.cover.candidates import Candidate
from veneer.savings.steering.cover.parents import Parent
from veneer.savings.steering.cover.pools import State
from veneer.savings.steering.grants import Grant, Means
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Status

CAP_USED = "its veneer.io/cover-cpu leaves too little for another node"
_PAST_CAP = "its parent's cover pools hold more than veneer.io/cover-cpu"
_PAST_SHARE = "it holds more than the commitment has left for it"
_MOST_OF_A_NODE = 0.75  # a source's rates are rough, so a smaller excess is no reason to shed


class Division:
    """`candidates` come in AWS's order of cover, so a parent's cap goes to the narrowest first."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        parents: Mapping[str, Parent],
        at_list_price: Mapping[str, float],
        situation: Situation,
    ) -> None:
        self._candidates, self._situation = [each for each in candidates if each.cover.scope], situation
        self._rivals = {
            scope: list(rivals)
            for scope, rivals in groupby(
                (each for each in self._candidates if each.live), lambda each: each.scope
            )
        }
        self.rooms = {scope: max(0, share.may_add(self._stake(scope), situation)) for scope in self._rivals}
        self._cap_left = Counter({name: parent.vcpus for name, parent in parents.items()})
        self.surplus: dict[str, float] = {}  # the vCPUs that a pool must give up
        self._why: dict[str, str] = {}
        for each in self._candidates:
            self._weigh(each, at_list_price.get(each.name, 0), capped=each.cover.parent in parents)

    def opening(self, each: Candidate) -> int:
        """The vCPUs that the pool could launch at once if it had all the room."""
        if not each.live or each.launching or each.name in self.surplus:
            return 0
        tariff, room = each.tariff, self.rooms[each.scope]
        within_cap = tariff.whole(self._cap_left[each.cover.parent])
        return min(tariff.buys(room), tariff.surely_buys(room + tariff.dearest_node), within_cap)

    def grants(self, first: Mapping[str, int]) -> dict[str, Grant]:
        """Each cover pool's grant. `first` is the vCPUs that a move needs in each, which come first."""
        cap_left, added = self._cap_left.copy(), Counter[str]()
        for each in self._candidates:
            if _keeps_its_limit(each) and each.name not in self.surplus:
                added[each.name] = max(0, min(each.open, cap_left[each.cover.parent]))
                cap_left[each.cover.parent] -= added[each.name]
        for scope, rivals in self._rivals.items():
            growing = [each for each in rivals if each.name not in self.surplus]
            added.update(self._split(self.rooms[scope], growing, first, cap_left))
        return {each.name: self._grant(each, added[each.name], cap_left) for each in self._candidates}

    def _stake(self, scope: Scope) -> share.Stake:
        rivals = self._rivals[scope]
        node = min(each.tariff.smallest * each.tariff.usual for each in rivals)
        return share.Stake(scope, sum(each.uses for each in rivals), node)

    def _weigh(self, each: Candidate, at_list_price: float, capped: bool) -> None:
        """Notes what the pool must give up, and why."""
        holds = each.cover.holds
        self._cap_left[each.cover.parent] -= holds
        past_cap = min(holds, -self._cap_left[each.cover.parent]) if capped else 0
        if each.barred:
            surplus, why = float(holds), each.barred
        elif each.standing.status is Status.ENDED:
            surplus, why = at_list_price if each.nodes else holds, each.standing.reason
        elif each.live and at_list_price > self._tolerance(each):
            surplus, why = (
                at_list_price * share.must_shed(self._stake(each.scope), self._situation),
                _PAST_SHARE,
            )
        else:
            surplus, why = 0, ""
        if past_cap > surplus:
            surplus, why = past_cap, _PAST_CAP
        if surplus > EMPTY:
            self.surplus[each.name], self._why[each.name] = surplus, why

    def _tolerance(self, each: Candidate) -> float:
        """How many vCPUs a pool may hold at list price before it starts to shed.

        Once it has started, it goes on until it fits. A move can take out the smallest node, so that is the
        measure with cover.move. Karpenter may pick any node, so otherwise the measure is the mean.
        """
        sizes = [self._situation.vcpus([node]) for node in each.nodes]
        if each.cover.state is State.SHEDDING or not sizes:
            return EMPTY
        return _MOST_OF_A_NODE * (
            min(sizes) if self._situation.config.cover.move else sum(sizes) / len(sizes)
        )

    def _split(
        self, room: float, rivals: Sequence[Candidate], first: Mapping[str, int], cap_left: Counter[str]
    ) -> Counter[str]:
        """The vCPUs that each may add. Each round shares what is left evenly, up to what each pool wants."""
        added, situation = Counter[str](), self._situation
        settled = [each for each in rivals if not each.launching]
        rounds = (
            # Karpenter is already spending a launching pool's room, so nobody else may have it.
            {each.name: each.open for each in rivals if each.launching},
            {each.name: first[each.name] for each in settled if each.name in first},
            # Then each gets what its parent runs now, as that could move in, and last the rest of its cap.
            {each.name: situation.vcpus(situation.nodes(each.cover.parent)) for each in settled},
            {each.name: cap_left[each.cover.parent] for each in settled},
        )
        for wanted in rounds:
            waiting = sorted((e for e in rivals if e.name in wanted), key=lambda e: (wanted[e.name], e.name))
            for served, each in enumerate(waiting):
                most = min(wanted[each.name] - added[each.name], cap_left[each.cover.parent])
                vcpus = min(each.tariff.buys(room / (len(waiting) - served)), each.tariff.whole(most))
                added[each.name] += vcpus
                cap_left[each.cover.parent] -= vcpus
                room -= vcpus * (each.tariff.dearest if each.launching else each.tariff.usual)
        return added

    def _grant(self, each: Candidate, added: int, cap_left: Counter[str]) -> Grant:
        holds = each.cover.holds
        vcpus = int(holds - self.surplus.get(each.name, 0)) + added
        amount = each.uses * min(1, vcpus / (holds or 1)) + added * each.tariff.usual
        if each.name in self._why or not each.live:
            reason = self._why.get(each.name) or each.barred or each.standing.reason
        elif vcpus:
            reason = f"holds {holds} vCPUs, and may launch {added} more"
        elif cap_left[each.cover.parent] < each.tariff.smallest:
            reason = CAP_USED
        elif each.tariff.buys(self.rooms[each.scope]):
            reason = "the commitment's room has gone to other pools"
        else:
            reason = "the commitment has no room for another node"
        return Grant(each.scope, each.cover.parent, Means.COVER if vcpus else None, amount, vcpus, reason)


def _keeps_its_limit(each: Candidate) -> bool:
    """While the figures are in doubt, a pool keeps its limit until overlays.staleGrace has passed."""
    return each.standing.status is Status.IN_DOUBT and not (each.standing.lapsed or each.barred)
