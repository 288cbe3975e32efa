"""Pairs of samples."""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpy._checks import real


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    """Two samples, and optionally representations of the pair itself, which ``pair[name]`` gives."""

    first: Any
    second: Any
    representations: Mapping[str, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.first, self.second))

    def __getitem__(self, name: str) -> Any:
        return self.representations[name]


def preference_pairs(
    candidates: Iterable[Any], grades: Iterable[float], queries: Iterable[Hashable] | None = None
) -> tuple[list[Pair], NDArray[np.int64]]:
    """Pair every two candidates of one query whose grades differ. Return the pairs and their labels.

    The label is 1 where the first is the better and -1 where the second is. The two alternate, so a
    classifier sees balanced classes. Without `queries`, all the candidates answer one query.
    """
    members, marks = list(candidates), [real("every grade", grade) for grade in grades]
    owners = [None] * len(members) if queries is None else list(queries)
    if not len(members) == len(marks) == len(owners):
        raise ValueError(f"each of the {len(members)} candidates needs one grade and one query")
    by_query: dict[Hashable, list[int]] = {}
    for place, query in enumerate(owners):
        by_query.setdefault(query, []).append(place)
    pairs: list[Pair] = []
    for places in by_query.values():
        for better, worse in itertools.combinations(sorted(places, key=lambda place: -marks[place]), 2):
            if marks[better] > marks[worse]:
                first, second = (worse, better) if len(pairs) % 2 else (better, worse)
                pairs.append(Pair(members[first], members[second]))
    return pairs, 1 - 2 * (np.arange(len(pairs), dtype=np.int64) % 2)
