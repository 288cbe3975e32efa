"""The five tree shapes of a dependency parse (Croce et al. 2011, Annesi et al. 2014)."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from kelpy.structures.tree import from_lists

SHAPES = ("grct", "lct", "loct", "cgrct", "clct")
_COARSE_TAGS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}


class Token(NamedTuple):
    form: str
    lemma: str
    universal_tag: str
    tag: str
    head: int  # its position from 0, or -1 for a root
    relation: str


class HeadError(ValueError):
    """Its arguments are the position of a token whose head is wrong, and the cause."""


def from_spacy(parse: Any, *, keep_punctuation: bool = False, lowercase: bool = True) -> dict[str, Any]:
    """Turn a spaCy `Doc` or sentence into an example, like those that `read` makes from CoNLL-U.

    It has the trees "grct", "lct", "loct", "cgrct" and "clct", and "tokens". Several sentences go under
    one ROOT.
    """
    words = [] if isinstance(parse, str) else list(parse)
    if isinstance(parse, str) or not all(hasattr(word, "dep_") for word in words):
        raise TypeError(f"expected a spaCy Doc or sentence, not {type(parse).__name__}")
    if words and not any(word.dep_ for word in words):
        raise ValueError("the text has no dependency parse: use a spaCy pipeline with a parser")
    places = {word.i: place for place, word in enumerate(words)}
    tokens = [
        Token(
            word.text,
            word.lemma_ or word.text,
            word.pos_ or "_",
            word.tag_ or word.pos_ or "_",
            -1 if word.head.i == word.i else places.get(word.head.i, -1),
            "root" if word.dep_ == "ROOT" else word.dep_,
        )
        for word in words
    ]
    try:
        return dependency_example(tokens, keep_punctuation, lowercase)
    except HeadError as error:
        raise ValueError(error.args[1]) from None


def dependency_example(tokens: Sequence[Token], keep_punctuation: bool, lowercase: bool) -> dict[str, Any]:
    dropped = ("SPACE",) if keep_punctuation else ("SPACE", "PUNCT")
    kept = [token.universal_tag not in dropped for token in tokens]
    heads = _kept_heads(tokens, kept)
    lemmas = [token.lemma.lower() if lowercase else token.lemma for token in tokens]
    words = [
        f"{lemma}::{_COARSE_TAGS.get(token.universal_tag, token.universal_tag.lower())}"
        for lemma, token in zip(lemmas, tokens, strict=True)
    ] + ["*::*"]
    dependents: list[list[int]] = [[] for _ in words]  # the last list has the roots
    for place in range(len(tokens)):
        if kept[place]:
            dependents[heads[place]].append(place)

    nodes: dict[str, list[tuple[str, int]]] = {shape: [] for shape in SHAPES}  # children before parents
    stack = [("open", root) for root in reversed(dependents[-1])]
    while stack:
        step, place = stack.pop()
        token, below = tokens[place], dependents[place]
        if step == "open":
            in_order = [("word" if other == place else "open", other) for other in sorted([*below, place])]
            stack += [("close", place), *reversed(in_order)]
            continue
        word, tag = sys.intern(f"LEX##{words[place]}"), sys.intern(f"POS##{token.tag}")
        if step == "word":
            nodes["grct"] += [(word, 0), (tag, 1)]
            nodes["cgrct"] += [(word, 0), (tag, 1)]
            continue
        relation, n = sys.intern(f"SYNT##{token.relation}"), len(below)
        composed = f"COMP##{token.relation}<{words[heads[place]]},{words[place]}>"
        nodes["grct"].append((relation, n + 1))
        nodes["cgrct"].append((composed, n + 1))
        nodes["lct"] += [(tag, 0), (relation, 0), (word, n + 2)]
        nodes["loct"].append((word, n))
        nodes["clct"] += [(tag, 0), (relation, 0), (word, 0), (composed, n + 3)]

    top = [] if len(dependents[-1]) == 1 else [("ROOT", len(dependents[-1]))]
    example: dict[str, Any] = {shape: from_lists(*zip(*nodes[shape], *top, strict=True)) for shape in SHAPES}
    example["tokens"] = tuple(
        (token.form, lemma, token.tag)
        for token, lemma, keep in zip(tokens, lemmas, kept, strict=True)
        if keep
    )
    return example


def _kept_heads(tokens: Sequence[Token], kept: list[bool]) -> list[int]:
    """Each token's nearest kept ancestor, or -1."""
    dependents: list[list[int]] = [[] for _ in range(len(tokens) + 1)]
    for place, token in enumerate(tokens):
        if not -1 <= token.head < len(tokens):
            raise HeadError(place, f"the head of {token.form!r}, {token.head + 1}, does not exist")
        dependents[token.head].append(place)
    heads, reached = [-1] * len(tokens), list(dependents[-1])
    for head in reached:
        for place in dependents[head]:
            heads[place] = head if kept[head] else heads[head]
            reached.append(place)
    if len(reached) < len(tokens):
        place = min(set(range(len(tokens))) - set(reached))
        for _ in tokens:  # a token that hangs from a cycle leads into it
            place = tokens[place].head
        raise HeadError(place, f"the heads make a cycle through {tokens[place].form!r}")
    return heads
