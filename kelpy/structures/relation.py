"""A sentence with two marked entities."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_TOKEN = re.compile(r"</?[eE][12]>|\w+|[^\w\s]")
_TAGS = ("<e1>", "</e1>", "<e2>", "</e2>")


@dataclass(frozen=True, slots=True)
class Relation:
    """`tokens`, with two entities at the (start, stop) spans, as in a slice.

    Each entity is compared as one token. By default that is a placeholder, which always matches;
    `entities` gives the two tokens to use instead, such as their types.
    """

    tokens: Sequence[Any]
    first_span: tuple[int, int]
    second_span: tuple[int, int]
    entities: tuple[Any, Any] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.tokens, str):
            raise TypeError("tokens must be a list of tokens; for marked-up text, use Relation.parse")
        tokens = tuple(tuple(token) if isinstance(token, list) else token for token in self.tokens)
        object.__setattr__(self, "tokens", tokens)
        for name in ("first_span", "second_span"):
            span = tuple(map(operator.index, getattr(self, name)))
            if len(span) != 2 or not 0 <= span[0] < span[1] <= len(tokens):
                raise ValueError(
                    f"{name} must be (start, stop) with 0 <= start < stop <= {len(tokens)}: {span}"
                )
            object.__setattr__(self, name, span)
        earlier, later = sorted([self.first_span, self.second_span])
        if earlier[1] > later[0]:
            raise ValueError(f"the spans {earlier} and {later} overlap")
        if self.entities is not None:
            if isinstance(self.entities, str) or len(self.entities) != 2:
                raise ValueError("entities must be two tokens")
            object.__setattr__(self, "entities", tuple(self.entities))

    @classmethod
    def parse(cls, text: str) -> Relation:
        """Read ``The <e1>fire</e1> came from a <e2>spark</e2>``, as words and punctuation marks."""
        tokens: list[str] = []
        places: dict[str, list[int]] = {tag: [] for tag in _TAGS}
        for token in _TOKEN.findall(text):
            if token.lower() in places:
                places[token.lower()].append(len(tokens))
            else:
                tokens.append(token)
        for tag, found in places.items():
            if len(found) != 1:
                raise ValueError(f"the text must have one {tag}, but has {len(found)}")
        start1, stop1, start2, stop2 = (places[tag][0] for tag in _TAGS)
        return cls(tokens, (start1, stop1), (start2, stop2))


class Segments(NamedTuple):
    """A relation's sentence, cut at its entities."""

    fore: Sequence[Any]
    earlier_entity: Any
    between: Sequence[Any]
    later_entity: Any
    after: Sequence[Any]


def segments_of(relation: Relation) -> Segments:
    spans = [relation.first_span, relation.second_span]
    entities = list(relation.entities or ("<entity>", "<entity>"))
    if spans[0] > spans[1]:
        spans.reverse()
        entities.reverse()
    (earlier_start, earlier_stop), (later_start, later_stop) = spans
    tokens = relation.tokens
    return Segments(
        fore=tokens[:earlier_start],
        earlier_entity=entities[0],
        between=tokens[earlier_stop:later_start],
        later_entity=entities[1],
        after=tokens[later_stop:],
    )
