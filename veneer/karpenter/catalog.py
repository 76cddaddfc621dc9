"""Every known instance type, indexed so that a requirement is answered without a scan."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence

from veneer.karpenter.instance_type import InstanceType, guess, size_rank
from veneer.karpenter.labels import CATALOG_LABELS, FAMILY, GENERATION, SIZE, TYPE, Provider
from veneer.karpenter.requirements import Requirement, as_integer
from veneer.karpenter.typeset import Ladder, TypeSet, positions, union


class Catalog:
    def __init__(self, types: Iterable[InstanceType]) -> None:
        """Of two types with one name, the later wins."""
        self.by_name = {instance.name: instance for instance in types}
        self.types: list[InstanceType] = []
        self.all: TypeSet = 0
        self.metal: TypeSet = 0
        self._index: dict[str, dict[str, TypeSet]] = {label.name: {} for label in CATALOG_LABELS}
        self._labelled = dict.fromkeys(self._index, 0)
        self._ladders: dict[str, Ladder] = {}
        self._sizes_below: dict[float, tuple[str, ...]] = {}
        self._add(self.by_name.values())
        self.known = self.all
        self._known_sizes = sorted(self._index[SIZE], key=size_rank)
        # Karpenter launches these only when nothing ordinary will do.
        self.exotic = self.metal | union(1 << i for i, t in enumerate(self.types) if t.accelerators)

    def _add(self, types: Iterable[InstanceType]) -> None:
        for instance in types:
            bit = 1 << len(self.types)
            self.types.append(instance)
            self.all |= bit
            self.metal |= bit if instance.metal else 0
            for name, value in instance.labels.items():
                values = self._index[name]
                values[value] = values.get(value, 0) | bit
                self._labelled[name] |= bit

    def with_guesses(self, names: Sequence[str]) -> "Catalog":
        """This catalog plus some unknown types. A name without a size stands for every size."""
        if not names:
            return self
        guesses = []
        for name in dict.fromkeys(names):
            size = name.partition(".")[2]
            guesses += [guess(name, size)] if size else [guess(name, each) for each in self._known_sizes]
        wider = copy.copy(self)
        wider.types = list(self.types)
        wider._index = {name: dict(values) for name, values in self._index.items()}
        wider._labelled = dict(self._labelled)
        wider._ladders = {name: ladder for name, ladder in self._ladders.items() if name != GENERATION}
        wider._sizes_below = {}
        wider._add(guesses)
        return wider

    def sizes_below(self, rank: float) -> tuple[str, ...]:
        if rank not in self._sizes_below:
            smaller = (size for size in self._index[SIZE] if size_rank(size) < rank)
            self._sizes_below[rank] = tuple(sorted(smaller, key=size_rank))
        return self._sizes_below[rank]

    def values(self, label: str) -> Mapping[str, TypeSet]:
        return self._index[label]

    def having(self, label: str, values: Iterable[str]) -> TypeSet:
        index, types = self._index[label], 0
        for value in values:
            types |= index.get(value, 0)
        return types

    def ladder(self, label: str) -> Ladder:
        if label not in self._ladders:
            numbers = ((as_integer(value), types) for value, types in self._index[label].items())
            self._ladders[label] = Ladder((n, types) for n, types in numbers if n is not None)
        return self._ladders[label]

    def meeting(self, label: str, requirement: Requirement) -> TypeSet:
        """The types that meet a requirement. A guessed type meets any that its name doesn't settle."""
        operator = requirement.operator
        if operator == "In":
            types = self.having(label, requirement.values)
        elif operator == "NotIn":
            types = self.all ^ self.having(label, requirement.values)
        elif operator == "Exists":
            types = self._labelled[label]
        elif operator == "DoesNotExist":
            types = self.all ^ self._labelled[label]
        else:
            types = self.ladder(label).between(*requirement.bounds)
        return types if self.all is self.known else types | self.unsettled(label)

    def unsettled(self, label: str) -> TypeSet:
        """The guessed types whose name says nothing about the label."""
        return self.all & ~self.known & ~self._labelled[label]

    def select(self, provider: Provider, requirements: Iterable[Requirement]) -> TypeSet:
        """The types that meet those of the requirements that are about the type."""
        types = self.all
        for requirement in requirements:
            if label := provider.in_catalog.get(requirement.key):
                types &= self.meeting(label, requirement)
        return types

    def knows(self, label: str, value: str) -> bool:
        return bool(self._index[label].get(value, 0) & self.known)

    def distinct(self, label: str, types: TypeSet) -> int:
        """How many values of the label the types could have between them, as `minValues` counts."""
        if label == TYPE:
            return types.bit_count()
        settled = sum(1 for having in self._index[label].values() if having & types)
        return settled + (types & self.unsettled(label)).bit_count()

    def members(self, types: TypeSet) -> Iterator[InstanceType]:
        return (self.types[position] for position in positions(types))

    def examples(self, types: TypeSet, limit: int = 3) -> list[InstanceType]:
        """A few of the types, each of another family."""
        found: list[InstanceType] = []
        while types and len(found) < limit:
            found.append(self.types[(types & -types).bit_length() - 1])
            types &= ~self._index[FAMILY][found[-1].family]
        return found
