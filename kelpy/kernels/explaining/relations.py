"""Splits the relation kernel's score by the subsequences between one sentence's entities."""

from __future__ import annotations

from typing import Any

from kelpy._wide import Wide
from kelpy.kernels.explaining.scores import Score
from kelpy.kernels.explaining.subsequences import by_subsequences
from kelpy.kernels.explanation import Explanation, combined, single

BETWEEN_ONLY = "<entity> {} <entity>"
WITH_MORE = ("... <entity> {} <entity>", "<entity> {} <entity> ...")  # in the order of a term's `around`


def by_words_between(row: Any, score: Score, decays: Wide) -> Explanation:
    """`decays` has λ^span of both sentences, for each column.

    The value is a sum of products. All but one factor of each go into the columns' weights, and the words
    between the entities then split that one.
    """
    columns = score.columns
    score = score.through(columns, decays)
    for ours, theirs in zip(row.entities, columns.entities, strict=True):
        score = score.through(columns, _values(ours, theirs, score))
    parts = [single(score.of(Wide(row.touching * columns.touching)), "<entity> <entity>")]
    for ours, theirs in zip(row.by_length, columns.by_length, strict=False):
        parts.append(by_subsequences(ours.between, Score(theirs.between, score.weights), BETWEEN_ONLY.format))
        for own, others, phrase in zip(ours.around, theirs.around, WITH_MORE, strict=False):
            with_more = score.through(theirs.between, _values(own, others, score))
            parts.append(by_subsequences(ours.between, with_more, phrase.format))
    return combined(parts)


def _values(row: Any, columns: Any, score: Score) -> Wide:
    return Score(columns, score.weights).values_of(row)
