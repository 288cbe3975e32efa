"""The five tree shapes of a dependency parse (Croce et al. 2011, Annesi et al. 2014)."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy.structures.foreign import SpacyToken
from kelpy.structures.penn_tags import UNKNOWN_CLASS, universal_tag_of
from kelpy.structures.tree import Tree, from_lists

NO_HEAD = -1  # the head of a root

_COARSE_TAGS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_HEAD_OF_A_ROOT = "*::*"  # in a compositional label


class Token(NamedTuple):
    form: str
    lemma: str
    universal_tag: str
    tag: str
    head: int  # its place from 0, or NO_HEAD
    relation: str


class ParsedExample(TypedDict):
    """A sentence's representations. Each token is its form, its lemma and its tag."""

    grct: Tree
    lct: Tree
    loct: Tree
    cgrct: Tree
    clct: Tree
    tokens: tuple[tuple[str, str, str], ...]


class HeadError(InvalidValueError):
    """The head of the token at `place`, from 0, is wrong."""

    def __init__(self, place: int, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause


def from_spacy(
    parse: Iterable[SpacyToken], *, keep_punctuation: bool = False, lowercase: bool = True
) -> ParsedExample:
    """Turn a spaCy parse into an example, like those that `read` makes from CoNLL-U.

    Parameters
    ----------
    parse : spacy.tokens.Doc or spacy.tokens.Span
        A text or a sentence, from a pipeline with a parser. Several sentences go under one ROOT.
    keep_punctuation : bool, default=False
        Whether to keep the tokens whose universal tag is PUNCT. The dependents of a dropped token pass
        to its head.
    lowercase : bool, default=True
        Whether to put the lemmas in lower case.

    Returns
    -------
    dict
        The trees "grct", "lct", "loct", "cgrct" and "clct", and the sequence "tokens".

    Examples
    --------
    With spaCy, this is ``kelpy.from_spacy(nlp("Owls hunt"))``. Any objects with its tokens' attributes do:

    >>> import kelpy
    >>> from types import SimpleNamespace as Token
    >>> owls = Token(i=0, text="Owls", lemma_="owl", pos_="NOUN", tag_="NNS", dep_="nsubj")
    >>> hunt = Token(i=1, text="hunt", lemma_="hunt", pos_="VERB", tag_="VBP", dep_="ROOT")
    >>> owls.head = hunt.head = hunt
    >>> print(kelpy.from_spacy([owls, hunt])["grct"])
    (SYNT##root (SYNT##nsubj (POS##NNS LEX##owl::n)) (POS##VBP LEX##hunt::v))
    """
    words = list(parse)
    if isinstance(parse, str) or not all(hasattr(word, "dep_") for word in words):
        raise InvalidTypeError(f"expected a spaCy Doc or sentence, not {type(parse).__name__}")
    if words and not any(word.dep_ for word in words):
        raise InvalidValueError("the text has no dependency parse: use a spaCy pipeline with a parser")
    places = {word.i: place for place, word in enumerate(words)}
    tokens = [_spacy_token(word, places) for word in words]
    try:
        return dependency_example(tokens, keep_punctuation, lowercase)
    except HeadError as error:
        raise InvalidValueError(error.cause) from None


def _spacy_token(word: SpacyToken, places: dict[int, int]) -> Token:
    is_root = word.head.i == word.i or word.head.i not in places
    universal_tag = universal_tag_of(word.pos_, word.tag_, word.dep_)
    if universal_tag is None:
        warnings.warn(f"{UNKNOWN_CLASS}: use a spaCy pipeline with a tagger", stacklevel=2)
    return Token(
        form=word.text,
        lemma=word.lemma_ or word.text,
        universal_tag=universal_tag or word.pos_ or "_",
        tag=word.tag_ or word.pos_ or "_",
        head=NO_HEAD if is_root else places[word.head.i],
        relation="root" if word.dep_ == "ROOT" else word.dep_,
    )


def dependency_example(tokens: Sequence[Token], keep_punctuation: bool, lowercase: bool) -> ParsedExample:
    dropped_tags = ("SPACE",) if keep_punctuation else ("SPACE", "PUNCT")
    is_kept = [token.universal_tag not in dropped_tags for token in tokens]
    lemmas = [token.lemma.lower() if lowercase else token.lemma for token in tokens]
    parse = _Parse(tokens, lemmas, is_kept)
    return {
        "grct": parse.relation_centred(compositional=False),
        "lct": parse.lexical_centred(),
        "loct": parse.lexical_only(),
        "cgrct": parse.relation_centred(compositional=True),
        "clct": parse.compositional_lexical_centred(),
        "tokens": tuple(
            (token.form, lemma, token.tag)
            for token, lemma, keep in zip(tokens, lemmas, is_kept, strict=True)
            if keep
        ),
    }


@dataclass(slots=True)
class _Word:
    """A kept token, as the labels of its nodes in the trees."""

    lexical: str  # LEX##cat::n
    tag: str  # POS##NN
    relation: str  # SYNT##obj
    composed: str  # COMP##obj<see::v,cat::n>
    n_dependents: int


# The steps of a walk through a parse. Between ENTER and LEAVE, a word and its dependents come in their order.
_ENTER = "enter"
_WORD = "word"
_LEAVE = "leave"


class _Parse:
    """The kept tokens in the order of a walk, from which each shape can be built by itself."""

    def __init__(self, tokens: Sequence[Token], lemmas: list[str], is_kept: list[bool]) -> None:
        heads = _kept_heads(tokens, is_kept)
        dependents: dict[int, list[int]] = {place: [] for place in [NO_HEAD, *range(len(tokens))]}
        names = {NO_HEAD: _HEAD_OF_A_ROOT}
        for place, token in enumerate(tokens):
            if is_kept[place]:
                dependents[heads[place]].append(place)
                coarse_tag = _COARSE_TAGS.get(token.universal_tag) or token.universal_tag.lower()
                names[place] = f"{lemmas[place]}::{coarse_tag}"
        words = {
            place: _Word(
                sys.intern(f"LEX##{names[place]}"),
                sys.intern(f"POS##{token.tag}"),
                sys.intern(f"SYNT##{token.relation}"),
                f"COMP##{token.relation}<{names[heads[place]]},{names[place]}>",
                len(dependents[place]),
            )
            for place, token in enumerate(tokens)
            if is_kept[place]
        }
        self.n_roots = len(dependents[NO_HEAD])
        self.steps = [(step, words[place]) for step, place in _walk(dependents)]
        self.dependents_first = [word for step, word in self.steps if step == _LEAVE]

    def relation_centred(self, compositional: bool) -> Tree:
        """``(relation left-dependents (tag word) right-dependents)``"""
        labels: list[str] = []
        arities: list[int] = []
        for step, word in self.steps:
            if step == _WORD:
                labels += [word.lexical, word.tag]
                arities += [0, 1]
            else:
                labels.append(word.composed if compositional else word.relation)
                arities.append(word.n_dependents + 1)
        return self._rooted(labels, arities)

    def lexical_centred(self) -> Tree:
        """``(word dependents tag relation)``"""
        labels: list[str] = []
        arities: list[int] = []
        for word in self.dependents_first:
            labels += [word.tag, word.relation, word.lexical]
            arities += [0, 0, word.n_dependents + 2]
        return self._rooted(labels, arities)

    def compositional_lexical_centred(self) -> Tree:
        """``(composed dependents tag relation word)``"""
        labels: list[str] = []
        arities: list[int] = []
        for word in self.dependents_first:
            labels += [word.tag, word.relation, word.lexical, word.composed]
            arities += [0, 0, 0, word.n_dependents + 3]
        return self._rooted(labels, arities)

    def lexical_only(self) -> Tree:
        """``(word dependents)``"""
        labels = [word.lexical for word in self.dependents_first]
        arities = [word.n_dependents for word in self.dependents_first]
        return self._rooted(labels, arities)

    def _rooted(self, labels: list[str], arities: list[int]) -> Tree:
        if self.n_roots != 1:
            labels.append("ROOT")
            arities.append(self.n_roots)
        return from_lists(labels, arities)


def _walk(dependents: dict[int, list[int]]) -> Iterator[tuple[str, int]]:
    """Each WORD and LEAVE step, with its token's place."""
    stack = [(_ENTER, root) for root in reversed(dependents[NO_HEAD])]
    while stack:
        step, place = stack.pop()
        if step != _ENTER:
            yield step, place
            continue
        stack.append((_LEAVE, place))
        for other in sorted([*dependents[place], place], reverse=True):
            stack.append((_WORD if other == place else _ENTER, other))


def _kept_heads(tokens: Sequence[Token], is_kept: list[bool]) -> list[int]:
    """Each token's nearest kept ancestor, or NO_HEAD."""
    dependents: dict[int, list[int]] = {place: [] for place in [NO_HEAD, *range(len(tokens))]}
    for place, token in enumerate(tokens):
        if token.head not in dependents:
            raise HeadError(place, f"the head of {token.form!r}, {token.head + 1}, does not exist")
        dependents[token.head].append(place)
    heads = [NO_HEAD] * len(tokens)
    reached = list(dependents[NO_HEAD])
    for head in reached:  # which grows, from the roots down
        for place in dependents[head]:
            heads[place] = head if is_kept[head] else heads[head]
            reached.append(place)
    if len(reached) < len(tokens):
        place = min(set(range(len(tokens))) - set(reached))
        for _ in tokens:  # a token that hangs from a cycle leads into it
            place = tokens[place].head
        raise HeadError(place, f"the heads make a cycle through {tokens[place].form!r}")
    return heads
