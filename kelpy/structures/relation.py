"""A sentence with two marked entities."""

from __future__ import annotations

import operator
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kelpy._core.parsers.sentences import MARK, split_marked
from kelpy._errors import InvalidTypeError, InvalidValueError

_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}\N{SOFT HYPHEN}"
_TAGS = ("<e1>", "</e1>", "<e2>", "</e2>")  # in the order of `split_marked`
_PLACEHOLDER = "<entity>"


@dataclass(frozen=True, slots=True)
class Relation:
    """A sentence with two marked entities, for `RelationKernel`.

    Parameters
    ----------
    tokens : sequence
        The sentence's tokens. Each is a word, or a tuple of features such as (word, lemma, tag).
    first_span, second_span : (int, int)
        Each entity's start and stop among the tokens, as in a slice. They cannot overlap, and either
        may come earlier.
    entities : (token, token), optional
        Each entity is compared as one token, and these are the two to use, such as their types. By
        default each is a placeholder, which always matches.

    Examples
    --------
    >>> import kelpy
    >>> relation = kelpy.Relation(["Ada", "was", "born", "in", "London"], (0, 1), (4, 5), ("PER", "LOC"))
    >>> relation.tokens[slice(*relation.second_span)]
    ('London',)
    """

    tokens: Sequence[Hashable | list[Hashable]]
    first_span: tuple[int, int]
    second_span: tuple[int, int]
    entities: tuple[Hashable, Hashable] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.tokens, str):
            raise InvalidTypeError("tokens must be a list of tokens; for marked-up text, use Relation.parse")
        tokens = tuple(self.tokens)
        if set(map(type, tokens)) != {str}:
            tokens = tuple(tuple(token) if isinstance(token, list) else token for token in tokens)
        first_span = _checked_span("first_span", self.first_span, len(tokens))
        second_span = _checked_span("second_span", self.second_span, len(tokens))
        _refuse_overlap(*sorted([first_span, second_span]))
        # The class is frozen, so the checked forms are put in past its guard.
        object.__setattr__(self, "tokens", tokens)
        object.__setattr__(self, "first_span", first_span)
        object.__setattr__(self, "second_span", second_span)
        if self.entities is not None:
            if isinstance(self.entities, str) or len(self.entities) != 2:
                raise InvalidValueError("entities must be two tokens")
            object.__setattr__(self, "entities", tuple(self.entities))

    @classmethod
    def parse(cls, text: str) -> Relation:
        """Read a sentence whose entities are marked as in SemEval-2010 task 8.

        Parameters
        ----------
        text : str
            The sentence, with one ``<e1>...</e1>`` and one ``<e2>...</e2>``.

        Returns
        -------
        Relation
            Its tokens are the words and the single punctuation marks. An accent or another combining mark
            belongs to its word.

        Examples
        --------
        >>> import kelpy
        >>> relation = kelpy.Relation.parse("The <e1>fire</e1> came from a <e2>spark</e2>.")
        >>> relation.tokens
        ('The', 'fire', 'came', 'from', 'a', 'spark', '.')
        >>> relation.first_span, relation.second_span
        ((1, 2), (5, 6))
        """
        tokens, places = split_marked(text, _with_one_mark(text))
        for tag, found in zip(_TAGS, places, strict=True):
            if len(found) != 1:
                raise InvalidValueError(f"the text must have one {tag}, but has {len(found)}")
        [first_start], [first_stop], [second_start], [second_stop] = places
        return cls(tokens, (first_start, first_stop), (second_start, second_stop))


def _with_one_mark(text: str) -> str:
    """The text, with MARK in place of every combining mark."""
    if text.isascii():
        return text
    return text.translate({ord(character): MARK for character in set(text) if _is_mark(character)})


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M") or character in _JOINERS


def _checked_span(name: str, span: Iterable[int], n_tokens: int) -> tuple[int, int]:
    try:
        bounds = tuple(map(operator.index, span))
    except TypeError:
        raise InvalidTypeError(f"{name} must be (start, stop), as whole numbers, not {span!r}") from None
    if len(bounds) == 2:
        start, stop = bounds
        if 0 <= start <= stop <= n_tokens:
            return start, stop
    raise InvalidValueError(f"{name} must be (start, stop) with 0 <= start <= stop <= {n_tokens}: {bounds}")


def _refuse_overlap(earlier: tuple[int, int], later: tuple[int, int]) -> None:
    _, earlier_stop = earlier
    later_start, _ = later
    if earlier_stop > later_start:
        raise InvalidValueError(f"the spans {earlier} and {later} overlap")


class Segments(NamedTuple):
    """A relation's sentence, cut at its entities."""

    fore: Sequence[Any]
    earlier_entity: Any
    between: Sequence[Any]
    later_entity: Any
    after: Sequence[Any]


def segments_of(relation: Relation) -> Segments:
    spans = [relation.first_span, relation.second_span]
    entities = list(relation.entities or (_PLACEHOLDER, _PLACEHOLDER))
    if relation.first_span > relation.second_span:
        spans.reverse()
        entities.reverse()
    (earlier_start, earlier_stop), (later_start, later_stop) = spans
    earlier_entity, later_entity = entities
    return Segments(
        fore=relation.tokens[:earlier_start],
        earlier_entity=earlier_entity,
        between=relation.tokens[earlier_stop:later_start],
        later_entity=later_entity,
        after=relation.tokens[later_stop:],
    )
