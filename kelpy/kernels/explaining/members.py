"""Splits the value or the score of a kernel that is a weighted sum over members, such as a set's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from kelpy._types import Vector
from kelpy._wide import Wide
from kelpy.kernels.base import Kernel
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explanation import Explanation, prefixed, weighted
from kelpy.structures.flat.ranges import lengths_of, owners_of


class Member(NamedTuple):
    sample: Any
    name: str


def of_two_members(base: Kernel[Any], ours: Member, theirs: Member, weight: Wide) -> Explanation:
    return prefixed(weighted(base, ours.sample, theirs.sample, weight), f"{ours.name} ~ {theirs.name}: ")


def of_one_member(base: Kernel[Any], member: Member, score: Score) -> Explanation:
    return prefixed(base._explain_score(member.sample, score), f"{member.name}: ")


def score_of_members(score: Score, shares: Vector) -> Score:
    """The base kernel's score. `shares` has the weight of each of the columns' members, end to end."""
    columns = score.columns
    owners = owners_of(lengths_of(columns.starts))
    weights = (score.weights[owners] * Wide(shares)).sums(columns.members, len(columns.base))
    return Score(columns.base, weights)


def named(samples: Sequence[Any], names: Sequence[str] | None = None) -> list[Member]:
    """By default, the members are numbered."""
    return list(map(Member, samples, names or [f"member {k}" for k in range(len(samples))]))
