"""Pairs of samples."""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from kelpy._checks import real
from kelpy._errors import InvalidValueError

Member = TypeVar("Member")


@dataclass(frozen=True, slots=True, eq=False)
class Pair(Generic[Member]):
    """Two samples, for the kernels on pairs. It unpacks as ``first, second = pair``.

    Parameters
    ----------
    first, second : sample
        The members: structures, examples, or pairs themselves.
    representations : mapping, optional
        Representations of the pair itself, by name. ``pair[name]`` gives one, and any kernel that names
        it reads it.

    Examples
    --------
    >>> import kelpy
    >>> pair = kelpy.Pair("(S who wrote it)", "(S she wrote it)", {"overlap": {"words": 2.0}})
    >>> pair.second
    '(S she wrote it)'
    >>> kelpy.LinearKernel("overlap").value(pair, pair)
    4.0
    """

    first: Member
    second: Member
    representations: Mapping[str, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Member]:
        return iter((self.first, self.second))

    def __getitem__(self, name: str) -> Any:
        return self.representations[name]


def preference_pairs(
    candidates: Iterable[Member], grades: Iterable[float], queries: Iterable[Hashable] | None = None
) -> tuple[list[Pair[Member]], NDArray[np.int64]]:
    """Pair every two candidates of one query whose grades differ, to learn a ranking.

    Parameters
    ----------
    candidates : iterable of samples
        What is to be ranked.
    grades : iterable of float
        One for each candidate. Higher is better.
    queries : iterable, optional
        The query that each candidate answers. By default they all answer one.

    Returns
    -------
    pairs : list of Pair
        The samples for a `PreferenceKernel`.
    labels : ndarray of int
        1 where the first member is the better, and -1 where the second is. The two alternate, so a
        classifier sees balanced classes.

    Examples
    --------
    >>> import kelpy
    >>> pairs, labels = kelpy.preference_pairs(["good", "bad", "poor"], [1, 0, 0])
    >>> [tuple(pair) for pair in pairs], labels.tolist()
    ([('good', 'bad'), ('poor', 'good')], [1, -1])
    """
    members = [candidate for candidate in candidates]  # noqa: C416  (list() empties RDKit's suppliers)
    marks = [real("every grade", grade) for grade in grades]
    owners = [None] * len(members) if queries is None else list(queries)
    if not len(members) == len(marks) == len(owners):
        raise InvalidValueError(f"each of the {len(members)} candidates needs one grade and one query")
    places_by_query: dict[Hashable, list[int]] = {}
    for place, query in enumerate(owners):
        places_by_query.setdefault(query, []).append(place)

    pairs: list[Pair[Member]] = []
    labels = []
    for places in places_by_query.values():
        best_first = sorted(places, key=lambda place: -marks[place])
        for better, worse in itertools.combinations(best_first, 2):
            if marks[better] == marks[worse]:
                continue
            if len(pairs) % 2 == 0:
                pairs.append(Pair(members[better], members[worse]))
                labels.append(1)
            else:
                pairs.append(Pair(members[worse], members[better]))
                labels.append(-1)
    return pairs, np.array(labels, np.int64)
